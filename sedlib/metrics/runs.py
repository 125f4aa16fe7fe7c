"""The detections of a clip at all thresholds.

A frame that turns active forms a run with the active frames around it, and that run lasts until a neighbour
joins it. So a clip of n frames has n runs over all thresholds, nested as a tree, and each is judged once.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from sedlib.metrics.timeline import Track
from sedlib.metrics.unknown import Stretches, are_excused


class Runs(NamedTuple):
    """The frames of one clip, and for each the run that it forms when it turns active."""

    start: int  # the clip's first frame in the track
    onsets: np.ndarray
    offsets: np.ndarray
    first: np.ndarray
    last: np.ndarray
    parent: np.ndarray  # the frame that ends the run by joining it; one past the clip if none does


@njit(cache=True)
def find_runs(track: Track, clip: int) -> Runs:
    start, stop = track.starts[clip], track.starts[clip + 1]
    values, size = track.values[start:stop], stop - start
    first, last, parent = np.empty(size + 1, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    top = -1  # a stack of frames with rising scores: under `top` lies `first[top] - 1`
    for frame in range(size + 1):
        while top >= 0 and (frame == size or values[top] >= values[frame]):
            under = first[top] - 1
            under_is_next = under >= 0 and (frame == size or values[under] >= values[frame])
            last[top], parent[top] = frame - 1, under if under_is_next else frame
            top = under
        first[frame] = top + 1
        top = frame
    return Runs(start, track.onsets[start:stop], track.offsets[start:stop], first, last, parent)


@njit(cache=True)
def count_steps(runs: Runs, counted: np.ndarray) -> np.ndarray:
    """How each frame changes the number of counted runs."""
    steps = np.zeros(len(counted) + 1, np.int8)
    for run in range(len(counted)):
        steps[run] += counted[run]
        steps[runs.parent[run]] -= counted[run]
    return steps[:-1]


@njit(cache=True)
def add_steps(runs: Runs, counted: np.ndarray, blocks: np.ndarray, counter: int, rows: list) -> None:
    """As `count_steps`, with each run counted in the block of its first frame."""

    def add(frame: int, run: int, amount: int) -> None:
        block = np.int32(blocks[runs.first[run]])
        rows.extend((np.int32(runs.start + frame), block, np.int32(counter), np.int32(amount)))

    steps = count_steps(runs, counted)
    if blocks[0] != blocks[-1]:
        for run in np.flatnonzero(counted):
            parent = runs.parent[run]
            if parent < len(steps) and blocks[runs.first[run]] != blocks[runs.first[parent]]:
                steps[parent] += 1
                add(parent, run, -1)
    for frame, amount in enumerate(steps):
        if amount:
            add(frame, frame, int(amount))


@njit(cache=True)
def excused_runs(runs: Runs, clip: int, unknown: Stretches, true: Stretches, dtc: float) -> np.ndarray:
    size = len(runs.onsets)
    clips, onsets, offsets = np.empty(size, np.int64), np.empty(size), np.empty(size)
    for run in range(size):
        clips[run], onsets[run], offsets[run] = (
            clip,
            runs.onsets[runs.first[run]],
            runs.offsets[runs.last[run]],
        )
    return are_excused(unknown, true, clips, onsets, offsets, dtc)
