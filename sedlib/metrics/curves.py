"""Counts of hits and false detections as functions of the threshold."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

DEFAULT_THRESHOLD = 0.5


def ratio(numerator: np.ndarray | float, denominator: np.ndarray | float) -> np.ndarray:
    """A quotient that is 0 where the denominator is."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


class Counts(NamedTuple):
    """Hits, false detections and true items, in arrays of any one shape."""

    hits: np.ndarray
    false: np.ndarray
    true: np.ndarray

    @property
    def f1(self) -> np.ndarray:
        return ratio(2 * self.hits, self.hits + self.false + self.true)

    @property
    def precision(self) -> np.ndarray:
        return ratio(self.hits, self.hits + self.false)

    @property
    def recall(self) -> np.ndarray:
        return ratio(self.hits, self.true)

    @property
    def error_rate(self) -> np.ndarray:
        """Misses and false detections per true item."""
        return ratio(self.true - self.hits + self.false, self.true)

    def total(self, weights: np.ndarray | None = None) -> "Counts":
        """Sum over the last axis."""
        return Counts(*(part.sum(-1) if weights is None else part @ weights for part in self))


@dataclass(frozen=True)
class Curve:
    """One class's counts while the threshold falls. Point i holds once scores of `levels[i]` are active."""

    levels: np.ndarray  # falling, from +inf, where nothing is detected
    hits: np.ndarray
    false: np.ndarray
    true: float

    @property
    def counts(self) -> Counts:
        return Counts(self.hits, self.false, np.asarray(self.true))

    def best_f1(self, floor: float = -np.inf, min_precision: float = 0) -> tuple[float, float]:
        """The highest F1 and its threshold, which is not under `floor`.

        The threshold lies in the middle of the widest range that reaches this F1.
        """
        f1 = self.counts.f1
        f1[self.levels <= floor] = 0
        if min_precision:
            f1[self.counts.precision < min_precision] = 0
        best = f1.max()
        if best == 0:
            return 0.0, DEFAULT_THRESHOLD
        first, after = np.flatnonzero(np.diff(f1 == best, prepend=False, append=False)).reshape(-1, 2).T
        upper, lower = self.levels[first], self.level_or_floor(after, floor)
        widest = np.argmax(upper - lower)
        return float(best), float(midway(lower[widest], upper[widest]))

    def level_or_floor(self, points: np.ndarray, floor: float) -> np.ndarray:
        """The levels of `points`, where the point after the last one stands for the floor."""
        bottom = floor if np.isfinite(floor) else self.levels[-1] - max(1, abs(self.levels[-1]))
        inside = points < len(self.levels)
        return np.where(inside, np.maximum(self.levels[points * inside], floor), bottom)


def midway(lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """A threshold that `upper` exceeds and `lower` does not, even if they are neighbouring floats."""
    middle = (lower + upper) / 2
    return np.where(middle < upper, middle, lower)
