"""Labels on the frame grid: what each frame says of each class."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from torch import Tensor

from sedlib.data.records import ANY, Clip, Event
from sedlib.data.stretches import reviewed_as_unknown

# In this order, the labels of a mixture are the maximum of its parts', and a clip's tag that of its frames.
ABSENT, UNKNOWN, TAGGED, PRESENT = range(4)
"""A TAGGED frame is not known either, but the class sounds somewhere in its clip."""
Array = TypeVar("Array", np.ndarray, Tensor)


def is_open(labels: Array) -> Array:
    """Where the class may or may not sound."""
    return (labels == UNKNOWN) | (labels == TAGGED)


class TargetEncoder:
    """Turns clips' labels into (frames, classes) arrays of those four states."""

    def __init__(self, classes: Sequence[str], frame_seconds: float) -> None:
        self.column, self.frame_seconds = {name: column for column, name in enumerate(classes)}, frame_seconds

    def encode(self, clip: Clip, out: np.ndarray) -> np.ndarray:
        """`out` starts as ABSENT. Times round to the nearest frame edge, but no event shrinks to nothing."""
        for stretch in reviewed_as_unknown(clip).unknown:
            self.mark(out, stretch, UNKNOWN)
        for name in clip.untimed & self.column.keys():
            out[:, self.column[name]] = TAGGED
        for stretch in clip.absent:
            self.mark(out, stretch, ABSENT)
        for event in clip.events:
            self.mark(out, event, PRESENT)
        return out

    def mark(self, out: np.ndarray, stretch: Event, state: int) -> None:
        columns = slice(None) if stretch.label == ANY else self.column.get(stretch.label)
        if columns is not None:
            first = min(round(stretch.onset / self.frame_seconds), len(out) - 1)
            end = round(min(stretch.offset / self.frame_seconds, len(out)))
            out[first : max(first + 1, end), columns] = state

    def tags(self, clip: Clip) -> np.ndarray:
        present = clip.tags
        return np.array([name in present for name in self.column])
