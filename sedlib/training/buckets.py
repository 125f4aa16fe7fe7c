"""The few lengths that batches are padded to. Each is a fixed shape, and on a GPU a graph."""

import numpy as np

BUCKETS = 4  # lengths beyond one clip's; there are twice as many up to it


def bucket_lengths(clip_frames: int, longest: int) -> np.ndarray:
    short = np.linspace(0, clip_frames, 2 * BUCKETS + 1)[1:]
    long = np.linspace(clip_frames, longest, BUCKETS + 1)
    return np.unique(np.ceil([*short, *long]).astype(int))


def padded_length(lengths: np.ndarray, frames: np.ndarray) -> int:
    """The shortest of the buckets' `lengths` that holds examples of so many `frames`."""
    return int(lengths[lengths.searchsorted(frames.max())])
