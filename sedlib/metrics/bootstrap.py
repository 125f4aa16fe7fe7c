"""How far the figures depend on the choice of clips: the percentile bootstrap."""

from collections.abc import Sequence

import numpy as np

from sedlib.metrics.measures import Measure

RESAMPLES = 1000
PERCENTILES = 2.5, 97.5


def resample(measures: Sequence[Measure], clips: int, resamples: int = RESAMPLES) -> dict[str, np.ndarray]:
    """Each figure on sets of clips drawn with replacement. The draws depend only on the number of clips."""
    random = np.random.default_rng(0)
    rows = []
    for _ in range(resamples):
        weights = np.bincount(random.integers(clips, size=clips), minlength=clips).astype(np.float64)
        rows.append({name: one.overall for measure in measures for name, one in measure(weights).items()})
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def interval(samples: np.ndarray) -> list[float]:
    """The 95 % confidence interval."""
    return np.percentile(samples, PERCENTILES).tolist()
