"""Change-detection-based sound event bounding boxes (cSEBB; Ebbers et al., Interspeech 2024).

Events get their extent from changes in the scores, and one confidence each, so a threshold keeps or drops
whole events. The method is meant for short clips. Here no step looks further than `reach` frames, which
changes nothing in a clip of that length, and lets long recordings be decoded in chunks.
"""

import numpy as np
from numba import njit


def sebb_margin(half: int, reach: int) -> int:
    """The frames to each side on which a result depends: by the mean, a gap, its neighbour and a plateau."""
    return 4 * (reach + 1) + half


@njit(cache=True)
def sebb_filter(
    values: np.ndarray, starts: np.ndarray, half: int, difference: float, ratio: float, reach: int
) -> np.ndarray:
    """Each event's mean score, and -inf between events. `values` are probabilities.

    A gap is closed if the peaks on both sides are under `ratio` times its lowest score, plus `difference`.
    """
    filtered = np.full_like(values, -np.inf)
    for clip in range(len(starts) - 1):
        scores = values[starts[clip] : starts[clip + 1]]
        events = _merged(scores, _candidates(scores, half, reach), difference, ratio, reach)
        _write_means(scores, events, reach, filtered[starts[clip] : starts[clip + 1]])
    filtered[np.isnan(values)] = np.nan  # so that a faulty network is noticed
    return filtered


@njit(cache=True)
def _candidates(scores: np.ndarray, half: int, reach: int) -> np.ndarray:
    """Rows of (first frame, frame after the last), from each maximum of a step filter to its next minimum.

    In between the filter's output falls, which it does where a score exceeds the mean of the two that are
    `half` frames away. A level stretch is inside if it interrupts a fall, or is longer than `reach`.
    """
    count = len(scores)
    inside = np.zeros(count + 2, np.bool_)  # with a frame before and after the clip
    level = 0  # frames since the output last changed
    for frame in range(count + 1):
        fall = -1.0
        if frame < count:
            before = np.float64(scores[frame - half]) if frame >= half else 0.0
            after = np.float64(scores[frame + half]) if frame + half < count else 0.0
            fall = 2.0 * scores[frame] - (before + after)
        if fall == 0:
            level += 1
            continue
        inside[frame + 1] = fall > 0
        if level and (level > reach or (fall > 0 and inside[frame - level])):
            inside[frame + 1 - level : frame + 1] = True
        level = 0
    return np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2)


@njit(cache=True)
def _merged(
    scores: np.ndarray, events: np.ndarray, difference: float, ratio: float, reach: int
) -> np.ndarray:
    """Each gap is judged once, against the unmerged events beside it."""
    merged, count = events.copy(), min(len(events), 1)
    for event in range(1, len(events)):
        first, start = events[event - 1, 0], events[event - 1, 1]
        stop, last = events[event, 0], events[event, 1]
        lowest, highest = np.inf, -np.inf
        for frame in range(max(first, start - reach), min(last, stop + reach)):
            if start <= frame < stop:
                lowest = min(lowest, scores[frame])
            else:
                highest = max(highest, scores[frame])
        if stop - start > reach or not highest < ratio * lowest + difference:
            merged[count, 0] = stop
            count += 1
        merged[count - 1, 1] = last
    return merged[:count]


@njit(cache=True)
def _write_means(scores: np.ndarray, events: np.ndarray, reach: int, means: np.ndarray) -> None:
    """For each frame, the mean over the part of its event within `reach`.

    The running sum is in whole numbers, so it does not depend on where a chunk begins.
    """
    scale = 2.0 ** (61 - int(np.log2(2 * reach + 2)))
    for event in range(len(events)):
        start, stop = events[event, 0], events[event, 1]
        total, first, last, mean = 0, start, start, 0.0
        for frame in range(start, stop):
            if frame == start or last < stop or frame - reach > first:
                while last < min(stop, frame + reach + 1):
                    total += int(scores[last] * scale)
                    last += 1
                if frame - reach > first:
                    total -= int(scores[first] * scale)
                    first += 1
                mean = total / scale / (last - first)
            means[frame] = mean
