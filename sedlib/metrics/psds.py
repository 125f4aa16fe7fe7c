"""The polyphonic sound detection score (Bilen et al., ICASSP 2020; exact: Ebbers et al., ICASSP 2022)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.errors import InputError
from sedlib.metrics.changes import CROSS, FALSE, Changes
from sedlib.metrics.curves import ratio
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.points import Points
from sedlib.metrics.timeline import Timeline, Track, class_names, tracks, true_timeline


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

    def match(
        self, found: Iterable[Track], truth: Timeline, thresholds: Sequence[float] | np.ndarray | None = None
    ) -> Iterator[Changes | Points]:
        """Class by class: at every threshold, or at `thresholds`."""
        for label, track in enumerate(found):
            if thresholds is None:
                yield self.rule.changes(track, truth, label)
            else:
                yield Points.of(self.rule, ((track, threshold) for threshold in thresholds), truth, label)

    def match_points(self, points: Sequence[Timeline], truth: Timeline) -> Iterator[Points]:
        """Class by class, for separate sets of detections, which need not be nested."""
        for label in range(len(truth.classes)):
            yield Points.of(self.rule, ((point.as_track(label), 0) for point in points), truth, label)

    def class_roc(
        self, match: Changes | Points, truth: Timeline, label: int, weights: np.ndarray | None = None
    ) -> Roc:
        """The best true positive ratio at or under each rate. `weights` says how often each clip counts."""
        counts, hours = truth.class_totals(weights)
        hours[label] = 0
        costs = np.zeros(CROSS + len(hours))
        costs[FALSE] = 1 / truth.hours(weights)
        costs[CROSS:] = ratio(self.alpha_ct, hours * np.count_nonzero(hours))
        curve = match.curve(counts[label], costs, weights, max_false=self.max_efpr / costs[FALSE])
        within = np.flatnonzero(curve.false < self.max_efpr)
        order = within[np.argsort(curve.false[within])]
        best = np.maximum.accumulate(curve.hits[order])
        rises = np.flatnonzero(best[1:] > best[:-1]) + 1
        efpr = np.concatenate([[0], np.maximum(curve.false[order[rises]], 0), [self.max_efpr]])
        return Roc(efpr, ratio(np.concatenate([best[:1], best[rises], best[-1:]]), curve.true))

    def roc(
        self, matches: Iterable[Changes | Points], truth: Timeline, weights: np.ndarray | None = None
    ) -> PsdRoc:
        """The mean of the classes' curves, less their spread. A class without true events is left out."""
        counts, _ = truth.class_totals(weights)
        rocs = {
            truth.classes[label]: self.class_roc(match, truth, label, weights)
            for label, match in enumerate(matches)
            if counts[label]
        }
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
    return scenario.roc(scenario.match(tracks(scores, timeline), timeline, thresholds), timeline)
