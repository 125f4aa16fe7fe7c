"""The polyphonic sound detection score (Bilen et al., ICASSP 2020; exact: Ebbers et al., ICASSP 2022)."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.metrics.changes import CROSS, FALSE, Changes
from sedlib.metrics.curves import ratio
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.points import Points
from sedlib.metrics.timeline import Timeline, Track, class_names, tracks, true_timeline
from sedlib.metrics.unknown import only_recall
from sedlib.util.errors import InputError


class Roc(NamedTuple):
    """A staircase: `tpr[i]` holds from `efpr[i]` to the next point. The last point closes the curve."""

    efpr: np.ndarray  # effective false positives per hour
    tpr: np.ndarray

    @property
    def area(self) -> float:
        """As a share of the whole square."""
        return float((self.efpr[1:] - self.efpr[:-1]) @ self.tpr[:-1] / self.efpr[-1])


class PsdRoc(NamedTuple):
    """The overall curve, whose area is the PSDS, and that of each class with true events and known negatives.

    If the classes with true events all lack negatives, the PSDS is NaN.
    """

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

    def class_roc(self, match: Changes | Points, truth: Timeline, label: int) -> Roc:
        """The best true positive ratio at or under each rate."""
        (costs,) = self._costs(truth, truth.class_totals()[1], None, [label])
        return self._class_roc(match, truth.counts[label], costs, None)

    def roc(
        self, matches: Iterable[Changes | Points], truth: Timeline, weights: np.ndarray | None = None
    ) -> PsdRoc:
        """The mean of the classes' curves, less their spread.

        A class without true events or negatives is left out. `weights` says how often each block counts.
        """
        counts, hours = truth.class_totals(weights)
        costs = self._costs(truth, hours, weights, range(len(hours)))
        rocs = {
            truth.classes[label]: self._class_roc(match, counts[label], costs[label], weights)
            for label, match in enumerate(matches)
            if counts[label] and truth.has_negatives[label]
        }
        if not rocs:
            tpr = np.full(2, np.nan if only_recall(truth.counts, truth.has_negatives) else 0.0)
            return PsdRoc(Roc(np.array([0, self.max_efpr]), tpr), {})
        efpr, tpr = map(np.concatenate, zip(*rocs.values(), strict=True))
        owners = np.repeat(np.arange(len(rocs)), [len(roc.efpr) for roc in rocs.values()])
        order = np.argsort(efpr, kind="stable")
        return PsdRoc(Roc(*_overall(efpr[order], tpr[order], owners[order], float(self.alpha_st))), rocs)

    def _costs(
        self, truth: Timeline, event_hours: np.ndarray, weights: np.ndarray | None, labels: Sequence[int]
    ) -> np.ndarray:
        """(labels, counters): what one count adds to a class's effective false positive rate."""
        costs = np.zeros((len(labels), CROSS + len(event_hours)))
        costs[:, FALSE] = ratio(1, truth.known_hours(weights)[labels])
        if self.alpha_ct:
            others = truth.known_event_hours(event_hours, weights)
            np.fill_diagonal(others, 0)
            others = others[labels]
            costs[:, CROSS:] = ratio(self.alpha_ct, (others > 0).sum(axis=1, keepdims=True) * others)
        return costs

    def _class_roc(
        self, match: Changes | Points, true: float, costs: np.ndarray, weights: np.ndarray | None
    ) -> Roc:
        limit = float(self.max_efpr)
        false, hits = match.under(limit, costs, weights)
        return Roc(*_staircase(false, hits, false.argsort(), float(true), limit))


@njit(cache=True)
def _staircase(
    false: np.ndarray, hits: np.ndarray, order: np.ndarray, true: float, limit: float
) -> tuple[np.ndarray, np.ndarray]:
    efpr, best = np.zeros(len(order) + 1), np.empty(len(order) + 1)
    last, best[0] = 0, hits[order[0]]
    for point in order:
        if hits[point] > best[last]:
            last += 1
            efpr[last], best[last] = max(false[point], 0), hits[point]
    efpr[last + 1], best[last + 1] = limit, best[last]
    return efpr[: last + 2].copy(), best[: last + 2] / (true or np.inf)


@njit(cache=True, fastmath={"reassoc"})
def _overall(
    efpr: np.ndarray, tpr: np.ndarray, owners: np.ndarray, alpha_st: float
) -> tuple[np.ndarray, np.ndarray]:
    """From the steps of all classes, in order."""
    now, points, size = np.zeros(owners.max() + 1), np.empty((2, len(efpr))), 0
    for step in range(len(efpr)):
        now[owners[step]] = tpr[step]
        if step + 1 == len(efpr) or efpr[step + 1] > efpr[step]:
            total = squares = 0.0
            for label in range(len(now)):
                total += now[label]
            mean = total / len(now)
            for label in range(len(now)):
                squares += (now[label] - mean) ** 2
            points[0, size], points[1, size] = (
                efpr[step],
                max(mean - alpha_st * np.sqrt(squares / len(now)), 0),
            )
            size += 1
    return points[0, :size], points[1, :size]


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
