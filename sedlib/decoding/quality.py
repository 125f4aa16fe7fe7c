"""How good pseudo labels are, where the truth is known."""

from collections.abc import Mapping

from sedlib.data.records import Clip, Event, Labels
from sedlib.metrics.summary import summarise


def pseudo_label_quality(
    pseudo: Labels, truth: Labels, durations: Mapping[str, float], criterion: str
) -> dict[str, float]:
    """Pseudo boundaries are compared with each class's span from its first onset to its last offset."""
    if criterion == "boundaries":
        truth = {name: Clip(outer_spans(clip)) for name, clip in truth.items()}
    events = {name: Clip(clip.events) for name, clip in pseudo.items()}
    entry = summarise(
        truth, durations, events=events, tags={name: clip.tags for name, clip in pseudo.items()}
    )
    return {key: round(entry[key], 3) for key in ("tag_f1", "segment_f1", "collar_f1")}


def outer_spans(clip: Clip) -> tuple[Event, ...]:
    by_class = (
        [event for event in clip.events if event.label == label] for label in sorted(clip.tags - clip.untimed)
    )
    return tuple(
        Event(min(e.onset for e in one), max(e.offset for e in one), one[0].label) for one in by_class
    )
