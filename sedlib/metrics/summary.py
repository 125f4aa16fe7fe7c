"""All figures of one system on one set: an entry of metrics.json."""

from collections.abc import Mapping, Sequence
from typing import Any

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.metrics.bootstrap import RESAMPLES
from sedlib.metrics.evaluation import Evaluation, SystemOutput
from sedlib.metrics.timeline import class_names


def summarise(
    truth: Labels,
    durations: Mapping[str, float],
    *,
    psds1: Scores | None = None,
    psds2: Scores | None = None,
    events: Labels | None = None,
    tags: Mapping[str, frozenset[str]] | None = None,
    classes: Sequence[str] | None = None,
    intervals: bool = False,
) -> dict[str, Any]:
    """Score the truth's clips with whatever is given.

    Tags default to those of the events, and classes to all that the system or the truth names.
    """
    scores = {name: one for name, one in (("psds1", psds1), ("psds2", psds2)) if one is not None}
    output = SystemOutput(psds_scores=scores, events=events, tags=tags)
    evaluation = Evaluation(truth, durations, classes or class_names(truth, output.classes))
    return evaluation.summary(output, RESAMPLES if intervals else 0)
