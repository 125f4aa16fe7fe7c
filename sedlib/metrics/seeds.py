"""A score over several seeds, and whether it differs from another's by more than chance."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import stats

FEWEST_SEEDS = 3
"""For a test. Two differences say next to nothing about their own spread."""
ROUNDING = 1e-9


@dataclass(frozen=True)
class OverSeeds:
    values: Sequence[float]
    """One for each seed."""
    reference: Sequence[float] | None = None
    """Another system's, for the same seeds."""

    @property
    def mean(self) -> float:
        return statistics.fmean(self.values)

    @property
    def deviation(self) -> float | None:
        """The sample standard deviation."""
        return statistics.stdev(self.values) if len(self.values) > 1 else None

    @property
    def difference(self) -> float | None:
        return None if self.reference is None else self.mean - statistics.fmean(self.reference)

    @property
    def p_value(self) -> float | None:
        """Of a two-sided paired t-test. There is none from too few seeds, or from equal differences."""
        if self.reference is None or len(self.values) < FEWEST_SEEDS:
            return None
        differences = [value - other for value, other in zip(self.values, self.reference, strict=True)]
        if statistics.stdev(differences) < ROUNDING:
            return None
        return float(stats.ttest_rel(self.values, self.reference).pvalue)
