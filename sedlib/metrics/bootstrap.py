"""How far the figures depend on the choice of audio: a bootstrap over clips or blocks, its units.

Plain percentiles are too sure of themselves where few units count, so they are widened as Student's t widens
the normal distribution (Hesterberg, The American Statistician 2015).
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from sedlib.metrics.measures import Basis, Measure

RESAMPLES = 1000
TAIL = 0.025
FEWEST_UNITS = 10
FEWEST_HOLDERS = 5
"""Of units that hold a class's true events."""
RARE_SHARE = 0.1
"""The share of the classes in a mean that may have fewer."""
BIAS_FACTOR = math.sqrt(2) / (math.sqrt(2) - 1)
"""Noise adds to the spread between classes, and so lowers a PSDS: between equally good classes by some b in
the set, and by b times the root of 2 in a draw. This gives the latter from the difference of the two."""


@dataclass(frozen=True)
class Estimate:
    """A figure, and its values on units drawn with replacement. It has none if they would say too little."""

    value: float
    basis: Basis
    samples: np.ndarray | None

    def interval(self) -> list[float] | None:
        """95 %. It allows for bias, and for a kind of unit that the set happens to lack."""
        if self.samples is None:
            return None
        units = _effective_units(self.basis)
        low, high = _percentiles(self.samples, units)
        bias = BIAS_FACTOR * (float(self.samples.mean()) - self.value)
        low, high = min(low, max(low - bias, 0.0)), max(high, min(high - bias, self.basis.top))
        unseen = 1 - TAIL ** (1 / units)
        rest = self.value * (1 - unseen)
        return [min(low, rest), max(high, self.value, rest + unseen * self.basis.top)]

    def gain_over(self, baseline: "Estimate") -> dict[str, Any]:
        """The difference on the same draws, with a two-sided p-value."""
        gain: dict[str, Any] = {"baseline": baseline.value, "difference": self.value - baseline.value}
        if self.samples is None or baseline.samples is None:
            return gain | {"interval": None, "p_value": None}
        differences, units = self.samples - baseline.samples, _effective_units(self.basis)
        low, high = _percentiles(differences, units)
        # Equally good systems have this chance that one wins in all the units where they differ.
        differing = ~np.isclose(self.basis.marks, baseline.basis.marks, rtol=1e-12, atol=1e-9)
        least = min(1.0, 2 * 0.5 ** int(differing.sum()))
        if least > 2 * TAIL:
            low, high = min(low, 0.0), max(high, 0.0)
        return gain | {"interval": [low, high], "p_value": max(least, _p_value(differences, units))}


def estimates(measure: Measure, resamples: int) -> dict[str, Estimate]:
    wanted = {name: basis for name, basis in measure.bases().items() if not shortage(basis)}
    units = max((len(basis.marks) for basis in wanted.values()), default=0)
    rows = []
    for weights in draws(units, resamples if wanted else 0):
        figures = measure.figures(weights)
        rows.append([figures[name].overall for name in wanted])
    samples = dict(zip(wanted, np.array(rows, float).T, strict=True))
    figures = measure.figures(None)
    return {
        name: Estimate(figures[name].overall or 0.0, basis, samples.get(name))
        for name, basis in measure.bases().items()
    }


def draws(units: int, resamples: int) -> Iterator[np.ndarray]:
    """How often each unit counts. That depends only on their number, so two systems' samples are paired."""
    random = np.random.default_rng(0)
    for _ in range(resamples):
        yield np.bincount(random.integers(units, size=units), minlength=units)


def shortage(basis: Basis) -> str | None:
    """Why a figure gets no interval and no p-value, if it gets none."""
    units, noun = len(basis.marks), basis.unit
    if units < FEWEST_UNITS:
        return f"the set has only {units} {noun}{'s' * (units != 1)}, and {FEWEST_UNITS} are needed"
    if basis.holders < FEWEST_HOLDERS:
        return f"true events lie in only {basis.holders} of the {noun}s, and {FEWEST_HOLDERS} are needed"
    rare = {label: count for label, count in basis.class_holders.items() if count < FEWEST_HOLDERS}
    if len(rare) > RARE_SHARE * len(basis.class_holders):
        named = ", ".join(f"{label} ({count})" for label, count in list(rare.items())[:10])
        more = f" and {len(rare) - 10} more" * (len(rare) > 10)
        return f"the mean is over classes that occur in fewer than {FEWEST_HOLDERS} {noun}s: {named}{more}"
    return None


def _effective_units(basis: Basis) -> float:
    """In a mean, the rare classes bring most of the variance (Welch and Satterthwaite's formula)."""
    if not basis.class_holders:
        return basis.holders
    counts = np.array(list(basis.class_holders.values()))
    freedom = (1 / counts).sum() ** 2 / (counts**-2.0 / np.maximum(counts - 1, 1)).sum()
    return min(basis.holders, float(freedom) + 1)


def _percentiles(samples: np.ndarray, units: float) -> list[float]:
    tail = ndtr(stdtrit(units - 1, TAIL) * math.sqrt(units / (units - 1)))
    return np.quantile(samples, [tail, 1 - tail]).tolist()


def _p_value(differences: np.ndarray, units: float) -> float:
    """From how often a resampled difference falls on the rarer side of 0."""
    rarer = min(np.count_nonzero(differences <= 1e-12), np.count_nonzero(differences >= -1e-12))
    tail = min(0.5, (rarer + 1) / (len(differences) + 1))
    return float(2 * stdtr(units - 1, ndtri(tail) * math.sqrt((units - 1) / units)))
