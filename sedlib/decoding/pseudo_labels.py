"""Labels from a tuned system, for all that the true labels leave open."""

from dataclasses import replace
from typing import Literal

from sedlib.data.labels.repair import merge_events
from sedlib.data.records import Clip, Event, Labels
from sedlib.data.stretches import not_known
from sedlib.decoding.choices import Choice, Tuning
from sedlib.decoding.decode import RawScores, detect_events, detect_tags

NOTHING_KNOWN = Clip(unknown=(Event.throughout(),))


def pseudo_label(
    raw_scores: RawScores,
    tuning: Tuning,
    criterion: Literal["tags", "boundaries", "frame_f1"],
    known: Labels | None = None,
) -> Labels:
    """Label every clip. What is `known` of one stays; a tagged class without an event stays untimed."""
    durations, labels = raw_scores["tags"].durations, {}
    detected = {} if criterion == "tags" else detect_events(raw_scores, tuning, criterion)
    for name, tags in detect_tags(raw_scores, tuning).items():
        found = detected[name].events if detected else ()
        moved = [_unbiased(event, tuning.of(criterion)[event.label], durations[name]) for event in found]
        labels[name] = filled_in((known or {}).get(name, NOTHING_KNOWN), tags, moved, durations[name])
    return labels


def filled_in(clip: Clip, tags: frozenset[str], found: list[Event], duration: float) -> Clip:
    """A complete clip, with the `found` events of the `tags` where its own labels leave room for them."""
    room = {label: stretches for label in tags if (stretches := not_known(clip, label, duration))}
    room |= {label: [(0.0, duration)] for label in clip.untimed}
    added = [
        replace(event, onset=max(event.onset, start), offset=min(event.offset, end))
        for event in found
        for start, end in room.get(event.label, ())
        if max(event.onset, start) < min(event.offset, end)
    ]
    events = merge_events([*clip.events, *added]) if clip.events else tuple(added)
    untimed = room.keys() - {event.label for event in added} - (clip.tags - clip.untimed)
    return Clip(events, frozenset(untimed))


def _unbiased(event: Event, choice: Choice, duration: float) -> Event:
    onset, offset = round(event.onset - choice.onset_bias, 6), round(event.offset - choice.offset_bias, 6)
    return replace(event, onset=max(onset, 0.0), offset=min(offset, duration))
