"""Events and scores as flat arrays, the form that the compiled kernels read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Clip, Labels
from sedlib.data.scores import Scores
from sedlib.metrics.blocks import Blocks
from sedlib.util.errors import InputError

NO_LABELS = Clip()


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

    def clips(self) -> np.ndarray:
        """Each frame's clip."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))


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
    tags: np.ndarray  # (classes, clips) presence, with or without times
    merged: np.ndarray  # (clips,) how many events were joined to another of their class
    blocks: Blocks
    """The units by which counts are kept. Events are matched in whole clips, whatever their blocks."""

    @classmethod
    def of(
        cls, labels: Labels, names: Sequence[str], durations: np.ndarray, classes: Sequence[str]
    ) -> "Timeline":
        """The events of `classes` in the clips of `names`. Events without length count only as tags."""
        numbers = {label: number for number, label in enumerate(classes)}
        tags = np.zeros((len(classes), len(names)), bool)
        rows: list[float] = []
        for number, name in enumerate(names):
            clip = labels.get(name, NO_LABELS)
            for label in clip.untimed:
                rows += number, numbers.get(label, -1), 0, 0
            for event in clip.events:
                rows += number, numbers.get(event.label, -1), event.onset, event.offset
        clips, label_numbers, onsets, offsets = np.array(rows, np.float64).reshape(-1, 4).T
        spans = Spans(clips.astype(np.int64), label_numbers.astype(np.int64), onsets, offsets)
        spans = spans.where(spans.labels >= 0)
        tags[spans.labels, spans.clips] = True
        spans = spans.where(spans.offsets > spans.onsets)
        merged = _merged(spans)
        given, kept = (np.bincount(one.clips, minlength=len(names)) for one in (spans, merged))
        blocks = Blocks.whole(len(names))
        return cls(tuple(classes), tuple(names), durations, merged, tags, given - kept, blocks)

    def in_blocks(self) -> "Timeline":
        """With long recordings cut into blocks. One without a duration ends with its last event."""
        spans, ends = self.spans, np.zeros(len(self.names))
        np.maximum.at(ends, spans.clips, spans.offsets)
        durations = np.where(np.isfinite(self.durations), self.durations, ends)
        return replace(self, blocks=Blocks.cut(durations, spans.offsets - spans.onsets))

    @property
    def unit(self) -> str:
        return "clip" if self.blocks.are_clips else "block"

    @cached_property
    def span_blocks(self) -> np.ndarray:
        return self.blocks.of(self.spans.clips, self.spans.onsets)

    def frame_blocks(self, track: Track) -> np.ndarray:
        return self.blocks.of(track.clips(), track.onsets)

    def hours(self, weights: np.ndarray | None = None) -> float:
        """The length of all clips. `weights` says how often each block counts."""
        first = self.blocks.first
        repeats = 1 if weights is None else np.add.reduceat(weights, first[:-1]) / np.diff(first)
        return float((self.durations * repeats).sum()) / 3600

    def class_totals(self, weights: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each class's number of events, and their hours."""
        spans, classes = self.spans, len(self.classes)
        repeats = np.ones(len(spans.clips)) if weights is None else weights[self.span_blocks]
        seconds = np.bincount(spans.labels, (spans.offsets - spans.onsets) * repeats, classes)
        return np.bincount(spans.labels, repeats, classes), seconds / 3600

    @cached_property
    def counts(self) -> np.ndarray:
        """Events per class."""
        return np.bincount(self.spans.labels, minlength=len(self.classes))

    def of_class(self, label: int) -> Spans:
        return self.spans.where(np.flatnonzero(self.spans.labels == label))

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


def _merged(spans: Spans) -> Spans:
    """Sorted, with events of one clip and class that overlap or touch joined."""
    steps = np.repeat([1, -1], len(spans.clips))
    clips, labels, times = (
        np.tile(spans.clips, 2),
        np.tile(spans.labels, 2),
        np.r_[spans.onsets, spans.offsets],
    )
    order = np.lexsort((times, labels, clips))  # stable, so an onset comes before an offset at the same time
    sounding = np.cumsum(steps[order])
    first, last = order[sounding == steps[order]], order[sounding == 0]
    return Spans(clips[first], labels[first], times[first], times[last])


def tracks(scores: Scores, truth: Timeline) -> Iterator[Track]:
    """The scores of the truth's clips, class by class. A class without scores is never detected."""
    scores = scores.select(truth.names)
    scores.require_numbers()
    rows = dict(zip(scores.classes, scores.values, strict=True))
    for label in truth.classes:
        yield Track.of(scores, rows[label] if label in rows else np.full(len(scores.onsets), -np.inf))


def true_timeline(truth: Labels, durations: Mapping[str, float] | None, classes: Sequence[str]) -> Timeline:
    """The timeline of every clip in the truth. Without durations, clips have no end."""
    durations = dict.fromkeys(truth, np.inf) if durations is None else durations
    if not truth:
        raise InputError("the truth lists no clips")
    if missing := [name for name in truth if name not in durations]:
        raise InputError(f"no duration for {len(missing)} of the truth's clips, such as {missing[0]!r}")
    if not classes:
        raise InputError("neither the truth nor the detections name a class")
    return Timeline.of(truth, list(truth), np.array([durations[name] for name in truth], np.float64), classes)


def class_names(labels: Labels, *others: Sequence[str]) -> list[str]:
    """The classes in `others`, in order, then any more that the labels hold."""
    tags = sorted({tag for clip in labels.values() for tag in clip.tags})
    return list(dict.fromkeys(label for names in (*others, tags) for label in names))
