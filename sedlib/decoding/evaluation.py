"""From a set's raw scores and a tuning to its events and its figures."""

from typing import Any, NamedTuple

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.decoding.choices import Tuning
from sedlib.decoding.decode import RawScores, detect_tags, process, threshold
from sedlib.metrics.summary import summarise


class SetResult(NamedTuple):
    scores: dict[str, Scores]
    """Processed, by criterion."""
    events: Labels
    metrics: dict[str, Any]
    """An entry of metrics.json."""


def evaluate(raw_scores: RawScores, tuning: Tuning, truth: Labels, timed: bool) -> SetResult:
    """Unless the truth is `timed`, only tags are scored."""
    processed = {criterion: process(raw_scores, tuning, criterion) for criterion in tuning.choices}
    events = threshold(processed["collar_f1"], tuning.thresholds("collar_f1"))
    metrics = summarise(
        truth,
        raw_scores["tags"].durations,
        psds1=processed["psds1"] if timed else None,
        psds2=processed["psds2"] if timed else None,
        events=events if timed else None,
        tags=detect_tags(raw_scores, tuning),
        classes=raw_scores["tags"].classes,
        intervals=True,
    )
    return SetResult(processed, events, metrics)
