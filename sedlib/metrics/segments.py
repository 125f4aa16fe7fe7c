"""Matching on a grid of segments, each active if any event reaches into it (Mesaros et al., 2016)."""

import numpy as np

from sedlib.data.scores import Scores
from sedlib.metrics.curves import Counts
from sedlib.metrics.timeline import Timeline


def count_segments(detected: Timeline, truth: Timeline, seconds: float = 1.0) -> Counts:
    """(classes, clips) counts of segments."""
    starts = _segment_starts(seconds, detected, truth)
    found, true = (_active_segments(timeline, starts, seconds) for timeline in (detected, truth))
    parts = found & true, found & ~true, true
    return Counts(*(np.add.reduceat(part, starts[:-1], axis=1, dtype=int) for part in parts))


def segment_scores(scores: Scores, truth: Timeline, seconds: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """(classes, segments): the highest score in each segment, and whether it is truly active."""
    starts = _segment_starts(seconds, truth, ends=scores.offsets[scores.starts[1:] - 1])
    clips = np.repeat(np.arange(len(scores.names)), np.diff(scores.starts))
    frames, segments = _reached(starts[clips], scores.onsets, scores.offsets, seconds)
    reached, first = np.unique(segments, return_index=True)
    highest = np.full((len(truth.classes), starts[-1]), -np.inf)
    highest[:, reached] = [np.maximum.reduceat(row[frames], first) for row in scores.values]
    return highest, _active_segments(truth, starts, seconds)


def _segment_starts(seconds: float, *timelines: Timeline, ends: np.ndarray | float = 0) -> np.ndarray:
    """Each clip's first segment. A clip's grid runs on to its last event."""
    ends = np.maximum(timelines[0].durations, ends)
    for timeline in timelines:
        np.maximum.at(ends, timeline.spans.clips, timeline.spans.offsets)
    return np.r_[0, np.cumsum(ends // seconds + 2)].astype(int)


def _active_segments(timeline: Timeline, starts: np.ndarray, seconds: float) -> np.ndarray:
    spans = timeline.spans
    events, segments = _reached(starts[spans.clips], spans.onsets, spans.offsets, seconds)
    active = np.zeros((len(timeline.classes), starts[-1]), bool)
    active[spans.labels[events], segments] = True
    return active


def _reached(
    origins: np.ndarray, onsets: np.ndarray, offsets: np.ndarray, seconds: float
) -> tuple[np.ndarray, np.ndarray]:
    """Every pair of a span and a segment that it reaches into."""
    first = np.floor(np.round(np.maximum(onsets, 0) / seconds, 6)).astype(int)
    lengths = np.maximum(np.ceil(np.round(offsets / seconds, 6)).astype(int) - first, 0)
    spans = np.repeat(np.arange(len(first)), lengths)
    return spans, (origins + first + lengths - np.cumsum(lengths))[spans] + np.arange(len(spans))
