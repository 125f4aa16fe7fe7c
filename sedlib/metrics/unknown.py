"""The stretches in which a class is not known, and what they mean for a detection.

A detection that lies wholly inside them does not exist for any rule. Any other is matched whole, since
cutting it to the known time would mend its boundaries. If it matches nothing, it may be excused.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from sedlib.data.records import ANY, Clip
from sedlib.data.stretches import Stretch, not_known

TIE = 0.5e-6  # seconds
END_ROUNDING = 1e-3
"""Labels that end so many seconds before their clip were meant to reach its end."""


class Stretches(NamedTuple):
    """One class's stretches, in order of clip and onset. They do not overlap."""

    starts: np.ndarray  # (clips + 1,) each clip's first stretch
    onsets: np.ndarray
    offsets: np.ndarray  # a clip's last may be inf
    before: np.ndarray  # the seconds in all earlier stretches that have an end

    @classmethod
    def of(cls, starts: np.ndarray, onsets: np.ndarray, offsets: np.ndarray) -> "Stretches":
        seconds = np.where(offsets < inf, offsets - onsets, 0)
        return cls(starts, onsets, offsets, np.cumsum(seconds) - seconds)

    @classmethod
    def none(cls, clips: int) -> "Stretches":
        return cls(np.zeros(clips + 1, np.int64), *np.zeros((3, 0)))

    @classmethod
    def by_clip(cls, stretches: Sequence[Sequence[Stretch]]) -> "Stretches":
        times = np.array([one for own in stretches for one in own], np.float64).reshape(-1, 2)
        return cls.of(np.cumsum([0, *map(len, stretches)]), times[:, 0].copy(), times[:, 1].copy())

    @property
    def is_empty(self) -> bool:
        return not len(self.onsets)

    @property
    def are_all_time(self) -> bool:
        return np.count_nonzero((self.onsets <= 0) & (self.offsets == inf)) == len(self.starts) - 1

    @property
    def in_clips(self) -> np.ndarray:
        """Whether each clip has any."""
        return np.diff(self.starts) > 0

    def seconds_of(self, clips: np.ndarray, onsets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """How much of each span they cover."""
        if self.is_empty:
            return np.zeros(len(clips))
        start, end = (
            _seconds_until(self, clips.astype(np.int64), np.ascontiguousarray(times, np.float64))
            for times in (onsets, offsets)
        )
        return end - start

    def hold_all(self, clips: np.ndarray, onsets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Whether they cover all of each span."""
        seconds = self.seconds_of(clips, onsets, offsets)
        return (seconds > 0) & (seconds > offsets - onsets - TIE)

    def hold_most(self, clips: np.ndarray, onsets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Whether they cover half of each span, or more."""
        return _is_most(self.seconds_of(clips, onsets, offsets), offsets - onsets)


def unknown_stretches(
    clips: Sequence[Clip], durations: np.ndarray, classes: Sequence[str]
) -> list[Stretches]:
    """For each class."""
    rows = (
        _by_class(clip, seconds, classes) for clip, seconds in zip(clips, durations.tolist(), strict=True)
    )
    return [Stretches.by_clip(column) for column in zip(*rows, strict=True)]


def only_recall(true: np.ndarray, has_negatives: np.ndarray) -> bool:
    """Whether the lack of negatives leaves no class for a mean of precisions. `true` counts their items."""
    return not (has_negatives.all() or true[has_negatives].any())


def _by_class(clip: Clip, duration: float, classes: Iterable[str]) -> Iterator[list[Stretch]]:
    """A class that is tagged without times has none: a detection anywhere in the clip finds that tag."""
    named = {one.label for one in clip.marks}
    usual = _open_ended(not_known(clip, ANY), duration)
    for label in classes:
        if label in clip.untimed:
            yield []
        else:
            yield _open_ended(not_known(clip, label), duration) if label in named else usual


def _open_ended(stretches: list[Stretch], duration: float) -> list[Stretch]:
    """What follows a clip's end is as known as that end."""
    inside = [(start, end) for start, end in stretches if start < duration - END_ROUNDING]
    if inside and inside[-1][1] >= duration - END_ROUNDING:
        inside[-1] = inside[-1][0], inf
    return inside


@njit(cache=True)
def _seconds_until(stretches: Stretches, clips: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each moment, the time that the stretches cover before it, give or take a constant for its clip."""
    starts, onsets, offsets, before = stretches.starts, stretches.onsets, stretches.offsets, stretches.before
    seconds = np.zeros(len(clips))
    for index in range(len(clips)):
        low, high, time = starts[clips[index]], starts[clips[index] + 1], times[index]
        if low == high:
            continue
        while high - low > 1:  # the last stretch that has begun, or else the first
            middle = (low + high) // 2
            low, high = (middle, high) if onsets[middle] < time else (low, middle)
        seconds[index] = before[low] + max(min(time, offsets[low]) - onsets[low], 0)
    return seconds


@njit(cache=True, inline="always")
def _is_most(unknown: Any, length: Any) -> Any:
    """Whether the `unknown` seconds are half of a span's length, or more."""
    return (unknown > 0) & (unknown > length / 2 - TIE)


@njit(cache=True)
def are_excused(
    unknown: Stretches,
    true: Stretches,
    clips: np.ndarray,
    onsets: np.ndarray,
    offsets: np.ndarray,
    dtc: float,
) -> np.ndarray:
    """Whether each detection is mostly not known, or `true` events cover the share `dtc` of the rest."""
    unknown_at = _seconds_until(unknown, clips, onsets), _seconds_until(unknown, clips, offsets)
    true_at = _seconds_until(true, clips, onsets), _seconds_until(true, clips, offsets)
    excused = np.zeros(len(clips), np.bool_)
    for span in range(len(clips)):
        seconds, length = unknown_at[1][span] - unknown_at[0][span], offsets[span] - onsets[span]
        if seconds > TIE:
            overlap, needed = true_at[1][span] - true_at[0][span], dtc * (length - seconds)
            excused[span] = _is_most(seconds, length) or overlap > max(needed - TIE, TIE)
    return excused


@njit(cache=True)
def without_runs_inside(values: np.ndarray, starts: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Scores that give, at every threshold, the same runs but for those whose frames are all `inside`.

    Such a frame keeps the highest threshold at which active frames connect it with one outside.
    """
    kept = np.empty_like(values)
    for clip in range(len(starts) - 1):
        level = -np.inf
        for frame in range(starts[clip], starts[clip + 1]):
            level = min(level, values[frame]) if inside[frame] else values[frame]
            kept[frame] = level
        level = -np.inf
        for frame in range(starts[clip + 1] - 1, starts[clip] - 1, -1):
            level = min(level, values[frame]) if inside[frame] else values[frame]
            kept[frame] = max(kept[frame], level)
    return kept
