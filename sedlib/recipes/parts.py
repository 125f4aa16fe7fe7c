"""What a plan is made of: stages, which train networks, and systems, which put them to work."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.config.best import SpectralRecipe
from sedlib.config.method import Method
from sedlib.config.tuning import Grid
from sedlib.recipes import layout


@dataclass(frozen=True)
class Stage:
    name: str
    method: Method
    members: tuple[str, ...]
    """Each is a number, or the name of a variant of the architecture."""
    labels: dict[str, str]
    """The table of true or pseudo labels of each training set."""
    selects_on: str
    front_end: str = "default"
    concurrent: int = 1
    """How many stages, this one included, can train at the same time."""
    pretrained: tuple[str, ...] = ()
    """The weights to start from. The members take them in turn."""
    teacher: str | None = None
    """The system whose probabilities stand in for the labels that are unknown."""
    is_round: bool = False
    """Whether it only adds self-training to the members that it starts from."""
    audio: str = ""
    """Which of the plan's audio settings it has. By default the project's own."""
    seed_offset: int = 0
    """What a comparison adds to the project's seed."""

    @property
    def recipe_name(self) -> str:
        """The same for all its variants, which thus draw the same random numbers from a seed."""
        return layout.recipe_name(self.name)

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(layout.member(self.name, member) for member in self.members)

    @property
    def system(self) -> str:
        """The name of its members' ensemble."""
        return f"stages/{self.name}"

    @property
    def spectral(self) -> bool:
        return isinstance(self.method.recipe, SpectralRecipe)

    @property
    def length(self) -> str:
        return f"{'up to ' * self.spectral}{self.method.recipe.steps:,} steps"

    def windows(self, name: str) -> str:
        """The store from which it trains on a set."""
        return (
            layout.features(self.front_end, name, self.audio)
            if self.spectral
            else layout.audio(name, self.audio)
        )

    @property
    def soft_labels(self) -> list[str]:
        """The teacher's stores of the sets whose labels leave something open."""
        names = (name for name, share in sorted(self.method.shares.items()) if share.needs_teacher)
        return [layout.soft_labels(self.teacher, name) for name in names] if self.teacher else []

    @property
    def uses_pseudo_labels(self) -> bool:
        return bool(self.soft_labels) or any(
            table != layout.true_labels(name) for name, table in self.labels.items()
        )

    def packs(self, gpus: int, size: int | None = None) -> list[tuple[str, ...]]:
        """One member a job on CPUs; else few enough that every GPU has work, and at most four."""
        size = size or (min(4, -(-len(self.members) * self.concurrent // gpus)) if gpus else 1)
        return [self.members[first : first + size] for first in range(0, len(self.members), size)]


@dataclass(frozen=True)
class System:
    """An ensemble with its tuning. Its name is its folder under results/."""

    name: str
    members: tuple[str, ...]
    """Weight files."""
    score_types: tuple[str, ...]
    criteria: tuple[str, ...]
    grid: Grid
    tunes_on: str
    tagger: "System | None" = None
    front_end: str = "default"
    rounds: tuple[str, ...] = field(default=())
    """The systems of the training rounds that led to this one, in order."""
    notes: tuple[str, ...] = ()
    """What a reader of its scores should know, such as which sets stood in for others."""
    embedded: bool = False
    """Whether its members take the pretrained encoder's embeddings."""
    fixed_median: float | None = None
    """Seconds. With it nothing is tuned."""
    scores_of: str | None = None
    """Another system whose raw scores it shares."""
    audio: str = ""
    validated_by: str | None = None
    """If its members trained on the validation set too, a system whose did not, and whose scores stand in."""

    def raw_scores(self, name: str) -> str:
        if self.validated_by and name == self.tunes_on:
            return layout.of_system(self.validated_by, f"{name}/raw.h5")
        return layout.of_system(self.scores_of or self.name, f"{name}/raw.h5")

    @property
    def searched(self) -> dict:
        """The part of the grid that tuning reads. Contexts reach it as score types."""
        if self.fixed_median is not None or not self.criteria:
            return {}
        if self.score_types == ("tags",):
            return {"guard": self.grid.guard}
        if self.criteria == ("boundaries",):
            return {key: value for key, value in self.grid if key.startswith("boundary_")}
        unread = (
            {"context_seconds"}
            if "frames" in self.score_types
            else {"context_seconds", "long_median_seconds"}
        )
        return self.grid.model_dump(include=set(Grid.model_fields) - unread)


@dataclass(frozen=True)
class Labeller:
    """A system that writes pseudo labels for some training sets."""

    system: System
    criterion: str
    sets: tuple[str, ...]

    @property
    def tables(self) -> dict[str, str]:
        return {name: layout.of_system(self.system.name, f"{name}.tsv") for name in self.sets}


@dataclass(frozen=True)
class Parts:
    """What a recipe returns. Parts add up."""

    stages: tuple[Stage, ...] = ()
    systems: tuple[System, ...] = ()
    labellers: tuple[Labeller, ...] = ()
    front_ends: dict[str, FeatureSettings] = field(default_factory=dict)
    """Those beside the default one."""
    audio: dict[str, AudioSettings] = field(default_factory=dict)
    """Those beside the project's own."""
    notes: tuple[str, ...] = ()
    """What drops out for this data, and why."""
    unavailable: dict[str, str] = field(default_factory=dict)
    """Why each of these systems cannot be made with this config and data."""

    @property
    def all_systems(self) -> tuple[System, ...]:
        return self.systems + tuple(labeller.system for labeller in self.labellers)

    def __add__(self, other: "Parts") -> "Parts":
        return Parts(
            stages=self.stages + other.stages,
            systems=self.systems + other.systems,
            labellers=self.labellers + other.labellers,
            front_ends=self.front_ends | other.front_ends,
            audio=self.audio | other.audio,
            notes=self.notes + other.notes,
            unavailable=self.unavailable | other.unavailable,
        )


def with_systems(stages: Sequence[Stage], like: System) -> Parts:
    """The stages, with each member alone and each stage's ensemble as a system like `like`."""
    systems = []
    for stage in stages:
        for member, file in zip(stage.members, stage.files, strict=True):
            systems.append(replace(like, name=f"{stage.system}-{member}", members=(file,)))
        systems.append(replace(like, name=stage.system, members=stage.files))
    return Parts(stages=tuple(stages), systems=tuple(systems))


def files_of(stages: Iterable[Stage]) -> tuple[str, ...]:
    return tuple(file for stage in stages for file in stage.files)
