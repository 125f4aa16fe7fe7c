"""The stages of Ebbers and Haeb-Umbach's system: FBCRNN self-training, then tag-conditioned networks."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sedlib.config.method import Method
from sedlib.config.tuning import Grid
from sedlib.recipes import layout
from sedlib.recipes.parts import Labeller, Stage, System, files_of

if TYPE_CHECKING:
    from sedlib.recipes.plan import Plan


def add_to(plan: "Plan") -> None:
    stages = add_fbcrnns(plan)
    rounds = tuple(f"stages/{stage.name}" for stage in stages)
    fbcrnns = replace(fbcrnn_system(plan, "fbcrnn_ensemble", files_of(stages[-2:])), rounds=rounds)
    plan.add_system(fbcrnns)
    if plan.validation.kind == "strong":
        add_tag_conditioned(plan, stages[-2:], rounds)
    else:
        plan.notes.append(
            "Validation has no event times. So only tagging is tuned and scored. The first paper "
            "gets no pseudo boundaries and no tag-conditioned networks, and results/tcsed_ensemble is its "
            "FBCRNN ensemble."
        )
        plan.add_system(replace(fbcrnns, name="tcsed_ensemble"))


def context_score_types(grid: Grid) -> tuple[str, ...]:
    return ("tags", *(f"context_{seconds:g}" for seconds in sorted(set(grid.context_seconds))))


def fbcrnn_system(plan: "Plan", name: str = "", members: tuple[str, ...] = ()) -> System:
    grid = plan.config.tuning
    return System(name, members, context_score_types(grid), plan.criteria, grid, plan.validation.name)


def pseudo_labels(
    plan: "Plan", name: str, teacher: System, criterion: str, sets: list[str]
) -> dict[str, str]:
    grid = plan.config.pseudo_labels
    timed = teacher.score_types if teacher.tagger else context_score_types(grid)
    score_types = {"tags": ("tags",), "boundaries": ("tags", "span"), "frame_f1": timed}[criterion]
    criteria = () if criterion == "tags" else (criterion,)
    system = replace(
        teacher, name=f"pseudo_labels/{name}", score_types=score_types, criteria=criteria, grid=grid
    )
    # The same raw scores are computed once, and where a change of `tuning` cannot reach the labels.
    system = replace(system, scores_of=teacher.name if teacher.tagger else None)
    if score_types == teacher.score_types and not teacher.tagger:
        plan.add_system(replace(teacher, scores_of=system.name))
    return plan.add_labeller(Labeller(system, criterion, tuple(sets)))


def add_fbcrnns(plan: "Plan") -> list[Stage]:
    """The iterations, which are returned, and the two ablations."""
    settings, timed = plan.config.fbcrnn, plan.validation.kind == "strong"
    shares = plan.shares(settings)
    truth = {name: layout.true_labels(name) for name, share in shares.items() if not share.pseudo}
    unlabelled = [name for name in shares if name not in truth]
    untimed = [name for name in shares if plan.sets[name].kind != "strong"]

    def add(name: str, members: int, labels: dict[str, str], **options: bool) -> Stage:
        method = Method(
            architecture="fbcrnn",
            sizes=settings.network.model_dump(),
            objective="forward_backward",
            options=options,
            recipe=plan.recipe(settings),
            shares={name: shares[name] for name in labels},
        )
        stage = Stage(name, method, tuple(map(str, range(members))), labels, plan.validation.name)
        plan.add_stage(stage, fbcrnn_system(plan))
        return stage

    def labelled_by(stage: Stage, criterion: str) -> dict[str, str]:
        teacher, sets = (
            plan.systems[f"stages/{stage.name}"],
            untimed if criterion == "boundaries" else unlabelled,
        )
        return truth | (
            pseudo_labels(plan, f"{stage.name}_{criterion}", teacher, criterion, sets) if sets else {}
        )

    stages = [add("fbcrnn0", settings.members[0], truth)]
    add("fbcrnn0_no_sll", settings.members[-1], truth, strong_label_loss=False)
    if not (untimed if timed else unlabelled):
        plan.notes.append(
            "The first paper's FBCRNNs have nothing to pseudo-label, so their self-training drops out."
        )
        return stages
    for iteration, members in enumerate(settings.members[1:], 1):
        stages.append(
            add(f"fbcrnn{iteration}", members, labelled_by(stages[-1], "boundaries" if timed else "tags"))
        )
    add("fbcrnn1_no_psll", settings.members[-1], labelled_by(stages[0], "tags"))
    return stages


def add_tag_conditioned(plan: "Plan", teachers: list[Stage], rounds: tuple[str, ...]) -> None:
    """For each teacher's strong pseudo labels: train each architecture, relabel, and train again."""
    settings, validation = plan.config.tcsed, plan.validation.name
    shares = plan.shares(settings)
    truth = {name: layout.true_labels(name) for name in shares if plan.sets[name].kind == "strong"}
    untimed = [name for name in shares if name not in truth]
    tagger = plan.add_system(System("tagger", files_of(teachers), ("tags",), (), Grid(), validation))
    final = System(
        "tcsed_ensemble", (), ("tags", "frames"), plan.criteria, plan.config.tuning, validation, tagger
    )
    final = replace(final, notes=plan.encoder_notes("tcsed"), embedded="tcsed" in plan.config.encoder.feeds)
    method = Method(
        architecture="tag_conditioned",
        sizes=settings.network.model_dump(),
        objective="frame_wise",
        recipe=plan.recipe(settings),
        shares=shares,
        embedding_seconds=plan.embedding_seconds("tcsed"),
    )
    sources, last = teachers if untimed else teachers[-1:], []
    for source in sources:
        teacher = plan.systems[f"stages/{source.name}"]
        for relabelled in range(settings.relabellings + 1 if untimed else 1):
            name = f"{teacher.name.removeprefix('stages/')}_strong"
            labels = truth | (pseudo_labels(plan, name, teacher, "frame_f1", untimed) if untimed else {})
            stage = Stage(
                name=f"tcsed{source.name.removeprefix('fbcrnn')}_{relabelled}",
                method=method,
                members=tuple(dict.fromkeys(settings.architectures)),
                labels=labels,
                selects_on=validation,
                concurrent=len(sources),
            )
            teacher = plan.add_stage(stage, final)
            rounds += (teacher.name,)
        last.append(stage)
    plan.add_system(replace(final, members=files_of(last), rounds=rounds))
