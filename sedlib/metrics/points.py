"""Intersection counts at separate operating points, in psds_eval's arithmetic.

Figures at 50 thresholds are compared with published ones, which psds_eval computed. It adds up shares as
plain floats, so an overlap of exactly 70 % may pass or fail, and it ignores a false detection that begins
after its clip's end. Both are reproduced here.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba import njit

from sedlib.metrics.changes import CROSS, FALSE, HIT
from sedlib.metrics.curves import Curve
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.timeline import Spans, Timeline, Track

FIFTY_THRESHOLDS = np.arange(1, 100, 2) / 100
"""0.01 to 0.99, as in the DCASE challenges of 2021 and 2022."""


@dataclass(frozen=True)
class Points:
    """One class's counters, by operating point and clip."""

    points: np.ndarray
    clips: np.ndarray
    counters: np.ndarray
    amounts: np.ndarray

    @classmethod
    def of(
        cls, rule: Intersection, points: Iterable[tuple[Track, float]], truth: Timeline, label: int
    ) -> "Points":
        """An operating point is a track and a threshold."""
        shares = float(rule.dtc), float(rule.gtc), np.nan if rule.cttc is None else float(rule.cttc)
        rows = [
            _count(track, float(at), truth.spans, truth.durations, label, *shares) for track, at in points
        ]
        numbers = np.repeat(np.arange(1, len(rows) + 1), [len(one) for one in rows])
        return cls(numbers, *np.concatenate(rows).T.copy())

    def curve(self, true: float, costs: np.ndarray, weights: np.ndarray | None, max_false: float) -> Curve:
        """Like `Changes.curve`, but with every point. After the first they have no order, and no levels."""
        amounts = self.amounts if weights is None else self.amounts * weights[self.clips]
        hits = np.bincount(self.points, amounts * (self.counters == HIT), minlength=1)
        false = np.bincount(self.points, amounts * costs[self.counters], minlength=1)
        return Curve(np.full(len(hits), np.nan), hits, false, true)


@njit(cache=True)
def _count(
    track: Track,
    threshold: float,
    truth: Spans,
    durations: np.ndarray,
    label: int,
    dtc: float,
    gtc: float,
    cttc: float,
) -> np.ndarray:
    """Rows of (clip, counter, amount). A `cttc` of NaN is none."""
    rows = [0][:0]
    end = 0
    for clip in range(len(durations)):
        begin = end
        while end < len(truth.clips) and truth.clips[end] == clip:
            end += 1
        frames = slice(track.starts[clip], track.starts[clip + 1])
        onsets, offsets = _runs(track.values[frames], track.onsets[frames], track.offsets[frames], threshold)
        if len(onsets) == 0:
            continue
        labels = truth.labels[begin:end]
        own = slice(begin + np.searchsorted(labels, label), begin + np.searchsorted(labels, label + 1))
        valid = _covered(onsets, offsets, truth.onsets[own], truth.offsets[own], dtc)
        hit = _covered(truth.onsets[own], truth.offsets[own], onsets[valid], offsets[valid], gtc)
        rows.extend((clip, HIT, hit.sum(), clip, FALSE, (~valid & (onsets < durations[clip])).sum()))
        while begin < end and not np.isnan(cttc):
            other = truth.labels[begin]
            events = slice(begin, begin + np.searchsorted(truth.labels[begin:end], other + 1))
            if other != label:
                on_other = _covered(onsets, offsets, truth.onsets[events], truth.offsets[events], cttc)
                rows.extend((clip, CROSS + other, (on_other & ~valid).sum()))
            begin = events.stop
    table = np.array(rows).reshape(-1, 3)
    return table[table[:, 2] > 0]


@njit(cache=True)
def _runs(
    values: np.ndarray, onsets: np.ndarray, offsets: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    edges = np.empty(len(values) + 1, np.int64)
    count, was_active = 0, False
    for frame, value in enumerate(values):
        edges[count] = frame
        count += (value > threshold) != was_active
        was_active = value > threshold
    edges[count] = len(values)
    return onsets[edges[:count:2]], offsets[edges[1 : count + 1 : 2] - 1]


@njit(cache=True)
def _covered(
    onsets: np.ndarray, offsets: np.ndarray, other_onsets: np.ndarray, other_offsets: np.ndarray, share: float
) -> np.ndarray:
    """Whether the other spans cover `share` of each span."""
    covered = np.empty(len(onsets), np.bool_)
    first = 0
    for span in range(len(onsets)):
        while first < len(other_onsets) and other_offsets[first] <= onsets[span]:
            first += 1
        other, total, error = first, 0.0, 0.0
        while other < len(other_onsets) and other_onsets[other] < offsets[span]:
            overlap = min(offsets[span], other_offsets[other]) - max(onsets[span], other_onsets[other])
            term = overlap / (offsets[span] - onsets[span]) - error  # Kahan's sum, as in pandas
            error, total = (total + term) - total - term, total + term
            other += 1
        covered[span] = other > first and total >= share
    return covered
