"""Every stage and system that a config and its data allow."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median

from sedlib.config.classes import Classes
from sedlib.config.data import DataSettings, SetSettings
from sedlib.config.settings import Config
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.naming import Naming
from sedlib.data.corpus.sets import resolve_sets
from sedlib.data.synthesis.demo import SOUNDS, demo_data
from sedlib.recipes import catalogue, layout
from sedlib.recipes.comparison import plan_comparison
from sedlib.recipes.completion import plan_completion
from sedlib.recipes.mixing import mixed_sets
from sedlib.recipes.parts import Stage, System
from sedlib.recipes.sets import SetInfo, Sets
from sedlib.util.errors import InputError

ENOUGH_EXAMPLES = 10


class Plan:
    def __init__(
        self,
        config: Config,
        read_sets: Callable[[DataSettings, Classes | None], dict[str, Dataset]] = resolve_sets,
    ) -> None:
        self.config = config
        self.is_demo = config.data.root is None and not config.data.sets
        if self.is_demo and (faults := Naming(config.classes).faults([one.__name__ for one in SOUNDS])):
            raise InputError("\n".join(faults))
        demo = config.demo.of_sets(config.demo.clips | config.demo.extra_clips)
        self.data = demo_data(layout.DEMO, demo) if self.is_demo else config.data
        self.datasets = {} if self.is_demo else read_sets(config.data, config.classes)
        """Empty for the demo, whose files may not exist yet."""
        described: Mapping[str, Dataset | SetSettings] = self.datasets or self.data.sets
        extras = set(config.demo.extra_clips) - set(config.demo.clips) if self.is_demo else set()
        self.mixed = mixed_sets(self.datasets, config.audio.clip_seconds)
        replaced = {name for one in self.mixed.values() for name in one.replaces}
        self.recorded = [name for name in described if name not in replaced]
        """The sets that are read from recordings, and not mixed."""
        own_sets = (one for name, one in self.datasets.items() if name not in replaced)
        self.completion = plan_completion(own_sets, config.audio.clip_seconds)
        infos = [self.info_of(name, described[name]) for name in self.recorded]
        self.sets = Sets(
            [*infos, *(one.info for one in self.mixed.values())], extras, are_scarce(self.datasets)
        )
        root = layout.DEMO if self.is_demo else Path()
        self.truths = {name: root / one.truth for name, one in described.items() if one.truth}
        self.target = catalogue.default_target(config)

        self.own = catalogue.all_parts(config, self.sets)
        """What the project's settings make. The mappings below also hold the comparison's variants."""
        self.notes, self.unavailable = [*self.data_notes, *self.own.notes], dict(self.own.unavailable)
        self.comparison = plan_comparison(config, self.sets, self.own)
        if self.comparison.faults:
            self.unavailable["comparison"] = "\n".join(self.comparison.faults)
        parts = self.own + self.comparison.parts
        self.audio = {"": config.audio} | parts.audio
        self.front_ends = {"default": config.features} | parts.front_ends
        self.stages = {stage.name: stage for stage in parts.stages}
        self.labellers = {labeller.system.name: labeller for labeller in parts.labellers}
        self.systems = {system.name: system for system in parts.all_systems}

    def info_of(self, name: str, one: Dataset | SetSettings) -> SetInfo:
        says_so = isinstance(one, Dataset) and not all(clip.is_complete for clip in one.labels.values())
        partial = one.kind == "strong" and (says_so or name in self.completion.pausing)
        return SetInfo(name, one.role, one.kind, one.origin, partial)

    @property
    def data_notes(self) -> list[str]:
        return [*(one.note for one in self.mixed.values()), *self.completion.notes]

    @property
    def lineage(self) -> list[str]:
        """The first paper's systems, in the order of their making."""
        return [*self.systems["tcsed_ensemble"].rounds, "fbcrnn_ensemble", "tcsed_ensemble"]

    def prepared_files(self, name: str) -> list[str]:
        """A set's features and labels, and its embeddings if `best` takes any."""
        embeddings = [layout.embeddings(name)] if "best" in self.config.encoder.feeds else []
        return [layout.features("default", name), layout.true_labels(name), *embeddings]

    def network_modules(self, system: System) -> set[str]:
        """The code that is loaded by name to run the system's networks."""
        members = [*system.members, *(system.tagger.members if system.tagger else ())]
        return {f"sedlib.models.{self.stage_of(file).method.architecture}" for file in members}

    def stage_of(self, member: str) -> Stage:
        """The stage that writes this weight file."""
        return self.stages[Path(member).parent.name]


def are_scarce(datasets: Mapping[str, Dataset]) -> bool:
    """Whether validation was cut out of the training recordings, and left the median class few examples."""
    if not any(one.parts for one in datasets.values()):
        return False
    training = (one.part_labels(one.labels) for one in datasets.values() if one.role == "train")
    clips = [clip for labels in training for clip in labels.values()]
    counts = Counter(label for clip in clips for label in clip.occurrences)
    return median(counts.values()) < ENOUGH_EXAMPLES
