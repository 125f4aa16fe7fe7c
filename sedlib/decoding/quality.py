"""How good pseudo labels are, where the truth is known."""

import math
from collections.abc import Mapping
from dataclasses import replace

from sedlib.data.labels.repair import merge_events
from sedlib.data.records import Clip, Event, Labels
from sedlib.data.stretches import not_known
from sedlib.metrics.summary import summarise


def pseudo_label_quality(
    pseudo: Labels, truth: Labels, durations: Mapping[str, float], criterion: str
) -> dict[str, float | None]:
    """Pseudo boundaries are compared with each class's span from its first onset to its last offset."""
    if criterion == "boundaries":
        truth = {name: _outer_spans(clip, durations[name]) for name, clip in truth.items()}
    events = {name: Clip(clip.events) for name, clip in pseudo.items()}
    entry = summarise(
        truth, durations, events=events, tags={name: clip.tags for name, clip in pseudo.items()}
    )
    figures = {key: entry[key] for key in ("tag_f1", "segment_f1", "collar_f1")}
    return {key: None if value is None else round(value, 3) for key, value in figures.items()}


def _outer_spans(clip: Clip, duration: float) -> Clip:
    """A class that is partly not known has no known span."""
    spans = merge_events(clip.events, gap=math.inf)
    unsure = {span.label for span in spans if not_known(clip, span.label, duration)}
    return replace(
        clip,
        events=tuple(span for span in spans if span.label not in unsure),
        absent=tuple(one for one in clip.absent if one.label not in unsure),
        unknown=(*clip.unknown, *map(Event.throughout, sorted(unsure))),
        untimed=frozenset(),
    )
