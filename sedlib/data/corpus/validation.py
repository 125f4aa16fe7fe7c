"""Splits a validation set off the training sets. docs/data.md has the rules."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from sedlib.config.data import DataSettings, Labelled
from sedlib.data.corpus.blocks import BlockSplit, Parts
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.durations import readable_durations
from sedlib.data.corpus.split import hold_out, hold_out_days, site_days
from sedlib.data.labels.retiming import in_real_time
from sedlib.data.records import Clip
from sedlib.util.errors import InputError

VALIDATION = "validation"
PREFERENCE = [("strong", "real"), ("strong", "synthetic"), ("weak", "real"), ("weak", "synthetic")]
"""What to split a validation set from, best first."""
MANY_RECORDINGS = 10
LONGEST_CLIP = 11.0
"""Clips of 10 s often run a little over."""
SYNTHETIC_WARNING = (
    "validation is split from synthetic clips, which share their sources; its scores will flatter"
)


@dataclass
class Split:
    whole: set[Path] = field(default_factory=set)
    """The recordings that go to validation."""
    shared: dict[Path, Parts] = field(default_factory=dict)
    durations: dict[Path, float] = field(default_factory=dict)
    """Of the shared recordings, at least."""


def with_validation(sets: dict[str, Dataset], data: DataSettings) -> dict[str, Dataset]:
    """Unless a set has that role, move a share of the best-labelled training audio to a new one."""
    if any(found.role == "validation" for found in sets.values()):
        return sets
    if VALIDATION in sets:
        raise InputError(f"data.sets.{VALIDATION} has the role {sets[VALIDATION].role}; set role: validation")
    labelled = [found for found in sets.values() if found.role == "train" and found.kind != "unlabelled"]
    backgrounds = [found for found in labelled if not found.classes]
    for keeps_singles in (True, False):
        for preferred in PREFERENCE:
            best = [found for found in labelled if (found.kind, found.origin) == preferred and found.classes]
            if best:
                pool = Pool(best + backgrounds, data.validation_share, keeps_singles)
                if (validation := pool.validation(split := pool.split())).classes:
                    return _training_without(sets, split) | {VALIDATION: validation}
    raise InputError(_why_no_split(labelled, data))


class Pool:
    """The recordings that validation may come from."""

    def __init__(self, sets: list[Dataset], share: float, keeps_singles: bool) -> None:
        """A class that is seen once stays in training if `keeps_singles`."""
        self.sets, self.share = sets, share
        self.folder = Path(os.path.commonpath([found.folder for found in sets]))
        self.owners = {path: (found, name) for found in sets for name, path in found.recordings.items()}
        self.names = {path: name for path, (_, name) in self.owners.items()}
        self.clips = {path: found.labels[name] for path, (found, name) in self.owners.items()}
        self.counts = Counter(label for clip in self.clips.values() for label in clip.occurrences)
        if not keeps_singles:
            self.clips = {path: self._without_singles(clip) for path, clip in self.clips.items()}
        self.with_events = [path for path, clip in self.clips.items() if clip.events]

    def split(self) -> Split:
        is_few = len(self.with_events) < MANY_RECORDINGS
        if (
            is_few
            and max((durations := readable_durations(self.with_events)).values(), default=0) > LONGEST_CLIP
        ):
            return self._by_time(durations)
        days = site_days({path: path.relative_to(self.folder).as_posix() for path in self.clips})
        ends = (event.offset for clip in self.clips.values() for event in clip.events)
        if days or max(ends, default=0) > LONGEST_CLIP:
            return self._with_every_class(self._by_recording(days))
        whole = hold_out(self.names, {path: clip.tags for path, clip in self.clips.items()}, self.share)
        return self._with_every_class(whole) if is_few else Split(whole)

    def _by_time(self, durations: dict[Path, float]) -> Split:
        split = self._cut(Split(), durations, self.counts, whole_share=True)
        empty = [path for path, clip in self.clips.items() if not clip.tags]
        split.whole |= (held := hold_out(self.names, dict.fromkeys(empty, ()), self.share))
        backgrounds = [] if held else [path for path in empty if not self.clips[path].reviewed]
        for path, duration in readable_durations(backgrounds).items():
            if duration > LONGEST_CLIP and (self.clips[path].is_complete or self.clips[path].absent):
                cut = min(max(round(duration * (1 - self.share)), 1), int(duration) - 1)
                split.shared[path], split.durations[path] = Parts(((0, cut),), ((cut, duration),)), duration
        return split

    def _by_recording(self, days: Mapping[Path, list[Path]]) -> set[Path]:
        """Whole days where they can be spared, even if that takes a class that is seen once."""
        keep = (1 - self.share) / 2
        events = {path: clip.occurrences for path, clip in self.clips.items()}
        if days:
            repeated = {path: self._without_singles(clip).occurrences for path, clip in self.clips.items()}
            for tags in (events, repeated):
                held = hold_out_days(days, tags, self.share, keep)
                if any(self.clips[path].tags for path in held):
                    lacking = self._lacking(held)
                    return held | hold_out(self.names, self._holders(lacking, held, events), 0, keep)
        return hold_out(self.names, events, self.share, keep)

    def _holders(
        self, labels: set[str], held: set[Path], events: Mapping[Path, list[str]]
    ) -> dict[Path, list[str]]:
        """The recordings of a set of tags that could give validation these classes. Others are cut."""
        return {
            path: events[path]
            for path, clip in self.clips.items()
            if path not in held and clip.untimed and clip.untimed <= labels
        }

    def _with_every_class(self, whole: set[Path]) -> Split:
        lacking = self._lacking(whole)
        holders = [path for path in self.with_events if path not in whole and self.clips[path].tags & lacking]
        return self._cut(Split(whole), readable_durations(holders), lacking) if holders else Split(whole)

    def _lacking(self, held: Iterable[Path]) -> set[str]:
        present = {label for path in held for label in self.clips[path].tags}
        return {label for label, count in self.counts.items() if count > 1} - present

    def _cut(
        self, split: Split, durations: dict[Path, float], classes: Collection[str], whole_share: bool = False
    ) -> Split:
        """Add blocks of events to the `split`, from the recordings in `durations`."""
        labels = {
            str(path): in_real_time(self.clips[path], path) if path in durations else self.clips[path]
            for path in self.with_events
            if path not in split.whole
        }
        complete = {str(path) for path in durations if self.owners[path][0].labelled == "all"}
        seconds = {str(path): duration for path, duration in durations.items()}
        blocks = BlockSplit(labels, seconds, self.share, complete)
        blocks.hold_classes(classes)
        if whole_share:
            blocks.hold_share()
        for name, parts in blocks.parts().items():
            if parts.training:
                split.shared[Path(name)] = parts
            else:
                split.whole.add(Path(name))
        return replace(split, durations=durations)

    def _without_singles(self, clip: Clip) -> Clip:
        events = tuple(event for event in clip.events if self.counts[event.label] > 1)
        return replace(clip, events=events, untimed=frozenset(t for t in clip.untimed if self.counts[t] > 1))

    def validation(self, split: Split) -> Dataset:
        first, held, names = self.sets[0], split.whole | split.shared.keys(), self.names
        if len(self.sets) > 1:
            names = {path: path.relative_to(self.folder).as_posix() for path in held}
        recordings = dict(sorted((names[path], path) for path in held))
        taken = {name: self.owners[path] for name, path in recordings.items()}
        shared = {name: path for name, path in recordings.items() if path in split.shared}
        return Dataset(
            name=VALIDATION,
            role="validation",
            kind=first.kind,
            origin=first.origin,
            folder=self.folder,
            recordings=recordings,
            labels={name: found.labels[old] for name, (found, old) in taken.items()},
            sources={name: found.sources[old] for name, (found, old) in taken.items()},
            warnings=(f"{self.folder}: {SYNTHETIC_WARNING}",) if first.origin == "synthetic" else (),
            parts={name: split.shared[path].validation for name, path in shared.items()},
            shared_durations={name: split.durations[path] for name, path in shared.items()},
            labelled=_labelled({found.labelled for found in self.sets if found.classes}),
        )


def _labelled(declared: set[Labelled | None]) -> Labelled | None:
    return "all" if "all" in declared else "some" if declared == {"some"} else None


def _training_without(sets: dict[str, Dataset], split: Split) -> dict[str, Dataset]:
    """A set that loses all of its recordings is dropped."""
    rest = {name: _rest(found, split) if found.role == "train" else found for name, found in sets.items()}
    return {name: found for name, found in rest.items() if found.recordings or not sets[name].recordings}


def _rest(found: Dataset, split: Split) -> Dataset:
    """A tag need not hold for a part of its recording, so that recording leaves the set."""
    shared = {name: path for name, path in found.recordings.items() if path in split.shared}
    tagged = {path for name, path in shared.items() if found.kind == "weak" and found.labels[name].untimed}
    shared = {name: path for name, path in shared.items() if path not in tagged}
    return replace(
        found.without(split.whole | tagged),
        parts={name: split.shared[path].training for name, path in shared.items()},
        shared_durations={name: split.durations[path] for name, path in shared.items()},
    )


def _why_no_split(labelled: list[Dataset], data: DataSettings) -> str:
    """Faults and missing audio come first, since they are the likelier cause."""
    causes = [fault for found in labelled for fault in found.faults]
    causes += [
        f"{found.folder}: labelled recordings are missing: {len(found.missing)}, such as {found.missing[0]}"
        for found in labelled
        if found.missing
    ]
    paths = [path for found in labelled for name, path in found.recordings.items() if found.labels[name].tags]
    if len(paths) < MANY_RECORDINGS:
        causes += [f"{path}: cannot be read" for path in paths if not readable_durations([path])]
    cause = (
        "training and validation each need an example of the same class, and none can spare one; label more"
        if paths
        else "no training recording has a labelled event"
    )
    return "\n".join([*causes, f"{data.locate(Path())}: {cause}"])
