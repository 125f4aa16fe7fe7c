"""A set of recordings with its labels."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from sedlib.config.data import Kind, Labelled, Origin, Role
from sedlib.data.records import Labels
from sedlib.data.stretches import Stretch


@dataclass(frozen=True)
class Dataset:
    name: str
    role: Role
    kind: Kind
    origin: Origin
    folder: Path
    recordings: dict[str, Path]
    """The files that are present, sorted by name. A set with one table uses that table's names."""
    labels: Labels
    """A clip for each recording. In an unlabelled set they are empty."""
    missing: tuple[str, ...] = ()
    """Names in the labels that have no recording."""
    faults: tuple[str, ...] = ()
    truth: Path | None = None
    warnings: tuple[str, ...] = ()
    sources: dict[str, tuple[Path, ...]] = field(default_factory=dict)
    """The label files that speak of each name."""
    withheld: Labels = field(default_factory=dict)
    """What `truth` says of those recordings that it names."""
    withheld_faults: tuple[str, ...] = ()
    parts: dict[str, tuple[Stretch, ...]] = field(default_factory=dict)
    """For recordings that are shared with another set, the stretches that belong to this one."""
    labelled: Labelled | None = None
    """Whether every call is marked, if the user has said so."""

    @property
    def classes(self) -> frozenset[str]:
        return frozenset(label for clip in self.labels.values() for label in clip.tags)

    def without(self, paths: Collection[Path]) -> "Dataset":
        kept = {name: path for name, path in self.recordings.items() if path not in paths}
        withheld = {name: clip for name, clip in self.withheld.items() if name in kept}
        labels = {name: self.labels[name] for name in kept}
        return replace(self, recordings=kept, labels=labels, withheld=withheld)
