"""The units that the bootstrap draws: whole clips, and blocks of long recordings."""

from typing import NamedTuple

import numpy as np
from numba import njit

ENOUGH_BLOCKS = 50
"""More would gain little, and shorter blocks depend more on their neighbours."""
SHORTEST_SECONDS = 60
EVENTS_A_BLOCK = 10
"""A block has room for so many events of the mean length."""


class Blocks(NamedTuple):
    """Each clip is cut into equal blocks, numbered in order. What has an onset belongs to that moment's."""

    first: np.ndarray  # (clips + 1,) each clip's first block
    seconds: np.ndarray  # (clips,) the length of its blocks

    @classmethod
    def whole(cls, clips: int) -> "Blocks":
        return cls(np.arange(clips + 1), np.full(clips, np.inf))

    @classmethod
    def cut(cls, durations: np.ndarray, event_seconds: np.ndarray) -> "Blocks":
        """Recordings stay whole where they are short or many."""
        event = event_seconds.sum() / max(len(event_seconds), 1)
        length = max(SHORTEST_SECONDS, EVENTS_A_BLOCK * event, durations.sum() / ENOUGH_BLOCKS)
        counts = np.maximum((durations / length + 1e-9).astype(np.int64), 1)
        return cls(np.r_[0, np.cumsum(counts)], np.where(counts > 1, durations / counts, np.inf))

    @property
    def total(self) -> int:
        return int(self.first[-1])

    @property
    def are_clips(self) -> bool:
        return self.total == len(self.seconds)

    def bounds(self, durations: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each block's clip, start and end."""
        counts = np.diff(self.first)
        clips = np.repeat(np.arange(len(counts)), counts)
        places, seconds = np.arange(self.total) - self.first[clips], (durations / counts)[clips]
        return clips, places * seconds, (places + 1) * seconds

    def of(self, clips: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The block of each moment."""
        return clips if self.are_clips else locate(self, clips, times)


@njit(cache=True)
def locate(blocks: Blocks, clips: np.ndarray, times: np.ndarray) -> np.ndarray:
    """A moment outside its clip belongs to the nearest block."""
    found = np.empty_like(clips)
    for index, clip in enumerate(clips):
        first, last = blocks.first[clip], blocks.first[clip + 1] - 1
        found[index] = first + int(min(max(times[index] / blocks.seconds[clip], 0), last - first))
    return found
