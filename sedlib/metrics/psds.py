"""The polyphonic sound detection score (Bilen et al., ICASSP 2020; exact: Ebbers et al., ICASSP 2022)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.errors import InputError
from sedlib.metrics.changes import CROSS, FALSE, Changes
from sedlib.metrics.curves import Curve, ratio
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.timeline import Timeline, class_names, tracks, true_timeline

FIFTY_THRESHOLDS = np.round(np.arange(99, 0, -2) / 100, 2)
"""0.99 to 0.01, as in the DCASE challenges of 2021 and 2022."""


class Roc(NamedTuple):
    """A staircase: `tpr[i]` holds from `efpr[i]` to the next point. The last point closes the curve."""

    efpr: np.ndarray  # effective false positives per hour
    tpr: np.ndarray

    @property
    def area(self) -> float:
        """As a share of the whole square."""
        return float((np.diff(self.efpr) * self.tpr[:-1]).sum() / self.efpr[-1])


class PsdRoc(NamedTuple):
    """The overall curve, whose area is the PSDS, and that of each class with true events."""

    overall: Roc
    per_class: dict[str, Roc]

    @property
    def psds(self) -> float:
        return self.overall.area


@dataclass(frozen=True)
class Scenario:
    """The parameters of a PSDS."""

    rule: Intersection
    alpha_ct: float = 0.0
    """The weight of cross-triggers."""
    alpha_st: float = 1.0
    """The weight of the spread between classes."""
    max_efpr: float = 100.0
    """Effective false positives per hour, up to which the area is taken."""

    def __post_init__(self) -> None:
        if not (0 <= self.alpha_ct <= 1 and 0 <= self.alpha_st < np.inf and 0 < self.max_efpr < np.inf):
            raise InputError("PSDS needs alpha_ct from 0 to 1, alpha_st of 0 or more and a positive max_efpr")
        if self.alpha_ct and self.rule.cttc is None:
            raise InputError("PSDS with alpha_ct above 0 needs a cttc")

    def scales(
        self, truth: Timeline, label: int, weights: np.ndarray | None = None
    ) -> tuple[float, np.ndarray]:
        """A class's number of true events, and what each of its counters adds to the effective rate.

        `weights` says how often each clip counts.
        """
        spans, classes = truth.spans, len(truth.classes)
        repeats = np.ones(len(spans.clips)) if weights is None else weights[spans.clips]
        hours = np.bincount(spans.labels, (spans.offsets - spans.onsets) * repeats, classes) / 3600
        hours[label] = 0
        costs = np.zeros(CROSS + classes)
        costs[FALSE] = 1 / truth.hours(weights)
        costs[CROSS:] = ratio(self.alpha_ct, hours * np.count_nonzero(hours))
        return float(repeats[spans.labels == label].sum()), costs

    def curve(
        self, changes: Changes, truth: Timeline, label: int, weights: np.ndarray | None = None
    ) -> Curve:
        """Hits against the effective false positive rate."""
        return changes.curve(*self.scales(truth, label, weights), weights)

    def class_roc(self, curve: Curve) -> Roc:
        """The best true positive ratio at or under each rate."""
        within = np.flatnonzero(curve.false < self.max_efpr)
        order = within[np.argsort(curve.false[within])]
        best = np.maximum.accumulate(curve.hits[order])
        rises = np.diff(best, prepend=0) > 0
        efpr = np.r_[0, np.maximum(curve.false[order[rises]], 0), self.max_efpr]
        return Roc(efpr, ratio(np.r_[0, best[rises], best[-1]], curve.true))

    def joined(self, rocs: dict[str, Roc]) -> PsdRoc:
        """The mean of the classes' curves, less their spread."""
        if not rocs:
            return PsdRoc(Roc(np.array([0, self.max_efpr]), np.zeros(2)), {})
        efpr = np.unique(np.concatenate([roc.efpr for roc in rocs.values()]))
        tpr = np.array([roc.tpr[np.searchsorted(roc.efpr, efpr, side="right") - 1] for roc in rocs.values()])
        return PsdRoc(Roc(efpr, np.maximum(tpr.mean(0) - self.alpha_st * tpr.std(0), 0)), rocs)


PSDS1 = Scenario(Intersection(dtc=0.7, gtc=0.7))
PSDS2 = Scenario(Intersection(dtc=0.1, gtc=0.1, cttc=0.3), alpha_ct=0.5)
SCENARIOS = {"psds1": PSDS1, "psds2": PSDS2}


def psd_roc(
    scores: Scores,
    truth: Labels,
    durations: Mapping[str, float] | None = None,
    scenario: Scenario = PSDS1,
    *,
    thresholds: Sequence[float] | np.ndarray | None = None,
    classes: Sequence[str] | None = None,
) -> PsdRoc:
    """The PSD-ROC over the truth's clips: exact, or at `thresholds`. Durations default to the scores'."""
    timeline = true_timeline(
        truth, durations or scores.durations, classes or class_names(truth, scores.classes)
    )
    rocs = {}
    for label, track in enumerate(tracks(scores, timeline)):
        if timeline.counts[label]:
            curve = scenario.curve(scenario.rule.changes(track, timeline, label), timeline, label)
            points = curve if thresholds is None else curve.at(np.sort(thresholds)[::-1])
            rocs[timeline.classes[label]] = scenario.class_roc(points)
    return scenario.joined(rocs)
