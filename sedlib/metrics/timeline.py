"""Events and scores as flat arrays, the form that the compiled kernels read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sedlib.data.presumed import lacking_negatives
from sedlib.data.records import Clip, Labels
from sedlib.data.scores import Scores
from sedlib.metrics.blocks import Blocks
from sedlib.metrics.unknown import Stretches, unknown_stretches, without_runs_inside
from sedlib.util.errors import InputError

NO_LABELS = Clip()
UNMEASURED_SECONDS = 1.0
NO_HOURS = 1e-9  # what rounding may leave of a difference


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
    unknown: Sequence[Stretches]
    """By class, where it is not known."""
    has_negatives: np.ndarray
    """(classes,) whether enough is known to be without the class to judge its precision."""

    @classmethod
    def of(
        cls,
        labels: Labels,
        names: Sequence[str],
        durations: np.ndarray,
        classes: Sequence[str],
        ignored: Sequence[Stretches] = (),
    ) -> "Timeline":
        """The events of `classes` in the clips of `names`. Events without length count only as tags.

        Those that lie wholly inside their class's `ignored` stretches are left out.
        """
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
        if ignored:
            spans = _outside(spans, ignored)
        tags[spans.labels, spans.clips] = True
        spans = spans.where(spans.offsets > spans.onsets)
        merged = _merged(spans)
        given, kept = (np.bincount(one.clips, minlength=len(names)) for one in (spans, merged))
        blocks = Blocks.whole(len(names))
        all_known = [Stretches.none(len(names))] * len(classes), np.ones(len(classes), bool)
        return cls(tuple(classes), tuple(names), durations, merged, tags, given - kept, blocks, *all_known)

    def detected(self, events: Labels) -> "Timeline":
        """The detections that count against this truth."""
        ignored = () if self.is_complete else self.unknown
        return Timeline.of(events, self.names, self.durations, self.classes, ignored)

    @cached_property
    def is_complete(self) -> bool:
        return all(stretches.is_empty for stretches in self.unknown)

    @cached_property
    def unknown_tags(self) -> np.ndarray:
        """(classes, clips): whether the class is neither present nor known to be absent throughout."""
        return np.array([stretches.in_clips for stretches in self.unknown]) & ~self.tags

    @property
    def has_negative_tags(self) -> np.ndarray:
        """As `has_negatives`, for whole clips."""
        negative = ~(self.tags | self.unknown_tags)
        return negative.any(axis=1) | (self.has_negatives & ~self.unknown_tags.any(axis=1))

    def counted(self, track: Track, label: int) -> Track:
        """Without the detections, at any threshold, that lie wholly where the class is not known."""
        if self.unknown[label].is_empty:
            return track
        inside = self.unknown[label].hold_all(track.clips(), track.onsets, track.offsets)
        return track._replace(values=without_runs_inside(track.values, track.starts, inside))

    def stretches(self, label: int) -> tuple[Stretches, Stretches]:
        """What may excuse a detection: where the class is not known and, if anywhere, where it is present."""
        unknown = self.unknown[label]
        if unknown.is_empty:
            return unknown, unknown
        spans = self.of_class(label)
        starts = np.searchsorted(spans.clips, np.arange(len(self.names) + 1))
        return unknown, Stretches.of(starts, spans.onsets, spans.offsets)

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

    def known_hours(self, weights: np.ndarray | None = None) -> np.ndarray:
        """For each class, the time in which it is present or absent."""
        hours = np.full(len(self.classes), self.hours(weights))
        if self.is_complete:
            return hours
        seconds = self._unknown_by_block
        return _less(hours, seconds.sum(axis=1) if weights is None else seconds @ weights)

    @property
    def unknown_shares(self) -> list[float]:
        """For each class, the share of the time in which it is not known."""
        return (1 - self.known_hours() / self.hours()).round(9).tolist()

    def known_event_hours(self, event_hours: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """(classes, classes): the part of the columns' `event_hours` in which a row's class is known."""
        hours = np.tile(event_hours, (len(self.classes), 1))
        if self.is_complete:
            return hours
        cells, blocks, seconds = self._unknown_in_events
        seconds = seconds if weights is None else seconds * weights[blocks]
        return _less(hours, np.bincount(cells, seconds, hours.size).reshape(hours.shape))

    @cached_property
    def _unknown_by_block(self) -> np.ndarray:
        """(classes, blocks) seconds."""
        bounds = self.blocks.bounds(self.durations)
        return np.array([stretches.seconds_of(*bounds) for stretches in self.unknown])

    @cached_property
    def _unknown_in_events(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cells of a (classes, classes) matrix, blocks, and the seconds that each such pair adds."""
        spans, classes = self.spans, len(self.classes)
        keys, groups = np.unique(self.span_blocks * classes + spans.labels, return_inverse=True)
        seconds = np.array(
            [
                np.bincount(groups, stretches.seconds_of(spans.clips, spans.onsets, spans.offsets), len(keys))
                for stretches in self.unknown
            ]
        )
        rows, columns = np.nonzero(seconds)
        blocks, labels = np.divmod(keys[columns], classes)
        return rows * classes + labels, blocks, seconds[rows, columns]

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


def _less(hours: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    rest = hours - seconds / 3600
    return np.where(rest > NO_HOURS, rest, 0)


def _outside(spans: Spans, ignored: Sequence[Stretches]) -> Spans:
    inside = np.zeros(len(spans.clips), bool)
    for label, stretches in enumerate(ignored):
        own = np.flatnonzero(spans.labels == label)
        inside[own] = stretches.hold_all(spans.clips[own], spans.onsets[own], spans.offsets[own])
    return spans.where(~inside)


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
    seconds = np.array([durations[name] for name in truth], np.float64)
    timeline = Timeline.of(truth, list(truth), seconds, classes)
    if all(clip.is_complete for clip in truth.values()):
        return timeline
    unknown = unknown_stretches(list(truth.values()), seconds, classes)
    lacking = lacking_negatives(truth, {name: _end(clip, durations[name]) for name, clip in truth.items()})
    lacking |= {label for label, one in zip(classes, unknown, strict=True) if one.are_all_time}
    return replace(timeline, unknown=unknown, has_negatives=np.array([one not in lacking for one in classes]))


def _end(clip: Clip, duration: float) -> float:
    """Without a duration, a clip is taken to last a little longer than its labels."""
    if duration < np.inf:
        return duration
    return max((one.offset for one in clip.marks if one.offset < np.inf), default=0) + UNMEASURED_SECONDS


def class_names(labels: Labels, *others: Sequence[str]) -> list[str]:
    """The classes in `others`, in order, then any more that the labels hold."""
    tags = sorted({tag for clip in labels.values() for tag in clip.tags})
    return list(dict.fromkeys(label for names in (*others, tags) for label in names))
