"""The stages of Ebbers and Haeb-Umbach's system: FBCRNN self-training, then tag-conditioned networks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sedlib.config.method import Method
from sedlib.config.settings import Config
from sedlib.config.tuning import Grid
from sedlib.recipes import layout
from sedlib.recipes.common import embedding_seconds, encoder_notes, loop_recipe, numbered
from sedlib.recipes.parts import Labeller, Parts, Stage, System, files_of, with_systems
from sedlib.recipes.sets import Sets

NO_SELF_TRAINING = "The first paper's FBCRNNs have nothing to pseudo-label, so their self-training drops out."
NO_EVENT_TIMES = (
    "Validation has no event times. So only tagging is tuned and scored. The first paper "
    "gets no pseudo boundaries and no tag-conditioned networks, and results/tcsed_ensemble is its "
    "FBCRNN ensemble."
)


def parts(config: Config, sets: Sets) -> Parts:
    iterations, fbcrnns = self_training(config, sets)
    ensemble = replace(
        fbcrnn_system(config, sets, "fbcrnn_ensemble", iterations[-2:]),
        rounds=tuple(stage.system for stage in iterations),
    )
    if sets.validation.kind == "strong":
        final = tag_conditioned(config, sets, iterations)
    else:
        final = Parts(systems=(replace(ensemble, name="tcsed_ensemble"),), notes=(NO_EVENT_TIMES,))
    systems = tuple(sharing_scores(system, final.labellers) for system in fbcrnns.systems)
    return replace(fbcrnns, systems=(*systems, ensemble)) + final


def self_training(config: Config, sets: Sets) -> tuple[list[Stage], Parts]:
    """The FBCRNNs' iterations, and all their parts, with the paper's two ablations."""
    members, timed = config.fbcrnn.members, sets.validation.kind == "strong"
    like = fbcrnn_system(config, sets, "", [])
    first = fbcrnn_stage(config, sets, "fbcrnn0", members[0])
    no_sll = fbcrnn_stage(config, sets, "fbcrnn0_no_sll", members[-1], strong_label_loss=False)
    criterion = "boundaries" if timed else "tags"
    if not fbcrnn_labeller(config, sets, first, criterion).sets:
        return [first], with_systems([first, no_sll], like) + Parts(notes=(NO_SELF_TRAINING,))

    iterations, labellers = [first], []
    for number, size in enumerate(members[1:], 1):
        labeller = fbcrnn_labeller(config, sets, iterations[-1], criterion)
        iterations.append(fbcrnn_stage(config, sets, f"fbcrnn{number}", size, labeller))
        labellers.append(labeller)
    of_tags = fbcrnn_labeller(config, sets, first, "tags")
    no_psll = fbcrnn_stage(config, sets, "fbcrnn1_no_psll", members[-1], of_tags)
    if of_tags.sets and of_tags not in labellers:
        labellers.append(of_tags)
    stages = [first, no_sll, *iterations[1:], no_psll]
    return iterations, with_systems(stages, like) + Parts(labellers=tuple(labellers))


def fbcrnn_stage(
    config: Config, sets: Sets, name: str, members: int, labeller: Labeller | None = None, **options: bool
) -> Stage:
    shares = sets.shares(config.fbcrnn)
    labels = {one: layout.true_labels(one) for one, share in shares.items() if not share.pseudo}
    if labeller:
        labels |= labeller.tables
    method = Method(
        architecture="fbcrnn",
        sizes=config.fbcrnn.network.model_dump(),
        objective="forward_backward",
        options=options,
        recipe=loop_recipe(config.fbcrnn),
        shares={one: shares[one] for one in labels},
    )
    return Stage(name, method, numbered(members), labels, selects_on=sets.validation.name)


def fbcrnn_system(config: Config, sets: Sets, name: str, stages: Iterable[Stage]) -> System:
    grid = config.tuning
    return System(
        name, files_of(stages), context_score_types(grid), sets.criteria, grid, sets.validation.name
    )


def context_score_types(grid: Grid) -> tuple[str, ...]:
    return ("tags", *(f"context_{seconds:g}" for seconds in sorted(set(grid.context_seconds))))


def fbcrnn_labeller(config: Config, sets: Sets, teacher: Stage, criterion: str) -> Labeller:
    """Gives "tags" to the unlabelled sets, or "boundaries" to those and to the weak ones.

    Either way it fills in what other sets leave not known.
    """
    boundaries = criterion == "boundaries"
    kinds = ("unlabelled", "weak") if boundaries else ("unlabelled",)
    system = System(
        name=f"pseudo_labels/{teacher.name}_{criterion}",
        members=teacher.files,
        score_types=("tags", "span") if boundaries else ("tags",),
        criteria=("boundaries",) if boundaries else (),
        grid=config.pseudo_labels,
        tunes_on=sets.validation.name,
    )
    labelled = tuple(
        name for name in sets.shares(config.fbcrnn) if sets[name].kind in kinds or sets[name].partial
    )
    return Labeller(system, criterion, labelled)


def tag_conditioned(config: Config, sets: Sets, iterations: Sequence[Stage]) -> Parts:
    """For each of the last two iterations: label strongly, train each architecture, relabel, train again."""
    settings, validation = config.tcsed, sets.validation.name
    shares = sets.shares(settings)
    truth = {name: layout.true_labels(name) for name in shares if not sets[name].needs_teacher}
    untimed = tuple(name for name in shares if name not in truth)
    tagger = System("tagger", files_of(iterations[-2:]), ("tags",), (), Grid(), validation)
    like = System(
        name="tcsed_ensemble",
        members=(),
        score_types=("tags", "frames"),
        criteria=sets.criteria,
        grid=config.tuning,
        tunes_on=validation,
        tagger=tagger,
        notes=encoder_notes(config, "tcsed"),
        embedded="tcsed" in config.encoder.feeds,
    )
    method = Method(
        architecture="tag_conditioned",
        sizes=settings.network.model_dump(),
        objective="frame_wise",
        recipe=loop_recipe(settings),
        shares=shares,
        embedding_seconds=embedding_seconds(config, "tcsed"),
    )
    # With true strong labels alone, all these trainings would be the same, so there is one.
    sources = iterations[-2:] if untimed else iterations[-1:]
    trainings = settings.relabellings + 1 if untimed else 1
    stages, labellers, last_stages = [], [], []
    for source in sources:
        teacher = source
        for number in range(trainings):
            labeller = Labeller(strong_teacher(config, sets, teacher, like), "frame_f1", untimed)
            stage = Stage(
                name=f"tcsed{source.name.removeprefix('fbcrnn')}_{number}",
                method=method,
                members=tuple(dict.fromkeys(settings.architectures)),
                labels=truth | labeller.tables,
                selects_on=validation,
                concurrent=len(sources),
            )
            stages.append(stage)
            if untimed:
                labellers.append(labeller)
            teacher = stage
        last_stages.append(stages[-1])
    rounds = tuple(stage.system for stage in [*iterations, *stages])
    ensemble = replace(like, members=files_of(last_stages), rounds=rounds)
    return with_systems(stages, like) + Parts(systems=(tagger, ensemble), labellers=tuple(labellers))


def strong_teacher(config: Config, sets: Sets, stage: Stage, conditioned: System) -> System:
    """A stage's networks, tuned to give strong pseudo labels. Tag-conditioned ones run like `conditioned`."""
    name, grid = strong_teacher_name(stage.system), config.pseudo_labels
    if stage.method.architecture == "fbcrnn":
        return System(name, stage.files, context_score_types(grid), ("frame_f1",), grid, sets.validation.name)
    return replace(
        conditioned, name=name, members=stage.files, criteria=("frame_f1",), grid=grid, scores_of=stage.system
    )


def strong_teacher_name(system: str) -> str:
    return f"pseudo_labels/{system.removeprefix('stages/')}_strong"


def sharing_scores(system: System, labellers: Iterable[Labeller]) -> System:
    """Raw scores that a stage's FBCRNNs and their labeller both need are computed once.

    They lie with the labeller, where a change of `tuning` cannot reach the pseudo labels.
    """
    for teacher in (labeller.system for labeller in labellers):
        if teacher.name == strong_teacher_name(system.name) and teacher.score_types == system.score_types:
            return replace(system, scores_of=teacher.name)
    return system
