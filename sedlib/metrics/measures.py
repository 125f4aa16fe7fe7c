"""A system's output, matched with the truth once, so that any weighting of the clips is quick to score."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sedlib.metrics.changes import FALSE, HIT, Rule
from sedlib.metrics.curves import Counts, Curve
from sedlib.metrics.psds import FIFTY_THRESHOLDS, PsdRoc, Scenario
from sedlib.metrics.timeline import Timeline, Track


class Figure(NamedTuple):
    overall: float | None
    per_class: Mapping[str, float] | None = None
    """Without the classes for which it is undefined."""


Measure = Callable[[np.ndarray | None], dict[str, Figure]]
"""From how often each clip counts (None: once each) to named figures."""


def psds_measure(name: str, scenario: Scenario, tracks: Iterable[Track], truth: Timeline) -> Measure:
    """The exact PSDS as `name`, and that at 50 thresholds as `name_50`."""
    changes = [scenario.rule.changes(track, truth, label) for label, track in enumerate(tracks)]

    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        exact, fifty = {}, {}
        for label, class_name in enumerate(truth.classes):
            curve = scenario.curve(changes[label], truth, label, weights)
            if curve.true:
                exact[class_name] = scenario.class_roc(curve)
                fifty[class_name] = scenario.class_roc(curve.at(FIFTY_THRESHOLDS))
        return {name: _areas(scenario.joined(exact)), f"{name}_50": _areas(scenario.joined(fifty))}

    return measure


def operating_points_measure(
    name: str, scenario: Scenario, points: Sequence[Timeline], truth: Timeline
) -> Measure:
    """The PSDS of separate sets of detections, which need not be nested."""
    changes = [
        [scenario.rule.changes(point.as_track(label), truth, label) for point in points]
        for label in range(len(truth.classes))
    ]

    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        rocs = {}
        for label, class_name in enumerate(truth.classes):
            true, costs = scenario.scales(truth, label, weights)
            curves = [one.curve(true, costs, weights) for one in changes[label]]
            hits, false = np.array([(0, 0)] + [(curve.hits[-1], curve.false[-1]) for curve in curves]).T
            if true:
                rocs[class_name] = scenario.class_roc(Curve(np.full(len(hits), np.nan), hits, false, true))
        return {name: _areas(scenario.joined(rocs))}

    return measure


class Tally(NamedTuple):
    counts: Counts  # (classes, clips)
    thresholds: np.ndarray  # (classes,)


def tally(rule: Rule, tracks: Iterable[Track], truth: Timeline, thresholds: np.ndarray | None) -> Tally:
    """Count at each class's threshold. Without thresholds, at those with the best F1."""
    clips, rows, used = len(truth.names), [], []
    for label, track in enumerate(tracks):
        changes, true = rule.changes(track, truth, label), rule.true_items(truth, label)
        threshold = changes.curve(len(true)).best_f1()[1] if thresholds is None else thresholds[label]
        hits, false = (changes.per_clip(counter, threshold, clips) for counter in (HIT, FALSE))
        rows.append((hits, false, np.bincount(true, minlength=clips)))
        used.append(threshold)
    return Tally(Counts(*np.stack(rows, axis=1)), np.array(used))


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


def _areas(roc: PsdRoc) -> Figure:
    return Figure(roc.psds, {label: one.area for label, one in roc.per_class.items()})
