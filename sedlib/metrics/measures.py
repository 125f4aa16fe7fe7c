"""A system's output, matched with the truth once, so that any weighting of the clips is quick to score."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.metrics.changes import count_events
from sedlib.metrics.collar import Collar
from sedlib.metrics.curves import Counts, Curve, ratio
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.psds import FIFTY_THRESHOLDS, PsdRoc, Scenario
from sedlib.metrics.segments import count_segments
from sedlib.metrics.tagging import count_tags, tag_matrix
from sedlib.metrics.timeline import Timeline, aligned


class Figure(NamedTuple):
    overall: float
    per_class: Mapping[str, float] = {}
    """Without the classes for which it is undefined."""


Measure = Callable[[np.ndarray | None], dict[str, Figure]]
"""From how often each clip counts (None: once each) to named figures."""


@dataclass(frozen=True)
class Rules:
    """How the F-scores match detections with the truth."""

    collar: Collar = Collar()  # noqa: RUF009 (frozen)
    intersection: Intersection = Intersection()  # noqa: RUF009
    segment_seconds: float = 1.0


def psds_measure(name: str, scenario: Scenario, scores: Scores, truth: Timeline) -> Measure:
    """The exact PSDS as `name`, and that at 50 thresholds as `name_50`."""
    changes = list(scenario.changes(aligned(scores, truth), truth))

    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        curves = [scenario.curve(one, truth, label, weights) for label, one in enumerate(changes)]
        return {
            name: _areas(scenario.roc(curves, truth.classes)),
            f"{name}_50": _areas(scenario.roc((one.at(FIFTY_THRESHOLDS) for one in curves), truth.classes)),
        }

    return measure


def operating_points_measure(
    name: str, scenario: Scenario, points: Sequence[Timeline], truth: Timeline
) -> Measure:
    """The PSDS of separate sets of detections, which need not be nested."""
    changes = [
        [scenario.rule.changes(point.as_track(label), truth, label) for point in points]
        for label in range(len(truth.classes))
    ]

    def class_curve(label: int, weights: np.ndarray | None) -> Curve:
        curves = [scenario.curve(one, truth, label, weights) for one in changes[label]]
        hits, false = np.array([(0, 0)] + [(curve.hits[-1], curve.false[-1]) for curve in curves]).T
        return Curve(np.full(len(hits), np.nan), hits, false, curves[0].true)

    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        curves = (class_curve(label, weights) for label in range(len(changes)))
        return {name: _areas(scenario.roc(curves, truth.classes))}

    return measure


def event_measures(detected: Timeline, truth: Timeline, rules: Rules) -> list[Measure]:
    by_overlap = count_events(rules.intersection, detected, truth)

    def false_alarms(weights: np.ndarray | None) -> dict[str, Figure]:
        seconds = truth.durations.sum() if weights is None else truth.durations @ weights
        rates = ratio(3600 * by_overlap.total(weights).false, seconds)
        per_class = dict(zip(truth.classes, rates.tolist(), strict=True))
        return {"false_alarms_per_hour": Figure(float(rates.sum()), per_class)}

    return [
        f1_measure("collar", count_events(rules.collar, detected, truth), truth.classes),
        f1_measure("intersection", by_overlap, truth.classes),
        f1_measure("segment", count_segments(detected, truth, rules.segment_seconds), truth.classes),
        false_alarms,
    ]


def tag_measure(tags: Mapping[str, frozenset[str]], truth: Labels, classes: Sequence[str]) -> Measure:
    true_tags = {name: clip.tags for name, clip in truth.items()}
    detected, true = (tag_matrix(one, classes, list(truth)) for one in (tags, true_tags))
    return f1_measure("tag", count_tags(detected, true), classes)


def f1_measure(name: str, counts: Counts, classes: Sequence[str]) -> Measure:
    """Macro averages over the classes that occur in the truth, from (classes, clips) counts."""

    def measure(weights: np.ndarray | None) -> dict[str, Figure]:
        total = counts.total(weights)
        figures = {
            f"{name}_{figure}": macro(getattr(total, figure), total.true > 0, classes)
            for figure in ("f1", "precision", "recall", "error_rate")
        }
        return figures | {f"{name}_f1_micro": Figure(float(total.total().f1))}

    return measure


def macro(values: np.ndarray, defined: np.ndarray, classes: Sequence[str]) -> Figure:
    per_class = {classes[label]: float(values[label]) for label in np.flatnonzero(defined)}
    return Figure(sum(per_class.values()) / max(len(per_class), 1), per_class)


def _areas(roc: PsdRoc) -> Figure:
    return Figure(roc.psds, {label: one.area for label, one in roc.per_class.items()})
