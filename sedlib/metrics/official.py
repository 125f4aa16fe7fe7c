"""PSDS at 50 thresholds, computed by psds_eval itself. Needs the `official` extra."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.metrics.points import FIFTY_THRESHOLDS
from sedlib.metrics.psds import SCENARIOS, Scenario
from sedlib.metrics.timeline import Timeline, class_names, tracks, true_timeline
from sedlib.util.errors import InputError
from sedlib.util.progress import say

MOST_PAIRS, MOST_CLASSES = 3_000_000, 50
"""At each threshold, psds_eval pairs all detections and events of a clip, and loops over pairs of classes."""


def official_psds(
    truth: Labels,
    durations: Mapping[str, float],
    *,
    psds1: Scores | None = None,
    psds2: Scores | None = None,
    classes: Sequence[str] | None = None,
) -> dict[str, float]:
    """`psds1_50` and `psds2_50`, for the scores that are given and that psds_eval can cope with."""
    figures = {}
    for name, scores in (("psds1", psds1), ("psds2", psds2)):
        if scores is not None:
            timeline = true_timeline(truth, durations, classes or class_names(truth, scores.classes))
            if not timeline.is_complete:
                say(f"{name}_50 is not checked: psds_eval cannot leave out the stretches that are not known")
                continue
            values = np.stack([track.values for track in tracks(scores, timeline)])
            aligned = replace(scores.select(timeline.names), classes=timeline.classes, values=values)
            if len(timeline.classes) > MOST_CLASSES or _pairs(aligned, timeline) > MOST_PAIRS:
                say(f"{name}_50 is not checked: too many classes, or too long recordings, for psds_eval")
            else:
                figures[f"{name}_50"] = _psds(aligned, timeline, SCENARIOS[name])
    return figures


def _pairs(scores: Scores, truth: Timeline) -> int:
    """The most pairs of a detection and a true event in one clip, summed over the clips, at any threshold."""
    events = np.bincount(truth.spans.clips, minlength=len(truth.names))
    runs = (scores.runs_above(np.full(len(scores.classes), threshold)) for threshold in FIFTY_THRESHOLDS)
    return max(events[clips].sum() for _, clips, _, _ in runs)


def _psds(scores: Scores, truth: Timeline, scenario: Scenario) -> float:
    try:
        import pandas as pd
        from psds_eval import PSDSEval
    except ImportError:
        raise InputError("psds_eval is missing: install sedlib-audio with its extra 'official'") from None

    # Clips and classes go by number, as psds_eval reserves some names.
    def table(clips: np.ndarray, labels: np.ndarray, onsets: np.ndarray, offsets: np.ndarray) -> Any:
        columns = {"filename": clips, "onset": onsets, "offset": offsets, "event_label": labels.astype(str)}
        rows = pd.DataFrame(columns)[truth.counts[labels] > 0]
        # psds_eval gives 0 for a single class. A twin of it changes neither PSDS1 nor PSDS2.
        return (
            pd.concat([rows, rows.assign(event_label="twin")])
            if np.count_nonzero(truth.counts) == 1
            else rows
        )

    if not truth.counts.any():
        return 0.0
    rule = scenario.rule
    metadata = pd.DataFrame({"filename": np.arange(len(truth.names)), "duration": truth.durations})
    with warnings.catch_warnings(action="ignore"):  # of repeated operating points, and old pandas calls
        judge = PSDSEval(
            rule.dtc, rule.gtc, rule.cttc or 0, ground_truth=table(*truth.spans), metadata=metadata
        )
        for threshold in FIFTY_THRESHOLDS:
            labels, clips, first, last = scores.runs_above(np.full(len(scores.classes), threshold))
            judge.add_operating_point(table(clips, labels, scores.onsets[first], scores.offsets[last]))
        return float(judge.psds(scenario.alpha_ct, scenario.alpha_st, scenario.max_efpr).value)
