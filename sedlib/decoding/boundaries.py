"""Tune pseudo boundaries: one span per clip and class, from its first onset to its last offset."""

from dataclasses import replace

import numpy as np

from sedlib.config.tuning import PseudoLabelGrid
from sedlib.data.scores import Scores
from sedlib.decoding.choices import Choice, Step
from sedlib.decoding.filters import even_frames
from sedlib.metrics.collar import Collar
from sedlib.metrics.timeline import Spans, Timeline, Track

NO_SPANS = Choice(score_type="span", filter=Step(seconds=0), threshold=1.0)


def outer_spans(truth: Timeline) -> Timeline:
    """The truth with each class's events in a clip joined into one.

    A clip in which the class is partly not known has none, as its first or last event may lie there.
    """
    partly_known = np.array([stretches.in_clips for stretches in truth.unknown])
    spans = truth.spans.where(~partly_known[truth.spans.labels, truth.spans.clips])
    groups = spans.clips * len(truth.classes) + spans.labels
    first, last = np.diff(groups, prepend=-1) > 0, np.diff(groups, append=np.inf) > 0
    return replace(truth, spans=spans.where(first)._replace(offsets=spans.offsets[last]))


def tune_boundaries(
    span: Scores, tagged: np.ndarray, truth: Timeline, label: int, grid: PseudoLabelGrid, hop: float
) -> Choice:
    """The step filter and threshold with the best F1 at the required precision, and their mean errors.

    `truth` holds outer spans, and `tagged` says which clips the system tags with the class.
    """
    if not truth.counts[label]:
        return NO_SPANS
    tagged = tagged & ~truth.unknown[label].in_clips
    collar = Collar(grid.boundary_collar_seconds, length_share=0)
    best, best_values = NO_SPANS.model_copy(update={"value": 0.0}), None
    for frames in sorted({even_frames(seconds, hop) for seconds in grid.boundary_filter_seconds}):
        step = Step(seconds=round(frames * hop, 9))
        values = step(span.values[label], span.starts, hop) * np.repeat(tagged, np.diff(span.starts))
        curve = collar.changes(Track.of(span, values), truth, label).curve(truth.counts[label])
        f1, threshold = curve.best_f1(floor=0, min_precision=grid.boundary_precision)
        if f1 > (best.value or 0):
            best, best_values = Choice(score_type="span", filter=step, threshold=threshold, value=f1), values
    if best_values is None:
        return best

    _, clips, first, last = span.with_values(best_values[None]).runs_above(np.array([best.threshold]))
    found = Spans(clips, np.full(len(clips), label), span.onsets[first], span.offsets[last])
    partners = collar.partners(replace(truth, spans=found), truth, label)
    hits, true = found.where(partners[partners >= 0]), truth.of_class(label).where(partners >= 0)
    errors = {"onset_bias": hits.onsets - true.onsets, "offset_bias": hits.offsets - true.offsets}
    return best.model_copy(update={name: round(float(error.mean()), 6) for name, error in errors.items()})
