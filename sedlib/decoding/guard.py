"""Choosing settings without overfitting a small validation set.

Each class is judged partly by how a setting serves all classes, and F1 by a threshold's neighbourhood.
"""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from sedlib.metrics.changes import FALSE, HIT, Changes
from sedlib.metrics.curves import Counts

SHARED_EVENTS = 10
"""The mean over the classes counts as much as this many of a class's own events."""
STEP, BLUR = 0.1, 0.25  # in logits
THRESHOLDS = np.round(1 / (1 + np.exp(-STEP * np.arange(-100, 101))), 7)


def f1_at_thresholds(changes: Changes, true: int) -> np.ndarray:
    exceeded = np.searchsorted(THRESHOLDS, changes.levels)
    amounts = (changes.amounts * (changes.counters == counter) for counter in (HIT, FALSE))
    hits, false = (np.bincount(exceeded, one, len(THRESHOLDS) + 1)[:0:-1].cumsum()[::-1] for one in amounts)
    return Counts(hits, false, np.asarray(true)).f1


def shrunk(values: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """(classes, settings, thresholds), blurred over thresholds and drawn towards the mean of the classes.

    `counts` are the classes' true events.
    """
    values = gaussian_filter1d(values, BLUR / STEP, mode="constant") if values.shape[-1] > 1 else values
    shared = values[counts > 0].sum(0) / max(np.count_nonzero(counts), 1)
    own = (counts / (counts + SHARED_EVENTS))[:, None, None]
    return own * values + (1 - own) * shared


def winner(values: np.ndarray) -> tuple[int, int]:
    """The best of (settings, thresholds). Of equals, the first setting and the most central threshold."""
    settings, columns = np.nonzero(values >= values.max() - 1e-12)
    columns = columns[settings == settings[0]]
    return int(settings[0]), int(columns[np.argmin(np.abs(columns - values.shape[1] // 2))])
