"""Our own recipe: rounds of self-training on soft labels, and their distillation into one network."""

from dataclasses import replace
from pathlib import Path

from sedlib.config.best import CompactSettings, SpectralRecipe
from sedlib.config.method import OWN, Method
from sedlib.config.settings import Config
from sedlib.recipes import layout
from sedlib.recipes.common import embedding_seconds, encoder_notes, loop_recipe, numbered
from sedlib.recipes.parts import Parts, Stage, System, with_systems
from sedlib.recipes.sets import Sets
from sedlib.util.errors import InputError

FIRST = "best0"
ALL_LABELS = (
    "The labels are so few that its networks learned from those of validation too. Its tuning and its "
    f"validation scores are those of the stage {FIRST}, which did not."
)
NO_TEACHER = "All training labels are strong and complete, so it learns from them and from no teacher."


def parts(config: Config, sets: Sets) -> Parts:
    first, *later = rounds = self_training(config, sets)
    like = system(config, sets, "best", rounds[-1])
    earlier = () if sets.are_scarce else tuple(one.system for one in rounds[:-1])
    best = replace(like, rounds=earlier, scores_of=rounds[-1].system)
    stages = with_systems([first], system(config, sets, "best", first)) + with_systems(later, like)
    return stages + Parts(systems=(best,)) + compact(config, sets, rounds)


def self_training(config: Config, sets: Sets) -> list[Stage]:
    """A training on true labels. If they leave anything open, each round goes on from the one before.

    Scarce labels get a second training before the rounds, which takes in those of validation.
    """
    rounds = [stage(config, sets, "best", FIRST, config.best.members)]
    if sets.are_scarce:
        rounds.append(stage(config, sets, "best", f"{FIRST}_all", config.best.members))
    if any(sets[name].needs_teacher for name in sets.shares(config.best)):
        for number in range(1, 1 + config.best.rounds):
            teacher = rounds[-1]
            student = stage(config, sets, "best", f"best{number}", config.best.members, teacher)
            rounds.append(replace(student, pretrained=teacher.files, is_round=True))
    return rounds


def compact(config: Config, sets: Sets, rounds: list[Stage]) -> Parts:
    """One network that learns from the last round, and starts from its first member if they are alike."""
    teacher = rounds[-1]
    student = stage(config, sets, "compact", "compact", 1, teacher)
    networks = [one.own_network or one.network for one in (config.best, config.compact)]
    if networks[0] == networks[1] and "best" not in config.encoder.feeds:
        student = replace(student, pretrained=teacher.files[:1])
    result = system(config, sets, "compact", student)
    if (student.soft_labels or student.pretrained) and not sets.are_scarce:
        result = replace(result, rounds=tuple(one.system for one in rounds))
    if not student.soft_labels:
        result = replace(result, notes=(*result.notes, NO_TEACHER))
    return Parts(stages=(student,), systems=(result,))


def system(config: Config, sets: Sets, key: str, trained: Stage) -> System:
    saw_validation = sets.validation.name in trained.labels
    return System(
        name=key,
        members=trained.files,
        score_types=("tags", "frames"),
        criteria=sets.criteria,
        grid=config.tuning,
        tunes_on=sets.validation.name,
        notes=encoder_notes(config, key) + (ALL_LABELS,) * saw_validation,
        validated_by=f"stages/{FIRST}" if saw_validation else None,
        embedded=key in config.encoder.feeds,
    )


def stage(
    config: Config, sets: Sets, key: str, name: str, members: int, teacher: Stage | None = None
) -> Stage:
    """By the settings under the config's `key`. Unlabelled sets take part only with a teacher."""
    settings: CompactSettings = getattr(config, key)
    shares = {
        one: share.model_copy(
            update={"pseudo": False, "kind": sets[one].kind, "needs_teacher": sets[one].needs_teacher}
        )
        for one, share in sets.shares(settings, with_validation=sets.are_scarce and name != FIRST).items()
        if teacher or not share.pseudo
    }
    method = Method(
        architecture=OWN if settings.own_network else "bicrnn",
        sizes={} if settings.own_network else settings.network.model_dump(),
        objective="soft_frames",
        options={
            "edge_weight": settings.edge_weight,
            "score_type": "frames" if sets.validation.kind == "strong" else "tags",
        },
        recipe=loop_recipe(settings, SpectralRecipe),
        shares=shares,
        embedding_seconds=embedding_seconds(config, key),
        own_network=settings.own_network,
        own_loss=settings.own_loss,
        code=code_file(config, key),
    )
    return Stage(
        name=name,
        method=method,
        members=numbered(members),
        labels={one: layout.true_labels(one) for one in shares},
        selects_on=sets.validation.name,
        teacher=teacher.system if teacher else None,
    )


def code_file(config: Config, key: str) -> Path | None:
    """The user's code, if the settings under `key` choose any of it."""
    settings: CompactSettings = getattr(config, key)
    if not (choice := settings.own_network or settings.own_loss):
        return None
    if not config.code:
        raise InputError(f"{key} names {choice.name}, but not its file; add `code: FILE.py` to config.yaml")
    return config.code
