"""Labels from a tuned system, for clips that have only tags or nothing."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from sedlib.data.records import Clip, Event, Labels
from sedlib.decoding.choices import Choice, Tuning
from sedlib.decoding.decode import RawScores, detect_events, detect_tags


def pseudo_label(
    raw_scores: RawScores,
    tuning: Tuning,
    criterion: Literal["tags", "boundaries", "frame_f1"],
    known_tags: Mapping[str, frozenset[str]] | None = None,
) -> Labels:
    """Label every clip. One in `known_tags` keeps those; a tagged class without an event stays untimed."""
    tags = detect_tags(raw_scores, tuning)
    tags = {name: (known_tags or {}).get(name, detected) for name, detected in tags.items()}
    if criterion == "tags":
        return {name: Clip(untimed=present) for name, present in tags.items()}
    choices, durations = tuning.of(criterion), raw_scores["tags"].durations
    labels = {}
    for name, clip in detect_events(raw_scores, tuning, criterion).items():
        moved = (_unbiased(event, choices[event.label], durations[name]) for event in clip.events)
        events = tuple(event for event in moved if event.label in tags[name] and event.onset < event.offset)
        labels[name] = Clip(events, tags[name] - {event.label for event in events})
    return labels


def _unbiased(event: Event, choice: Choice, duration: float) -> Event:
    onset, offset = round(event.onset - choice.onset_bias, 6), round(event.offset - choice.offset_bias, 6)
    return replace(event, onset=max(onset, 0.0), offset=min(offset, duration))
