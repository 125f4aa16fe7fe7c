"""A system's output, matched with the truth once, so that any weighting of the clips is quick to score."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sedlib.metrics.changes import Changes
from sedlib.metrics.curves import Counts
from sedlib.metrics.points import Points
from sedlib.metrics.psds import Scenario
from sedlib.metrics.timeline import Timeline


class Figure(NamedTuple):
    overall: float | None
    per_class: Mapping[str, float] | None = None
    """Without the classes for which it is undefined."""


Measure = Callable[[np.ndarray | None], dict[str, Figure]]
"""From how often each clip counts (None: once each) to named figures."""


def psds_measure(
    name: str, scenario: Scenario, matches: Sequence[Changes | Points], truth: Timeline
) -> Measure:
    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        roc = scenario.roc(matches, truth, weights)
        return {name: Figure(roc.psds, {label: one.area for label, one in roc.per_class.items()})}

    return measure


def f1_measure(key: str, counts: Counts, classes: Sequence[str]) -> Measure:
    """From (classes, clips) counts. `key` has a {} for the name of each figure.

    Averages are over the classes that occur in the truth, but for the micro F1, which pools all counts.
    """

    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        total = counts.total(weights)
        figures = {}
        for name in "f1", "precision", "recall", "error_rate":
            values = getattr(total, name)
            per_class = {classes[label]: float(values[label]) for label in np.flatnonzero(total.true)}
            figures[key.format(name)] = Figure(sum(per_class.values()) / max(len(per_class), 1), per_class)
        return figures | {key.format("f1_micro"): Figure(float(total.total().f1))}

    return measure


def false_alarm_measure(counts: Counts, truth: Timeline) -> Measure:
    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        rates = counts.total(weights).false / truth.hours(weights)
        per_class = dict(zip(truth.classes, rates.tolist(), strict=True))
        return {"false_alarms_per_hour": Figure(float(rates.sum()), per_class)}

    return measure


def setting(name: str, values: np.ndarray, classes: Sequence[str]) -> Measure:
    """A value per class that no clip changes."""
    return lambda _: {name: Figure(None, dict(zip(classes, values.tolist(), strict=True)))}
