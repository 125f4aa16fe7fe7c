"""A set of recordings with its labels."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sedlib.config.data import Kind, Labelled, Origin, Role
from sedlib.data.labels.retiming import in_real_time
from sedlib.data.records import Labels
from sedlib.data.stretches import Stretch, part_of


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
    """For recordings that are shared with another set, the stretches of real time that are this one's."""
    shared_durations: dict[str, float] = field(default_factory=dict)
    """The whole length of those recordings."""
    labelled: Labelled | None = None
    """Whether every call is marked, if the user has said so."""

    @property
    def classes(self) -> frozenset[str]:
        return frozenset(label for clip in self.part_labels(self.labels).values() for label in clip.tags)

    def part_durations(self, durations: Mapping[str, float]) -> dict[str, float]:
        """From the recordings' durations to those of the set's clips: whole recordings, and parts."""
        clips = {}
        for name, duration in durations.items():
            parts = {part_name(name, part): round(part[1] - part[0], 9) for part in self.parts.get(name, ())}
            clips.update(parts or {name: duration})
        return clips

    def part_labels(self, labels: Labels) -> Labels:
        """From the recordings' labels to those of the set's clips. A part's times count from its start."""
        if not self.parts:
            return labels
        clips: Labels = {}
        for name, clip in labels.items():
            if name in self.parts:
                real = in_real_time(clip, self.recordings[name])
                clips |= {part_name(name, part): part_of(real, *part) for part in self.parts[name]}
            else:
                clips[name] = clip
        return clips

    def without(self, paths: Collection[Path]) -> "Dataset":
        kept = {name: path for name, path in self.recordings.items() if path not in paths}
        withheld = {name: clip for name, clip in self.withheld.items() if name in kept}
        labels = {name: self.labels[name] for name in kept}
        return replace(self, recordings=kept, labels=labels, withheld=withheld)


def part_name(recording: str, part: Stretch) -> str:
    """A media fragment: `dawn.wav#t=12.5,20`."""
    return f"{recording}#t={part[0]:.10g},{part[1]:.10g}"
