"""The all-thresholds engine.

While the threshold falls, frames turn active one by one, and many of them change no count. A matching rule
lists the frames that do. Sorting that list and summing it up gives the counts at every threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numba import njit

from sedlib.metrics.curves import Curve
from sedlib.metrics.timeline import Timeline, Track

HIT, FALSE, CROSS = 0, 1, 2
"""The counters. Cross-triggers on class k have the counter CROSS + k."""

BAND_BITS = 15
"""Scores lie in one band if they share this many leading bits of a float32: 64 bands to an octave."""
FEW_CHANGES = 8192
"""So many are sorted faster than they are put into bands."""
COARSE_POINTS = 256

Steps = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
"""Frames, and for each the block and the counter that it changes, and by how much."""


@dataclass(frozen=True)
class Changes:
    """Every change in one class's counters: at which score, in which block, and by how much.

    A hit counts in the block where its true event begins, and a false detection where it begins itself.
    """

    levels: np.ndarray  # float64; the others are int32
    blocks: np.ndarray
    counters: np.ndarray
    amounts: np.ndarray

    @classmethod
    def of(cls, track: Track, *steps: Steps) -> "Changes":
        frames, *rest = zip(*steps, strict=True)
        columns = (np.concatenate(parts, dtype=np.int32, casting="unsafe") for parts in rest)
        return cls(track.values[np.concatenate(frames)], *columns)

    @classmethod
    def of_items(cls, scores: np.ndarray, blocks: np.ndarray, true: np.ndarray) -> "Changes":
        """For items that are each one hit or one false detection."""
        counters = np.where(true, HIT, FALSE).astype(np.int32)
        return cls(scores, blocks.astype(np.int32), counters, np.ones_like(counters))

    def per_block(self, threshold: float, blocks: int) -> list[np.ndarray]:
        """The hits and the false detections at one threshold."""
        active = self._take(np.flatnonzero(self.levels > threshold))
        return [
            np.bincount(active.blocks, active.amounts * (active.counters == one), blocks)
            for one in (HIT, FALSE)
        ]

    def marks(self, blocks: int) -> np.ndarray:
        """For each block, a sum that tells whether its changes are those of another system."""
        own = self._ordered
        return np.bincount(own.blocks, own.amounts * (own.counters + np.pi) * np.cos(own.levels), blocks)

    def coarsened(self, max_false: float, blocks: int) -> "Changes":
        """The same up to `max_false` false detections, and at a few thresholds beyond.

        Those stand in for the rest in a draw that lacks the blocks with nearly all false detections.
        """
        own = self._take(falling_order(self.levels))
        if len(own.levels) < max(FEW_CHANGES, 4 * COARSE_POINTS * blocks):
            return own
        ends = np.flatnonzero(np.diff(own.levels, append=-np.inf))
        kept = np.cumsum(own.amounts * (own.counters == FALSE))[ends] <= max_false
        kept[np.geomspace(1, len(ends), COARSE_POINTS).round().astype(int) - 1] = True
        ends = ends[kept]
        shape = len(ends), blocks, int(own.counters.max()) + 1
        points = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=-1))
        keys, places = np.unique(
            np.ravel_multi_index((points, own.blocks, own.counters), shape), return_inverse=True
        )
        sums = np.bincount(places, own.amounts)
        points, *columns = *np.unravel_index(keys[sums != 0], shape), sums[sums != 0]
        return Changes(own.levels[ends[points]], *(one.astype(np.int32) for one in columns))

    def curve(self, true: float, costs: np.ndarray | None = None, max_false: float = np.inf) -> Curve:
        """The curve's `false` sums the counters, each times its cost.

        Points with more than `max_false` false detections may be left out.
        """
        costs, ordered = np.array([0.0, 1.0]) if costs is None else costs, self._up_to(max_false)
        return Curve(*_accumulate(ordered.levels, ordered.counters, ordered.amounts, costs), true)

    def under(self, limit: float, costs: np.ndarray, weights: np.ndarray | None) -> Sequence[np.ndarray]:
        """The cost and the hits of the points that cost less than `limit`, or at least of the best ones.

        `weights` says how often each block counts.
        """
        if weights is not None:
            own = self._ordered
            return _weighted(own.levels, own.blocks, own.counters, own.amounts, weights, costs, limit)
        curve = self.curve(0, costs, limit / costs[FALSE])
        within = np.flatnonzero(curve.false < limit)
        return curve.false[within], curve.hits[within]

    def best_f1(self, true: int, floor: float = -np.inf) -> tuple[float, float]:
        """As `Curve.best_f1`. An F1 of f needs at most 2 (1/f - 1) false detections for each true item."""
        f1, threshold = self.curve(true, max_false=8 * true).best_f1(floor)
        if f1 > 0.2:
            return f1, threshold
        return self.curve(true, max_false=2 * true / f1 if f1 else np.inf).best_f1(floor)

    @cached_property
    def _ordered(self) -> "Changes":
        return self._take(falling_order(self.levels))

    def _up_to(self, max_false: float) -> "Changes":
        thin = max_false < np.inf and len(self.levels) > FEW_CHANGES
        return (self._thinned(max_false) if thin else self)._ordered

    def _take(self, indices: np.ndarray) -> "Changes":
        return Changes(
            self.levels[indices], self.blocks[indices], self.counters[indices], self.amounts[indices]
        )

    def _thinned(self, max_false: float) -> "Changes":
        """Most changes are noise at low scores. Summing those unsorted keeps the work linear in the data."""
        kept, lowest, sums = _thin(self.levels, self.counters, self.amounts, float(max_false))
        stretches, counters = np.nonzero(sums)
        levels = np.concatenate([self.levels[kept], lowest[stretches]])
        return Changes(
            levels,
            np.zeros(len(levels), np.int32),
            np.concatenate([self.counters[kept], counters], dtype=np.int32),
            np.concatenate([self.amounts[kept], sums[stretches, counters]]),
        )


class Rule(Protocol):
    """A way to match detections with the truth."""

    def changes(self, track: Track, truth: Timeline, label: int) -> Changes: ...

    def true_items(self, truth: Timeline, label: int) -> np.ndarray:
        """The block of each item that there is to hit."""


def falling_order(levels: np.ndarray) -> np.ndarray:
    """The indices that sort `levels` from high to low, without those at -inf."""
    return np.argsort(-levels)[: np.count_nonzero(levels > -np.inf)]


def run_steps(track: Track) -> np.ndarray:
    """How each frame changes the number of detections: a peak starts one, a valley joins two.

    Of two equal scores, the earlier frame turns active first.
    """
    after_rise = np.ones(len(track.values) + 1, np.int8)
    after_rise[1:-1] = track.values[1:] > track.values[:-1]
    before_rise = after_rise.copy()
    after_rise[track.starts], before_rise[track.starts] = 1, 0
    return after_rise[:-1] - before_rise[1:]


def nonzero_steps(
    counter: int, amounts: np.ndarray, blocks: np.ndarray, frames: np.ndarray | None = None
) -> Steps:
    """Without `frames`, there is an amount and a block for every frame."""
    kept = np.flatnonzero(amounts != 0)
    counters = np.broadcast_to(counter, len(kept))
    return kept if frames is None else frames[kept], blocks[kept], counters, amounts[kept]


def border_steps(track: Track, blocks: np.ndarray) -> list[Steps]:
    """Beside `run_steps`: a block's last frame takes over a detection that began with the next frame."""
    last = np.setdiff1d(np.flatnonzero(np.diff(blocks)), track.starts - 1)
    rising = (track.values[last + 1] > track.values[last]).astype(np.int8)
    return [
        nonzero_steps(FALSE, rising, blocks[last], last),
        nonzero_steps(FALSE, -rising, blocks[last + 1], last),
    ]


