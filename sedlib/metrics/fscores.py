"""F-scores of frame scores, under any matching rule."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.metrics.changes import Rule
from sedlib.metrics.curves import DEFAULT_THRESHOLD, Counts
from sedlib.metrics.tagging import Tagging
from sedlib.metrics.timeline import Timeline, Track, class_names, tracks, true_timeline


class Tally(NamedTuple):
    counts: Counts  # (classes, blocks)
    thresholds: np.ndarray  # (classes,)


def tally(rule: Rule, found: Iterable[Track], truth: Timeline, thresholds: np.ndarray | None) -> Tally:
    """Count at each class's threshold. Without thresholds, at those with the best F1."""
    blocks, rows, used = truth.blocks.total, [], []
    for label, track in enumerate(found):
        changes, true = rule.changes(track, truth, label), rule.true_items(truth, label)
        threshold = changes.best_f1(len(true))[1] if thresholds is None else thresholds[label]
        hits, false = changes.per_block(threshold, blocks)
        rows.append((hits, false, np.bincount(true, minlength=blocks)))
        used.append(threshold)
    return Tally(Counts(*np.stack(rows, axis=1)), np.array(used))


def with_negatives(rule: Rule, truth: Timeline) -> np.ndarray:
    """(classes,) whether the rule has known negatives, by which to judge precision."""
    return truth.has_negative_tags if isinstance(rule, Tagging) else truth.has_negatives


class FScores(NamedTuple):
    """By class, for the classes that occur in the truth."""

    counts: dict[str, Counts]
    """Each has `f1`, `precision`, `recall` and `error_rate`. Without negatives, all but recall are NaN."""
    thresholds: dict[str, float]

    @property
    def macro_f1(self) -> float:
        """Over the classes that have an F1."""
        known = [float(counts.f1) for counts in self.counts.values() if not np.isnan(counts.false)]
        return np.nan if self.counts and not known else sum(known) / max(len(known), 1)


def f_scores(
    scores: Scores,
    truth: Labels,
    rule: Rule,
    thresholds: Mapping[str, float] | None = None,
    *,
    classes: Sequence[str] | None = None,
) -> FScores:
    """Over the truth's clips: at `thresholds`, or else at each class's best one."""
    classes = classes or class_names(truth, scores.classes)
    scores = scores.select(list(truth))
    timeline = true_timeline(truth, scores.durations, classes)
    given = (
        None
        if thresholds is None
        else np.array([thresholds.get(label, DEFAULT_THRESHOLD) for label in classes])
    )
    per_clip, used = tally(rule, tracks(scores, timeline), timeline, given)
    total = per_clip.total()
    total.false[~with_negatives(rule, timeline)] = np.nan
    present = np.flatnonzero(total.true)
    return FScores(
        {classes[label]: Counts(*(part[label] for part in total)) for label in present},
        {classes[label]: float(used[label]) for label in present},
    )
