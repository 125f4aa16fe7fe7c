"""A system's output, matched with the truth once, so that any weighting of the units is quick to score."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sedlib.metrics.changes import Changes
from sedlib.metrics.curves import Counts, ratio
from sedlib.metrics.points import Points
from sedlib.metrics.psds import Scenario
from sedlib.metrics.timeline import Timeline
from sedlib.metrics.unknown import only_recall

NEED_NEGATIVES = "f1", "precision", "error_rate", "f1_micro"


class Figure(NamedTuple):
    overall: float | None
    """None without known negatives."""
    per_class: Mapping[str, float] | None = None
    """Without the classes for which it is undefined."""
    is_setting: bool = False
    """Then it has only values by class."""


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
    if only_recall(truth.counts, truth.has_negatives):
        return Measure(lambda _: {name: Figure(None, {})})

    def figures(weights: np.ndarray | None) -> dict[str, Figure]:
        roc = scenario.roc(matches, truth, weights)
        return {name: Figure(roc.psds, {label: one.area for label, one in roc.per_class.items()})}

    def bases() -> dict[str, Basis]:
        marks = _marks(np.array([match.marks(truth.blocks.total) for match in matches])[truth.has_negatives])
        true = np.zeros((len(truth.classes), truth.blocks.total), bool)
        true[truth.spans.labels, truth.span_blocks] = True
        true[~truth.has_negatives] = False
        return {name: Basis.of(truth.unit, marks, true, truth.classes)}

    return Measure(figures, bases)


def f1_measure(
    key: str,
    counts: Counts,
    classes: Sequence[str],
    unit: str,
    has_negatives: np.ndarray | None = None,
    also_recall: bool = True,
) -> Measure:
    """From (classes, units) counts. `key` has a {} for the name of each figure.

    Averages are over the classes that occur in the truth, but for the micro F1, which pools all counts.
    A class without negatives counts only for the recall, and that only with `also_recall`.
    """
    judged = np.ones(len(classes), bool) if has_negatives is None else has_negatives
    need_negatives = NEED_NEGATIVES if also_recall else (*NEED_NEGATIVES, "recall")
    undefined = need_negatives if only_recall(counts.total().true, judged) else ()

    def figures(weights: np.ndarray | None) -> dict[str, Figure]:
        total = counts.total(weights)
        with_negatives = Counts(*(part * judged for part in total))
        found = {}
        for name in "f1", "precision", "recall", "error_rate":
            own = with_negatives if name in need_negatives else total
            values = getattr(own, name)
            per_class = {classes[label]: float(values[label]) for label in np.flatnonzero(own.true)}
            found[name] = Figure(sum(per_class.values()) / max(len(per_class), 1), per_class)
        found["f1_micro"] = Figure(float(with_negatives.total().f1))
        found |= {name: found[name]._replace(overall=None) for name in undefined}
        return {key.format(name): figure for name, figure in found.items()}

    def bases() -> dict[str, Basis]:
        hits, false, true = (part * judged[:, None] for part in counts)
        mean = Basis.of(unit, _marks(np.vstack([hits, false])), true, classes)
        found = dict.fromkeys(["f1", "precision", "recall", "error_rate"], mean)
        found_hits, wanted = (counts.hits, counts.true) if also_recall else (hits, true)
        found |= {
            "recall": Basis.of(unit, _marks(found_hits), wanted, classes),
            "f1_micro": mean._replace(class_holders={}),
        }
        return {key.format(name): basis for name, basis in found.items() if name not in undefined}

    return Measure(figures, bases)


def false_alarm_measure(counts: Counts, truth: Timeline) -> Measure:
    """Each class's rate is per hour in which it is known."""
    name, units = "false_alarms_per_hour", truth.blocks.total
    judged = np.flatnonzero(truth.has_negatives & (truth.known_hours() > 0))
    if not len(judged):
        return Measure(lambda _: {name: Figure(None, {})})
    classes = [truth.classes[label] for label in judged]

    def figures(weights: np.ndarray | None) -> dict[str, Figure]:
        rates = ratio(counts.total(weights).false, truth.known_hours(weights))[judged]
        return {name: Figure(float(rates.sum()), dict(zip(classes, rates.tolist(), strict=True)))}

    hours = float(np.median(truth.known_hours()[judged]))
    basis = Basis(truth.unit, counts.false[judged].sum(axis=0), units, top=units / hours)
    return Measure(figures, lambda: {name: basis})


def setting(name: str, values: np.ndarray, classes: Sequence[str]) -> Measure:
    """A value per class that no clip changes."""
    figure = Figure(None, dict(zip(classes, values.tolist(), strict=True)), is_setting=True)
    return Measure(lambda _: {name: figure})


def _marks(rows: np.ndarray) -> np.ndarray:
    """One number for each column, by factors that do not cancel."""
    return np.random.default_rng(0).uniform(1, 2, len(rows)) @ rows
