"""Intersection counts at separate operating points, in psds_eval's arithmetic.

Figures at 50 thresholds are compared with published ones, which psds_eval computed. It adds up shares as
plain floats, so an overlap of exactly 70 % may pass or fail, and it ignores a false detection that begins
after its clip's end. Both are reproduced here.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from sedlib.metrics.blocks import Blocks, locate
from sedlib.metrics.changes import CROSS, FALSE, HIT
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.timeline import Spans, Timeline, Track
from sedlib.metrics.unknown import Stretches, are_excused

FIFTY_THRESHOLDS = np.arange(1, 100, 2) / 100
"""0.01 to 0.99, as in the DCASE challenges of 2021 and 2022."""


@dataclass(frozen=True)
class Points:
    """One class's counters, by operating point and block."""

    starts: np.ndarray  # (points + 1,) each point's first row
    rows: np.ndarray  # of (block, counter, amount)

    @classmethod
    def of(
        cls, rule: Intersection, points: Iterable[tuple[Track, float]], truth: Timeline, label: int
    ) -> "Points":
        """An operating point is a track and a threshold."""
        shares = float(rule.dtc), float(rule.gtc), np.nan if rule.cttc is None else float(rule.cttc)
        unknown, true = truth.stretches(label)
        rows = [
            _count(
                track, float(at), truth.spans, unknown, true, truth.durations, truth.blocks, label, *shares
            )
            for track, at in points
        ]
        return cls(np.cumsum([0, *map(len, rows)]), np.concatenate(rows))

    def marks(self, blocks: int) -> np.ndarray:
        """As `Changes.marks`."""
        points = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        block, counters, amounts = self.rows.T
        return np.bincount(block, amounts * (counters + np.pi) * np.cos(points), blocks)

    def under(self, limit: float, costs: np.ndarray, weights: np.ndarray | None) -> Sequence[np.ndarray]:
        """As `Changes.under`."""
        once = np.ones(self.rows[:, 0].max(initial=0) + 1, np.int64) if weights is None else weights
        return _weighted(self.starts, self.rows, once, costs, limit)


@njit(cache=True)
def _weighted(
    starts: np.ndarray, rows: np.ndarray, weights: np.ndarray, costs: np.ndarray, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    """The first point detects nothing. Costs only grow, so a sum stops at the limit."""
    false, hits = np.zeros(len(starts)), np.zeros(len(starts))
    for point in range(1, len(starts)):
        row, cost, hit = starts[point - 1], 0.0, 0
        while row < starts[point] and cost < limit:
            amount = rows[row, 2] * weights[rows[row, 0]]
            hit += amount * (rows[row, 1] == HIT)
            cost += amount * costs[rows[row, 1]]
            row += 1
        false[point], hits[point] = cost, hit
    return false[false < limit], hits[false < limit]


@njit(cache=True)
def _count(
    track: Track,
    threshold: float,
    truth: Spans,
    unknown: Stretches,
    true: Stretches,
    durations: np.ndarray,
    blocks: Blocks,
    label: int,
    dtc: float,
    gtc: float,
    cttc: float,
) -> np.ndarray:
    """Rows of (block, counter, amount). A `cttc` of NaN is none."""
    found, own = _runs(track, threshold), _where(truth, truth.labels == label)
    valid = _covered(found, own, dtc)
    is_false = ~valid
    if len(unknown.onsets):
        is_false = ~(valid | are_excused(unknown, true, found.clips, found.onsets, found.offsets, dtc))
    false = _where(found, is_false)
    hits, homes = (
        _where(own, _covered(own, _where(found, valid), gtc)),
        locate(blocks, false.clips, false.onsets),
    )
    borders = blocks.first[-1] - len(durations)
    most_crosses = len(truth.clips) + (
        borders * (truth.labels.max() + 1) if borders and len(truth.clips) else 0
    )
    rows = np.empty((2 * blocks.first[-1] + most_crosses, 3), np.int32)
    size = 0
    for block in locate(blocks, hits.clips, hits.onsets):
        size = _add(rows, size, block, HIT)
    for block in homes[false.onsets < durations[false.clips]]:
        size = _add(rows, size, block, FALSE)
    end = start = 0
    while end < len(truth.clips) and not np.isnan(cttc):  # each class in each clip
        first, clip, other = end, truth.clips[end], truth.labels[end]
        while end < len(truth.clips) and truth.clips[end] == clip and truth.labels[end] == other:
            end += 1
        while start < len(false.clips) and false.clips[start] < clip:
            start += 1
        for span in range(start, len(false.clips)):
            if false.clips[span] != clip or other == label:
                break
            while first < end and truth.offsets[first] <= false.onsets[span]:
                first += 1
            if _is_covered(false.onsets[span], false.offsets[span], truth, first, end, cttc):
                size = _add(rows, size, homes[span], CROSS + other)
    return rows[:size].copy()


@njit(cache=True, inline="always")
def _add(rows: np.ndarray, size: int, block: int, counter: int) -> int:
    """Count one more in the last row or in a new one, and return the number of rows."""
    if size and rows[size - 1, 0] == block and rows[size - 1, 1] == counter:
        rows[size - 1, 2] += 1
        return size
    rows[size, 0], rows[size, 1], rows[size, 2] = block, counter, 1
    return size + 1


@njit(cache=True)
def _where(spans: Spans, keep: np.ndarray) -> Spans:
    at = np.flatnonzero(keep)
    return Spans(spans.clips[at], spans.labels[at], spans.onsets[at], spans.offsets[at])


@njit(cache=True)
def _runs(track: Track, threshold: float) -> Spans:
    values, starts = track.values, track.starts
    edges = np.empty(len(values) + len(starts), np.int64)
    clips, count = np.empty(len(edges) // 2, np.int64), 0
    for clip in range(len(starts) - 1):
        before, was_active = count, False
        for frame in range(np.uint64(starts[clip]), np.uint64(starts[clip + 1])):
            if (values[frame] > threshold) != was_active:
                edges[count], count, was_active = frame, count + 1, not was_active
        edges[count] = starts[clip + 1]
        count += was_active
        for run in range(before // 2, count // 2):
            clips[run] = clip
    clips = clips[: count // 2]
    return Spans(clips, clips, track.onsets[edges[:count:2]], track.offsets[edges[1:count:2] - 1])


@njit(cache=True)
def _covered(spans: Spans, others: Spans, share: float) -> np.ndarray:
    """Whether the other spans cover `share` of each span. Each side has one class."""
    covered = np.empty(len(spans.clips), np.bool_)
    first = end = 0
    for span, clip in enumerate(spans.clips):
        while end < len(others.clips) and others.clips[end] <= clip:
            end += 1
        while first < end and (others.clips[first] < clip or others.offsets[first] <= spans.onsets[span]):
            first += 1
        covered[span] = _is_covered(spans.onsets[span], spans.offsets[span], others, first, end, share)
    return covered


@njit(cache=True, inline="always")
def _is_covered(onset: float, offset: float, others: Spans, first: int, end: int, share: float) -> bool:
    """By those of `others[first:end]` that begin before it ends."""
    other, total, error = first, 0.0, 0.0
    while other < end and others.onsets[other] < offset:
        overlap = min(offset, others.offsets[other]) - max(onset, others.onsets[other])
        term = overlap / (offset - onset) - error  # Kahan's sum, as in pandas
        error, total = (total + term) - total - term, total + term
        other += 1
    return other > first and total >= share
