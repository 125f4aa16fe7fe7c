"""The polyphonic sound detection score (Bilen et al., ICASSP 2020; exact: Ebbers et al., ICASSP 2022)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.errors import InputError
from sedlib.metrics.changes import CROSS, FALSE, Changes
from sedlib.metrics.curves import Curve, ratio
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.timeline import Timeline, Track, aligned, class_names, true_timeline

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

    def changes(self, scores: Scores, truth: Timeline) -> Iterator[Changes]:
        """Class by class, for scores that are aligned with the truth."""
        for label, values in enumerate(scores.values):
            yield self.rule.changes(Track.of(scores, values), truth, label)

    def curve(
        self, changes: Changes, truth: Timeline, label: int, weights: np.ndarray | None = None
    ) -> Curve:
        """Hits against the effective false positive rate. `weights` says how often each clip counts."""
        spans, classes = truth.spans, len(truth.classes)
        repeats = np.ones(len(truth.names)) if weights is None else weights
        hours = (
            np.bincount(spans.labels, (spans.offsets - spans.onsets) * repeats[spans.clips], classes) / 3600
        )
        hours[label] = 0
        costs = np.zeros(CROSS + classes)
        costs[FALSE] = 3600 / (truth.durations * repeats).sum()
        costs[CROSS:] = ratio(self.alpha_ct, hours * np.count_nonzero(hours))
        return changes.curve(repeats[spans.clips[spans.labels == label]].sum(), costs, weights)

    def class_roc(self, curve: Curve) -> Roc:
        """The best true positive ratio at or under each rate."""
        within = np.flatnonzero(curve.false < self.max_efpr)
        order = within[np.argsort(curve.false[within])]
        best = np.maximum.accumulate(curve.hits[order])
        rises = np.diff(best, prepend=0) > 0
        efpr = np.r_[0, np.maximum(curve.false[order[rises]], 0), self.max_efpr]
        return Roc(efpr, ratio(np.r_[0, best[rises], best[-1]], curve.true))

    def roc(self, curves: Iterable[Curve], classes: Sequence[str]) -> PsdRoc:
        """Join the curves of the classes. Those without true events have no ratio, and are left out."""
        rocs = {name: self.class_roc(one) for name, one in zip(classes, curves, strict=True) if one.true}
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
    durations: dict[str, float] | None = None,
    scenario: Scenario = PSDS1,
    *,
    thresholds: Sequence[float] | np.ndarray | None = None,
    classes: Sequence[str] | None = None,
) -> PsdRoc:
    """The PSD-ROC over the truth's clips: exact, or at `thresholds`. Durations default to the scores'."""
    timeline = true_timeline(
        truth, durations or scores.durations, classes or class_names(truth, scores.classes)
    )
    changes = scenario.changes(aligned(scores, timeline), timeline)
    curves = (scenario.curve(one, timeline, label) for label, one in enumerate(changes))
    if thresholds is not None:
        curves = (curve.at(np.sort(thresholds)[::-1]) for curve in curves)
    return scenario.roc(curves, timeline.classes)
