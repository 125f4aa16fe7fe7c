"""How far the figures depend on the choice of clips: the percentile bootstrap."""

import numpy as np

from sedlib.metrics.measures import Measure

RESAMPLES = 1000


def resample(measure: Measure, clips: int, resamples: int) -> dict[str, np.ndarray]:
    """Each figure on sets of clips drawn with replacement.

    The draws depend only on the number of clips, so the samples of two systems are paired.
    """
    random = np.random.default_rng(0)
    rows, known = [], dict[bytes, dict[str, float]]()  # a few long clips allow only a few different draws
    for _ in range(resamples):
        weights = np.bincount(random.integers(clips, size=clips), minlength=clips)
        if (key := weights.astype(np.uint16).tobytes()) not in known:
            figures = measure(weights).items()
            known[key] = {name: one.overall for name, one in figures if one.overall is not None}
        rows.append(known[key])
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def interval(samples: np.ndarray) -> list[float]:
    """The 95 % confidence interval."""
    return np.percentile(samples, [2.5, 97.5]).tolist()


def p_value(differences: np.ndarray) -> float:
    """Two-sided: how often a resampled difference falls on the rarer side of 0."""
    rarer = min(np.count_nonzero(differences <= 0), np.count_nonzero(differences >= 0))
    return min(1.0, float(2 * (rarer + 1) / (len(differences) + 1)))
