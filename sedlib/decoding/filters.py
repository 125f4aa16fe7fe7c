"""Filters over time. Each takes one class's scores, with clips laid end to end, and pads clips with zeros."""

from itertools import pairwise

import numpy as np
from numba import njit


def odd_frames(seconds: float, hop: float) -> int:
    """The nearest odd number of frames."""
    return 2 * int(round(seconds / hop, 6) // 2) + 1


def even_frames(seconds: float, hop: float) -> int:
    """The nearest even number of frames."""
    return odd_frames(seconds + hop, hop) - 1


@njit(cache=True)
def median_filter(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """A running median over an odd number of frames.

    The window is kept sorted by two loops without branches, which the compiler turns into vector code.
    """
    half = length // 2
    filtered = np.empty_like(values)
    window, rest = np.empty(length, values.dtype), np.empty(length + 1, values.dtype)
    rest[0], rest[length] = -np.inf, np.inf
    zero = values.dtype.type(0)
    for clip in range(len(starts) - 1):
        start, stop = starts[clip], starts[clip + 1]
        window[:] = 0
        for frame in range(start, stop + half):
            leaving = values[frame - length] if frame - length >= start else zero
            entering = values[frame] if frame < stop else zero
            for rank in range(length - 1):
                here, above = window[rank], window[rank + 1]
                rest[rank + 1] = here if here < leaving else above
            for rank in range(length):
                below, here = rest[rank], rest[rank + 1]
                capped = here if here < entering else entering
                window[rank] = below if below > capped else capped
            if frame - half >= start:
                filtered[frame - half] = window[half]
    return filtered


def without_short_runs(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """An opening: at any threshold, runs under an odd `length` of frames go, and the others stay."""
    from scipy.ndimage import grey_opening  # here, as few detectors need it

    clips = (values[start:stop] for start, stop in pairwise(starts))
    return np.concatenate([grey_opening(clip, length, mode="constant") for clip in clips])


def span_filter(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    """The evidence that a frame lies after an onset and before an offset, by a step filter of even length.

    It rises and then falls within a clip, so any threshold gives at most one span.
    """
    filtered = np.empty(len(values))
    for start, stop in pairwise(starts):
        clip = values[start:stop]
        onset, offset = (np.maximum.accumulate(_rise(one, length // 2)) for one in (clip, clip[::-1]))
        filtered[start:stop] = np.minimum(onset, offset[::-1])
    return filtered


def _rise(values: np.ndarray, half: int) -> np.ndarray:
    """The mean of the `half` frames from each frame on, less that of the `half` frames before it."""
    if half == 0:
        return values
    sums = np.concatenate([np.zeros(half + 1), values, np.zeros(half - 1)]).cumsum()
    return (sums[2 * half :] - 2 * sums[half:-half] + sums[: -2 * half]) / half
