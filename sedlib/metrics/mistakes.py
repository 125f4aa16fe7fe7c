"""The events that the collar rule counts against a system."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Event, Labels
from sedlib.metrics.collar import Collar
from sedlib.metrics.timeline import Spans, Timeline, class_names, true_timeline


class Mistakes(NamedTuple):
    """Pairs of a clip's name and an event."""

    missed: list[tuple[str, Event]]
    """True events, the longest first."""
    false: list[tuple[str, Event]]
    """Detections, the highest score first."""


def list_mistakes(
    truth: Labels,
    events: Labels,
    collar: Collar | None = None,
    classes: Sequence[str] | None = None,
    durations: Mapping[str, float] | None = None,
) -> Mistakes:
    """A detection is false only if it lies mostly where its class is known."""
    classes = classes or class_names(events, class_names(truth))
    if not classes:
        return Mistakes([], [])
    true = true_timeline(truth, durations, classes)
    detected = true.detected(events)
    missed, false = [], []
    for label in range(len(classes)):
        partners = (collar or Collar()).partners(detected, true, label)
        missed += _named(true.of_class(label).where(partners < 0), true)
        unmatched = detected.of_class(label).where(np.setdiff1d(np.arange(detected.counts[label]), partners))
        excused = true.unknown[label].hold_most(unmatched.clips, unmatched.onsets, unmatched.offsets)
        false += _named(unmatched.where(~excused), true)
    scores = {(name, one.label, one.onset): one.score for name, clip in events.items() for one in clip.events}
    false = [(name, replace(event, score=scores[name, event.label, event.onset])) for name, event in false]
    return Mistakes(
        sorted(missed, key=lambda pair: pair[1].onset - pair[1].offset),
        sorted(false, key=lambda pair: -(pair[1].score or 0)),
    )


def _named(spans: Spans, timeline: Timeline) -> list[tuple[str, Event]]:
    return [
        (timeline.names[clip], Event(float(onset), float(offset), timeline.classes[label]))
        for clip, label, onset, offset in zip(*spans, strict=True)
    ]
