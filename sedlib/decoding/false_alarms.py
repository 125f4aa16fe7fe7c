"""Thresholds for a budget of false alarms: detections that lie mostly outside true events of their class."""

import numpy as np

from sedlib.decoding.choices import DETECTION, OperatingPoint, Tuning
from sedlib.metrics.curves import midway, ratio
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.timeline import Timeline, Track
from sedlib.util.errors import InputError

MAX_POINTS = 16


def operating_points(track: Track, truth: Timeline, label: int) -> tuple[OperatingPoint, ...]:
    """Thresholds that each find more events than any with fewer false alarms. The first has none."""
    curve = Intersection().changes(track, truth, label).curve(truth.counts[label])
    usable = np.flatnonzero(curve.levels > 0)
    order = usable[np.lexsort((-curve.hits[usable], curve.false[usable]))]
    points = order[np.diff(np.maximum.accumulate(curve.hits[order]), prepend=-1) > 0]
    if len(points) > MAX_POINTS:  # keep more of those with few false alarms
        points = points[np.unique(np.geomspace(1, len(points), MAX_POINTS).round().astype(int)) - 1]
    thresholds = midway(curve.level_or_floor(points + 1, floor=0), np.minimum(curve.levels[points], 1))
    rates, recalls = ratio(curve.false[points], truth.known_hours()[label]), curve.counts.recall[points]
    return tuple(
        OperatingPoint(threshold=threshold, false_alarms_per_hour=rate, recall=recall)
        for threshold, rate, recall in zip(thresholds, rates, recalls, strict=True)
    )


def finest_budget(tuning: Tuning) -> float:
    """The lowest rate above 0 that validation measured. Smaller budgets all give the same thresholds."""
    points = (point for choice in tuning.of(DETECTION).values() for point in choice.operating_points)
    return min((point.false_alarms_per_hour for point in points if point.false_alarms_per_hour), default=0)


def thresholds_for_false_alarms(tuning: Tuning, per_hour: float) -> dict[str, float]:
    """Thresholds for the collar-F1 decoding with at most `per_hour` false alarms on validation, in total.

    The budget goes, step by step, to the class that gains the most recall for each false alarm.
    """
    if not per_hour >= 0:
        raise InputError(f"false alarms per hour must be 0 or more, not {per_hour}")
    tables = {label: choice.operating_points for label, choice in tuning.of(DETECTION).items()}
    if lacking := [repr(label) for label, table in tables.items() if not table]:
        which = f" for {', '.join(lacking)}" * (len(lacking) < len(tables))
        raise InputError(
            f"false alarms were not measured{which}: the validation labels have no times or mark only some "
            "calls, or this decoding was not tuned on them"
        )
    chosen = {label: table[0] for label, table in tables.items()}
    while True:
        left = per_hour - sum(point.false_alarms_per_hour for point in chosen.values())
        steps = [
            ((point.recall - chosen[label].recall) / cost, label, point)
            for label, table in tables.items()
            for point in table
            if 0 < (cost := point.false_alarms_per_hour - chosen[label].false_alarms_per_hour) <= left + 1e-9
        ]
        if not steps:
            return {label: point.threshold for label, point in chosen.items()}
        _, label, chosen_point = max(steps, key=lambda step: step[0])
        chosen[label] = chosen_point
