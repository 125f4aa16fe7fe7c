"""F1 of yes-or-no decisions, on clips or frames."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sedlib.metrics.changes import Changes
from sedlib.metrics.curves import Counts, Curve
from sedlib.metrics.timeline import Timeline, Track


class Tagging:
    """Matching whole clips, each by its highest score. The truth must not be cut into blocks."""

    def changes(self, track: Track, truth: Timeline, label: int) -> Changes:
        highest = np.maximum.reduceat(truth.counted(track, label).values, track.starts[:-1])
        highest[truth.unknown_tags[label]] = -np.inf
        return Changes.of_items(highest, np.arange(len(highest)), truth.tags[label])

    def true_items(self, truth: Timeline, label: int) -> np.ndarray:
        return np.flatnonzero(truth.tags[label])


class Best(NamedTuple):
    """Per class, the highest F1 and its threshold. A class that is never true has 0 and 0.5."""

    f1: np.ndarray
    thresholds: np.ndarray


def best_tag_f1(scores: np.ndarray, truth: np.ndarray, floor: float = -np.inf) -> Best:
    """`scores` and the boolean `truth` are (classes, items). No threshold is under `floor`."""
    best = [tag_curve(*row).best_f1(floor) for row in zip(scores, truth.astype(bool), strict=True)]
    return Best(*np.array(best).T)


def tag_curve(scores: np.ndarray, truth: np.ndarray) -> Curve:
    """One class's counts at the thresholds that can be best: each true item's score, and the next lower."""
    ranked, true = np.sort(scores), np.sort(scores[truth])
    next_lower = ranked[np.maximum(np.searchsorted(ranked, true) - 1, 0)]
    levels = np.union1d(true, next_lower)
    levels = levels[levels > -np.inf]
    hits, active = (np.r_[0, len(part) - np.searchsorted(part, levels)[::-1]] for part in (true, ranked))
    return Curve(np.r_[np.inf, levels[::-1].astype(np.float64)], hits, active - hits, len(true))


def tag_matrix(
    tags: Mapping[str, frozenset[str]], classes: Sequence[str], names: Sequence[str]
) -> np.ndarray:
    """(classes, clips) presence. A clip that `tags` does not list has none."""
    rows = [[label in tags.get(name, ()) for name in names] for label in classes]
    return np.array(rows, bool).reshape(len(classes), len(names))


def count_tags(detected: np.ndarray, truth: Timeline) -> Counts:
    """From (classes, clips) presence."""
    true, negative = truth.tags, ~(truth.tags | truth.unknown_tags)
    return Counts((detected & true).astype(int), (detected & negative).astype(int), true.astype(int))
