"""Events and scores as flat arrays, the form that the compiled kernels read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.errors import InputError


class Track(NamedTuple):
    """One class's scores. A frame that scores -inf is inactive at every threshold."""

    values: np.ndarray  # (frames,) float64
    starts: np.ndarray  # (clips + 1,) each clip's first frame
    onsets: np.ndarray  # (frames,)
    offsets: np.ndarray  # (frames,)

    @classmethod
    def of(cls, scores: Scores, values: np.ndarray) -> "Track":
        """`values` on the frames of `scores`."""
        return cls(np.ascontiguousarray(values, np.float64), scores.starts, scores.onsets, scores.offsets)


class Spans(NamedTuple):
    """Events in order of clip, class and onset. Those of one class neither overlap nor touch."""

    clips: np.ndarray
    labels: np.ndarray
    onsets: np.ndarray
    offsets: np.ndarray

    def where(self, keep: np.ndarray) -> "Spans":
        return Spans(*(column[keep] for column in self))


@dataclass(frozen=True)
class Timeline:
    """The events, true or detected, of some classes in some clips."""

    classes: tuple[str, ...]
    names: tuple[str, ...]
    durations: np.ndarray  # (clips,) seconds
    spans: Spans
    merged: int = 0
    """How many events were joined to another of their class."""

    @classmethod
    def of(cls, labels: Labels, durations: Mapping[str, float], classes: Sequence[str]) -> "Timeline":
        """The events of `classes` in the clips of `durations`. Events without length are left out."""
        numbers = {label: number for number, label in enumerate(classes)}
        events = sorted(
            (clip, numbers[event.label], event.onset, event.offset)
            for clip, name in enumerate(durations)
            if name in labels
            for event in labels[name].events
            if event.label in numbers and event.offset > event.onset
        )
        rows: list[tuple[int, int, float, float]] = []
        for event in events:
            if rows and event[2] <= rows[-1][3] and event[:2] == rows[-1][:2]:
                rows[-1] = (*rows[-1][:3], max(rows[-1][3], event[3]))
            else:
                rows.append(event)
        clips, label_numbers, onsets, offsets = np.array(rows, np.float64).reshape(-1, 4).T.copy()
        spans = Spans(clips.astype(np.int64), label_numbers.astype(np.int64), onsets, offsets)
        seconds = np.array(list(durations.values()), np.float64)
        return cls(tuple(classes), tuple(durations), seconds, spans, len(events) - len(rows))

    @property
    def hours(self) -> float:
        return float(self.durations.sum()) / 3600

    @cached_property
    def counts(self) -> np.ndarray:
        """Events per class."""
        return np.bincount(self.spans.labels, minlength=len(self.classes))

    def of_class(self, label: int) -> Spans:
        return self.spans.where(np.flatnonzero(self.spans.labels == label))

    def per_clip(self, spans: Spans) -> np.ndarray:
        """(classes, clips): how many of `spans` each class has in each clip."""
        shape = len(self.classes), len(self.names)
        return np.bincount(spans.labels * shape[1] + spans.clips, minlength=np.prod(shape)).reshape(shape)

    def as_track(self, label: int) -> Track:
        """One class's events as frames that score 1, each followed by an inactive frame without length."""
        spans = self.of_class(label)
        return Track(
            values=np.tile([1, -np.inf], len(spans.clips)),
            starts=2 * np.searchsorted(spans.clips, np.arange(len(self.names) + 1)),
            onsets=np.column_stack([spans.onsets, spans.offsets]).ravel(),
            offsets=spans.offsets.repeat(2),
        )

    def active_frames(self, scores: Scores) -> np.ndarray:
        """(classes, frames): whether an event covers the centre of each frame. The clips must be the same."""
        active = np.zeros((len(self.classes), len(scores.onsets)), bool)
        centres = (scores.onsets + scores.offsets) / 2
        for clip, label, onset, offset in zip(*self.spans, strict=True):
            start, stop = scores.starts[clip : clip + 2]
            first, last = start + np.searchsorted(centres[start:stop], [onset, offset])
            active[label, first:last] = True
        return active


def aligned(scores: Scores, truth: Timeline) -> Scores:
    """The scores of the truth's clips and classes, in its order. A class without scores is never detected."""
    scores = scores.select(truth.names)
    scores.refuse_nan()
    if scores.classes == truth.classes:
        return scores
    rows = dict(zip(scores.classes, scores.values, strict=True))
    never = np.full(len(scores.onsets), -np.inf, np.float32)
    values = np.stack([rows.get(label, never) for label in truth.classes])
    return Scores(truth.classes, scores.names, scores.starts, scores.onsets, scores.offsets, values)


def true_timeline(truth: Labels, durations: Mapping[str, float], classes: Sequence[str]) -> Timeline:
    """The timeline of every clip in the truth."""
    if not truth:
        raise InputError("the truth lists no clips")
    if missing := [name for name in truth if name not in durations]:
        raise InputError(f"no duration for {len(missing)} of the truth's clips, such as {missing[0]!r}")
    return Timeline.of(truth, {name: durations[name] for name in truth}, classes)


def class_names(labels: Labels, *others: Sequence[str]) -> list[str]:
    """The classes in `others`, in order, then any more that the labels hold."""
    tags = sorted({tag for clip in labels.values() for tag in clip.tags})
    return list(dict.fromkeys(label for names in (*others, tags) for label in names))
