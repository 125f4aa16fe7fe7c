"""Matching by onset and offset, one to one (Mesaros et al., Applied Sciences 2016).

Events of a class do not overlap, so a largest matching is found greedily: each true event in turn takes the
earliest free detection that fits it. This needs an offset collar of at most half the event's length.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from sedlib.metrics.changes import FALSE, HIT, Changes, border_steps, falling_order, nonzero_steps, run_steps
from sedlib.metrics.runs import add_steps, excused_runs, find_runs
from sedlib.metrics.timeline import Spans, Timeline, Track
from sedlib.metrics.unknown import Stretches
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
        track, unknown = truth.counted(track, label), truth.unknown[label]
        spans, blocks = truth.of_class(label), truth.frame_blocks(track)
        (frames, events, firsts, _, _), (flips, false_flips), _ = self._match(track, spans, unknown)
        return Changes.of(
            track,
            nonzero_steps(FALSE, run_steps(track), blocks),
            nonzero_steps(HIT, flips, truth.blocks.of(spans.clips, spans.onsets)[events], frames),
            nonzero_steps(FALSE, false_flips, blocks[firsts], frames),
            *([] if unknown.is_empty else [tuple(_excusing_steps(track, blocks, unknown).T)]),
            *([] if truth.blocks.are_clips else border_steps(track, blocks)),
        )

    def true_items(self, truth: Timeline, label: int) -> np.ndarray:
        return truth.span_blocks[truth.spans.labels == label]

    def partners(self, detected: Timeline, truth: Timeline, label: int) -> np.ndarray:
        """For each true event of the class, the index of its detection within the class, or -1."""
        track = truth.counted(detected.as_track(label), label)
        return self._match(track, truth.of_class(label), truth.unknown[label])[2] // 2

    def _match(
        self, track: Track, truth: Spans, unknown: Stretches
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        offset_collars = np.maximum(self.seconds, self.length_share * (truth.offsets - truth.onsets))
        slack = 0.5e-6 * self.rounded
        windows, steps = _fitting_runs(track, truth, self.seconds + slack, offset_collars + slack)
        steps = steps[falling_order(track.values[steps[:, 0]])]
        _, events, firsts, lasts, _ = steps.T
        excused = unknown.hold_most(truth.clips[events], track.onsets[firsts], track.offsets[lasts])
        flips, partners = _match_greedily(windows, steps, excused)
        return steps.T, flips, partners


@njit(cache=True)
def _excusing_steps(track: Track, blocks: np.ndarray, unknown: Stretches) -> np.ndarray:
    """Rows of steps that take the runs that are mostly not known out of the false detections."""
    rows = [np.int32(0)][:0]
    for clip in np.flatnonzero(np.diff(unknown.starts)):
        start, stop = track.starts[clip], track.starts[clip + 1]
        if start < stop:
            runs = find_runs(track, clip)
            excused = excused_runs(runs, clip, unknown, unknown, np.inf)  # no overlap is enough
            add_steps(runs, excused, blocks[start:stop], FALSE, rows)
    steps = np.array(rows).reshape(-1, 4)
    steps[:, 3] *= -1
    return steps


@njit(cache=True)
def _fitting_runs(
    track: Track, truth: Spans, onset_collar: float, offset_collars: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find the runs of active frames that fit a true event at some threshold.

    Returns each event's window of frames where such a run may begin, and rows of (frame, event, the run's
    first and last frame, +1 or -1) for the frame that completes a run and the one that ends it by joining.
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
                    steps.extend((lowest, event, first, last, 1))
                    if max(before, after) > -np.inf:
                        steps.extend((first - 1 if before > after else last + 1, event, first, last, -1))
    return windows, np.array(steps).reshape(-1, 5)


@njit(cache=True)
def _match_greedily(
    windows: np.ndarray, steps: np.ndarray, excused: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Keep the matching up to date. `excused` says whether a step's run would not be false if unmatched.

    Returns each step's change in hits and in false detections, and each event's last partner.
    """
    events = len(windows)
    slots = np.cumsum(windows[:, 1] - windows[:, 0]) - windows[:, 1]  # + frame: a place in `fits`
    fits = np.zeros((windows[:, 1] - windows[:, 0]).sum(), np.int64)
    excused_fits = np.zeros_like(fits)
    free = windows[:, 0].copy()  # the first frame of each window after the runs that earlier events took
    partners = np.full(events, -1)
    spared = np.zeros(events, np.int8)  # whether the partner would be false without its event
    flips = np.zeros((2, len(steps)), np.int8)
    for step in range(len(steps)):
        _, changed, first, _, sign = steps[step]
        fits[slots[changed] + first] += sign
        excused_fits[slots[changed] + first] += sign * excused[step]
        for event in range(changed, events):
            partner = -1
            for frame in range(free[event], windows[event, 1]):
                if fits[slots[event] + frame] > 0:
                    partner = frame
                    break
            is_spared = partner >= 0 and excused_fits[slots[event] + partner] <= 0
            flips[0, step] += int(partner >= 0) - int(partners[event] >= 0)
            flips[1, step] += spared[event] - int(is_spared)
            partners[event], spared[event] = partner, is_spared
            if event + 1 < events:
                next_free = max(partner + 1, free[event], windows[event + 1, 0])
                if next_free == free[event + 1]:
                    break
                free[event + 1] = next_free
    return flips, partners
