"""The all-thresholds engine.

While the threshold falls, frames turn active one by one, and most of them change no count. A matching rule
lists the frames that do. Sorting that list and summing it up gives the counts at every threshold.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numba import njit

from sedlib.metrics.curves import Curve
from sedlib.metrics.timeline import Timeline, Track

HIT, FALSE, CROSS = 0, 1, 2
"""The counters. Cross-triggers on class k have the counter CROSS + k."""

Steps = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Frames, the counter that each one changes, and by how much."""


@dataclass(frozen=True)
class Changes:
    """Every change in one class's counters, by falling score."""

    levels: np.ndarray
    clips: np.ndarray
    counters: np.ndarray
    amounts: np.ndarray

    @classmethod
    def of(cls, track: Track, *steps: Steps) -> "Changes":
        frames = np.concatenate([step[0] for step in steps])
        counters = np.concatenate([step[1] for step in steps]).astype(np.int32)
        amounts = np.concatenate([step[2] for step in steps]).astype(np.int32)
        levels = track.values[frames]
        order = falling_order(levels)
        return cls(levels[order], track.clips()[frames][order], counters[order], amounts[order])

    @classmethod
    def of_items(cls, scores: np.ndarray, clips: np.ndarray, true: np.ndarray) -> "Changes":
        """For items that are each one hit or one false detection."""
        order = falling_order(scores)
        counters = np.where(true[order], HIT, FALSE).astype(np.int32)
        return cls(scores[order], clips[order], counters, np.ones(len(order), np.int32))

    def curve(self, true: float, costs: np.ndarray | None = None, weights: np.ndarray | None = None) -> Curve:
        """`false` sums the counters, each times its cost. `weights` says how often each clip counts."""
        costs = np.array([0.0, 1.0]) if costs is None else costs
        amounts = self.amounts if weights is None else self.amounts * weights[self.clips].astype(np.int32)
        return Curve(*_accumulate(self.levels, self.counters, amounts, costs), true)

    def per_clip(self, counter: int, threshold: float, clips: int) -> np.ndarray:
        chosen = (self.counters == counter) & (self.levels > threshold)
        return np.bincount(self.clips[chosen], self.amounts[chosen], clips)


class Rule(Protocol):
    """A way to match detections with true events."""

    def changes(self, track: Track, truth: Timeline, label: int) -> Changes: ...

    def true_items(self, truth: Timeline, label: int) -> np.ndarray:
        """The clip of each item that there is to hit."""


def falling_order(levels: np.ndarray) -> np.ndarray:
    """The indices that sort `levels` from high to low, without those at -inf."""
    return np.argsort(levels)[np.count_nonzero(levels == -np.inf) :][::-1].copy()


def run_steps(track: Track) -> np.ndarray:
    """How each frame changes the number of detections: a peak starts one, a valley joins two.

    Of two equal scores, the earlier frame turns active first.
    """
    rises = np.r_[True, track.values[1:] > track.values[:-1], False]
    after_rise, before_rise = rises[:-1].copy(), rises[1:]
    if not len(track.values):
        return np.zeros(0, np.int8)
    after_rise[track.starts[track.starts < len(track.values)]] = True
    before_rise[track.starts - 1] = False
    return after_rise.view(np.int8) - before_rise.view(np.int8)


def nonzero_steps(counter: int, amounts: np.ndarray, frames: np.ndarray | None = None) -> Steps:
    """Without `frames`, there is an amount for every frame."""
    kept = np.flatnonzero(amounts != 0)
    return kept if frames is None else frames[kept], np.full(len(kept), counter, np.int32), amounts[kept]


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
