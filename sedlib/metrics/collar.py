"""Matching by onset and offset, one to one (Mesaros et al., Applied Sciences 2016).

Events of a class do not overlap, so a largest matching is found greedily: each true event in turn takes the
earliest free detection that fits it. This needs an offset collar of at most half the event's length.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from sedlib.metrics.changes import FALSE, HIT, Changes, border_steps, falling_order, nonzero_steps, run_steps
from sedlib.metrics.timeline import Spans, Timeline, Track
from sedlib.util.errors import InputError


@dataclass(frozen=True)
class Collar:
    seconds: float = 0.2
    """How far an onset or offset may be from the true one."""
    length_share: float = 0.2
    """The offset may also be off by this share of the true event's length."""
    rounded: bool = True
    """Compare in whole microseconds, as sed_scores_eval does, or else as plain floats, as sed_eval does."""

    def __post_init__(self) -> None:
        if not (0 <= self.seconds < np.inf and 0 <= self.length_share <= 0.5):
            raise InputError(f"a collar needs 0 or more seconds and a length share up to 0.5, not {self}")

    def changes(self, track: Track, truth: Timeline, label: int) -> Changes:
        spans, blocks = truth.of_class(label), truth.frame_blocks(track)
        (frames, events, firsts, _), flips, _ = self._match(track, spans)
        return Changes.of(
            track,
            nonzero_steps(FALSE, run_steps(track), blocks),
            nonzero_steps(HIT, flips, truth.blocks.of(spans.clips, spans.onsets)[events], frames),
            nonzero_steps(FALSE, -flips, blocks[firsts], frames),
            *([] if truth.blocks.are_clips else border_steps(track, blocks)),
        )

    def true_items(self, truth: Timeline, label: int) -> np.ndarray:
        return truth.span_blocks[truth.spans.labels == label]

    def partners(self, detected: Timeline, truth: Timeline, label: int) -> np.ndarray:
        """For each true event of the class, the index of its detection within the class, or -1."""
        return self._match(detected.as_track(label), truth.of_class(label))[2] // 2

    def _match(self, track: Track, truth: Spans) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        offset_collars = np.maximum(self.seconds, self.length_share * (truth.offsets - truth.onsets))
        slack = 0.5e-6 * self.rounded
        windows, steps = _fitting_runs(track, truth, self.seconds + slack, offset_collars + slack)
        steps = steps[falling_order(track.values[steps[:, 0]])]
        flips, partners = _match_greedily(windows, steps)
        return steps.T, flips, partners


@njit(cache=True)
def _fitting_runs(
    track: Track, truth: Spans, onset_collar: float, offset_collars: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find the runs of active frames that fit a true event at some threshold.

    Returns each event's window of frames where such a run may begin, and rows of (frame, event, the run's
    first frame, +1 or -1) for the frame that completes a run and the one that ends it by joining.
    """
    values = track.values
    windows = np.empty((len(truth.clips), 2), np.int64)
    steps = [0][:0]
    for event, clip in enumerate(truth.clips):
        start, stop = track.starts[clip], track.starts[clip + 1]
        reach = truth.onsets[event] + np.array([-1, 1]) * (onset_collar + 1e-6)
        windows[event] = start + np.searchsorted(track.onsets[start:stop], reach)
        for first in range(windows[event, 0], windows[event, 1]):
            if abs(track.onsets[first] - truth.onsets[event]) > onset_collar:
                continue
            before = values[first - 1] if first > start else -np.inf
            lowest = first
            for last in range(first, stop):
                if values[last] < values[lowest]:
                    lowest = last
                distance = track.offsets[last] - truth.offsets[event]
                if values[lowest] <= before or distance > offset_collars[event]:
                    break
                after = values[last + 1] if last + 1 < stop else -np.inf
                if distance >= -offset_collars[event] and values[lowest] > after:
                    steps.extend((lowest, event, first, 1))
                    if max(before, after) > -np.inf:
                        steps.extend((first - 1 if before > after else last + 1, event, first, -1))
    return windows, np.array(steps).reshape(-1, 4)


@njit(cache=True)
def _match_greedily(windows: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep the matching up to date. Returns each step's change in hits, and each event's last partner."""
    events = len(windows)
    slots = np.cumsum(windows[:, 1] - windows[:, 0]) - windows[:, 1]  # + frame: a place in `fits`
    fits = np.zeros((windows[:, 1] - windows[:, 0]).sum(), np.int64)
    free = windows[:, 0].copy()  # the first frame of each window after the runs that earlier events took
    partners = np.full(events, -1)
    flips = np.zeros(len(steps), np.int8)
    for step in range(len(steps)):
        _, changed, first, sign = steps[step]
        fits[slots[changed] + first] += sign
        for event in range(changed, events):
            partner = -1
            for frame in range(free[event], windows[event, 1]):
                if fits[slots[event] + frame] > 0:
                    partner = frame
                    break
            flips[step] += int(partner >= 0) - int(partners[event] >= 0)
            partners[event] = partner
            if event + 1 < events:
                next_free = max(partner + 1, free[event], windows[event + 1, 0])
                if next_free == free[event + 1]:
                    break
                free[event + 1] = next_free
    return flips, partners
