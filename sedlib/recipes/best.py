"""Our own recipe: rounds of self-training on soft labels, and their distillation into one network."""

from dataclasses import replace
from typing import TYPE_CHECKING

from sedlib.config.best import CompactSettings, SpectralRecipe
from sedlib.config.method import Method
from sedlib.recipes import layout
from sedlib.recipes.parts import Stage, System

if TYPE_CHECKING:
    from sedlib.recipes.plan import Plan


def add_to(plan: "Plan") -> None:
    config, embedded = plan.config, "best" in plan.config.encoder.feeds
    like = System("best", (), ("tags", "frames"), plan.criteria, config.tuning, plan.validation.name)
    fed = replace(like, embedded=embedded, notes=plan.encoder_notes("best"))

    last = plan.add_stage(stage(plan, "best", 0, config.best.members), fed)
    rounds = [last.name]
    untimed = any(plan.sets[name].kind != "strong" for name in plan.shares(config.best))
    for number in range(1, 1 + config.best.rounds * untimed):
        soft_labels = stage(plan, "best", number, config.best.members, last)
        last = plan.add_stage(replace(soft_labels, pretrained=last.members), fed)
        rounds.append(last.name)
    plan.add_system(replace(fed, members=last.members, rounds=tuple(rounds[:-1]), scores_of=last.name))

    alike = config.compact.network == config.best.network and not embedded
    student = replace(stage(plan, "compact", "", 1, last), pretrained=last.members[:1] if alike else ())
    plan.stages[student.name] = student
    compact = replace(like, name="compact", members=student.files)
    if not student.soft_labels:
        compact = replace(
            compact, notes=("All training labels are strong, so it learns from them and from no teacher.",)
        )
    plan.add_system(replace(compact, rounds=tuple(rounds)) if student.soft_labels or alike else compact)


def stage(plan: "Plan", key: str, suffix: int | str, members: int, teacher: System | None = None) -> Stage:
    """By the settings under the config's `key`. Unlabelled sets take part only with a teacher."""
    settings: CompactSettings = getattr(plan.config, key)
    shares = {
        name: share.model_copy(update={"pseudo": False, "kind": plan.sets[name].kind})
        for name, share in plan.shares(settings).items()
        if teacher or not share.pseudo
    }
    method = Method(
        architecture="bicrnn",
        sizes=settings.network.model_dump(),
        objective="soft_frames",
        options={
            "edge_weight": settings.edge_weight,
            "score_type": "frames" if plan.validation.kind == "strong" else "tags",
        },
        recipe=plan.recipe(settings, SpectralRecipe),
        shares=shares,
        embedding_seconds=plan.embedding_seconds(key),
    )
    return Stage(
        name=f"{key}{suffix}",
        method=method,
        members=tuple(map(str, range(members))),
        labels={name: layout.true_labels(name) for name in shares},
        selects_on=plan.validation.name,
        teacher=teacher.name if teacher else None,
    )
