"""A system's output, matched with the truth once, so that any weighting of the units is quick to score."""

from collections.abc import Callable, Iterable, Mapping, Sequence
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


class Basis(NamedTuple):
    """The units, clips or blocks, on which a figure rests."""

    unit: str
    marks: np.ndarray
    """For each unit, a number that is the same for two systems if their counts there are."""
    holders: int
    """How many units hold what the figure is about."""
    class_holders: Mapping[str, int] = {}
    """The same by class, for a mean over classes."""
    top: float = 1.0
    """The figure if every unit has a hit, or a false alarm."""

    @classmethod
    def of(cls, unit: str, marks: np.ndarray, true: np.ndarray, classes: Sequence[str]) -> "Basis":
        """For a mean over the classes, from the (classes, units) true items."""
        counts = zip(classes, np.count_nonzero(true, axis=1).tolist(), strict=True)
        return cls(unit, marks, int(true.any(axis=0).sum()), {label: one for label, one in counts if one})


class Measure(NamedTuple):
    figures: Callable[[np.ndarray | None], dict[str, Figure]]
    """From how often each unit counts (None: once each) to named figures."""
    bases: Callable[[], dict[str, Basis]] = dict


def psds_measure(
    name: str, scenario: Scenario, matches: Iterable[Changes | Points], truth: Timeline
) -> Measure:
    """`matches` are gone through once for each call."""

    def figures(weights: np.ndarray | None) -> dict[str, Figure]:
        roc = scenario.roc(matches, truth, weights)
        return {name: Figure(roc.psds, {label: one.area for label, one in roc.per_class.items()})}

    def bases() -> dict[str, Basis]:
        marks = _marks(np.array([match.marks(truth.blocks.total) for match in matches]))
        true = np.zeros((len(truth.classes), truth.blocks.total), bool)
        true[truth.spans.labels, truth.span_blocks] = True
        return {name: Basis.of(truth.unit, marks, true, truth.classes)}

    return Measure(figures, bases)


def f1_measure(key: str, counts: Counts, classes: Sequence[str], unit: str) -> Measure:
    """From (classes, units) counts. `key` has a {} for the name of each figure.

    Averages are over the classes that occur in the truth, but for the micro F1, which pools all counts.
    """

    def figures(weights: np.ndarray | None) -> dict[str, Figure]:
        total = counts.total(weights)
        found = {}
        for name in "f1", "precision", "recall", "error_rate":
            values = getattr(total, name)
            per_class = {classes[label]: float(values[label]) for label in np.flatnonzero(total.true)}
            found[key.format(name)] = Figure(sum(per_class.values()) / max(len(per_class), 1), per_class)
        return found | {key.format("f1_micro"): Figure(float(total.total().f1))}

    def bases() -> dict[str, Basis]:
        mean = Basis.of(unit, _marks(np.vstack([counts.hits, counts.false])), counts.true, classes)
        found = dict.fromkeys(["f1", "precision", "recall", "error_rate"], mean)
        found |= {
            "recall": mean._replace(marks=_marks(counts.hits)),
            "f1_micro": mean._replace(class_holders={}),
        }
        return {key.format(name): basis for name, basis in found.items()}

    return Measure(figures, bases)


def false_alarm_measure(counts: Counts, truth: Timeline) -> Measure:
    name, units = "false_alarms_per_hour", truth.blocks.total

    def figures(weights: np.ndarray | None) -> dict[str, Figure]:
        rates = counts.total(weights).false / truth.hours(weights)
        return {name: Figure(float(rates.sum()), dict(zip(truth.classes, rates.tolist(), strict=True)))}

    basis = Basis(truth.unit, counts.false.sum(axis=0), units, top=units / truth.hours())
    return Measure(figures, lambda: {name: basis})


def setting(name: str, values: np.ndarray, classes: Sequence[str]) -> Measure:
    """A value per class that no clip changes."""
    return Measure(lambda _: {name: Figure(None, dict(zip(classes, values.tolist(), strict=True)))})


def _marks(rows: np.ndarray) -> np.ndarray:
    """One number for each column, by factors that do not cancel."""
    return np.random.default_rng(0).uniform(1, 2, len(rows)) @ rows
