"""How good pseudo labels are, where the truth is known."""

import math
from collections.abc import Mapping

from sedlib.data.labels.repair import merge_events
from sedlib.data.records import Clip, Labels
from sedlib.metrics.summary import summarise


def pseudo_label_quality(
    pseudo: Labels, truth: Labels, durations: Mapping[str, float], criterion: str
) -> dict[str, float]:
    """Pseudo boundaries are compared with each class's span from its first onset to its last offset."""
    if criterion == "boundaries":
        truth = {name: Clip(merge_events(clip.events, gap=math.inf)) for name, clip in truth.items()}
    events = {name: Clip(clip.events) for name, clip in pseudo.items()}
    entry = summarise(
        truth, durations, events=events, tags={name: clip.tags for name, clip in pseudo.items()}
    )
    return {key: round(entry[key], 3) for key in ("tag_f1", "segment_f1", "collar_f1")}