@njit(cache=True)
def _thin(
    levels: np.ndarray, counters: np.ndarray, amounts: np.ndarray, max_false: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Find the bands of scores in which false detections exceed `max_false`, whatever the order inside.

    Returns which changes lie elsewhere, and for each stretch of such bands its lowest level and its sums.
    """
    bands = np.empty(len(levels), np.int16)  # from the highest scores down
    net, falls = np.zeros(1 << BAND_BITS, np.int32), np.zeros(1 << BAND_BITS, np.int32)
    for index, level in enumerate(levels):
        magnitude = int(np.float32(abs(level)).view(np.int32)) >> (32 - BAND_BITS)
        band = bands[index] = len(net) // 2 - 1 + (-magnitude if level >= 0 else magnitude)
        amount = amounts[index] * (counters[index] == FALSE)
        net[band] += amount
        falls[band] += min(amount, 0)

    stretches = np.zeros(len(net), np.int32)  # counted from 1
    count = false = 0
    for band in range(len(net)):
        if false + falls[band] > max_false:
            count += stretches[band - 1] == 0
            stretches[band] = count
        false += net[band]

    kept, size = np.empty(len(levels), np.int64), 0
    lowest = np.full(count + 1, np.inf)
    sums = np.zeros((count + 1, counters.max() + 1 if len(levels) else 0), np.int32)
    for index in range(len(levels)):
        stretch = stretches[bands[index]]
        kept[size] = index
        size += stretch == 0
        lowest[stretch] = min(lowest[stretch], levels[index])
        sums[stretch, counters[index]] += amounts[index]
    return kept[:size], lowest[1:], sums[1:]


@njit(cache=True)
def _accumulate(
    levels: np.ndarray, counters: np.ndarray, amounts: np.ndarray, costs: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points = np.empty((3, len(levels) + 1))
    points[0, 0], points[1, 0], points[2, 0] = np.inf, 0, 0
    last, previous, hits, false = 0, np.nan, 0, 0.0
    for index, level in enumerate(levels):
        hits += amounts[index] * (counters[index] == HIT)
        false += amounts[index] * costs[counters[index]]
        last += level != previous  # equal scores switch together
        points[0, last], points[1, last], points[2, last] = level, hits, false
        previous = level
    return points[0, : last + 1], points[1, : last + 1], points[2, : last + 1]


@njit(cache=True)
def _weighted(
    levels: np.ndarray,
    blocks: np.ndarray,
    counters: np.ndarray,
    amounts: np.ndarray,
    weights: np.ndarray,
    costs: np.ndarray,
    limit: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Like `_accumulate`, but keeps a point only if it is under `limit` and beats the last one kept."""
    false, hits = np.empty(len(levels) + 1), np.empty(len(levels) + 1)
    false[0] = hits[0] = last = hit = 0
    cost = 0.0
    for index in range(len(levels)):
        amount = amounts[index] * weights[np.uint32(blocks[index])]
        hit += amount * (counters[index] == HIT)
        cost += amount * costs[np.uint32(counters[index])]
        is_better = cost < limit and (hit > hits[last] or cost < false[last])
        if is_better and (index + 1 == len(levels) or levels[index + 1] != levels[index]):
            last += 1
            false[last], hits[last] = cost, hit
    return false[: last + 1], hits[: last + 1]
