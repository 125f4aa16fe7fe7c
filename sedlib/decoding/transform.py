"""The score transform, which spreads the scores of truly active frames evenly between 0 and 1.

It makes good use of 50 fixed thresholds. It keeps the order of scores, so exact PSDS stays the same.
"""

from collections.abc import Sequence

import numpy as np

KNOTS = 49
TINY = 1e-46  # under the smallest float32


def fit_knots(active_scores: np.ndarray) -> tuple[float, ...]:
    """Quantiles of the scores, to the precision of float32."""
    inside = active_scores[(active_scores > 0) & (active_scores < 1)].astype(np.float32)
    if not len(inside):
        return ()
    quantiles = np.quantile(inside, np.arange(1, KNOTS + 1) / (KNOTS + 1), method="nearest")
    return tuple(float(str(knot)) for knot in np.unique(quantiles))


def transform(values: np.ndarray, knots: Sequence[float]) -> np.ndarray:
    """Interpolates on a log scale in float64, which keeps any two float32 probabilities apart.

    A score of -inf stays.
    """
    if not knots:
        return values
    scale = np.log(np.array([0, *knots, 1]) + TINY)
    logs = np.log(np.maximum(values, 0, dtype=np.float64) + TINY)
    return np.where(values == -np.inf, -np.inf, np.interp(logs, scale, np.linspace(0, 1, len(scale))))
