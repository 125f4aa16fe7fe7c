"""Negative examples for classes that have none, because only some of their calls are marked."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from sedlib.data.records import ANY, Clip, Event, Labels
from sedlib.data.stretches import not_known, times, total, without

MARGIN = 0.25  # of an event's length, to each side


def with_presumed_absences(labels: Labels, durations: Mapping[str, float]) -> Labels:
    """Take such a class as absent just beside any marked event, and during those of other classes.

    That mostly holds, which is enough to train and to choose thresholds, but not to report scores.
    """
    lacking = lacking_negatives(labels, durations)
    if not lacking:
        return labels
    everyone = {event.label for clip in labels.values() for event in clip.events}
    classes = [ANY] if lacking == everyone else sorted(lacking)
    return {name: _presumed(clip, classes, durations[name]) for name, clip in labels.items()}


def lacking_negatives(labels: Labels, durations: Mapping[str, float]) -> set[str]:
    """The classes that are known absent for far less long than they are present, or not known."""
    if all(clip.is_complete for clip in labels.values()):
        return set()
    present = defaultdict[str, float](float)
    for clip in labels.values():
        for event in clip.events:
            present[event.label] += event.offset - event.onset
    seconds, lacking = sum(durations[name] for name in labels), set()
    for label in present:
        unknown = sum(total(not_known(clip, label, durations[name])) for name, clip in labels.items())
        absent = seconds - unknown - present[label]
        if absent < present[label] / 4 and absent < unknown / 10:
            lacking.add(label)
    return lacking


def _presumed(clip: Clip, classes: list[str], duration: float) -> Clip:
    if clip.is_complete:
        return clip
    margins = [MARGIN * (event.offset - event.onset) for event in clip.events]
    around = [
        (max(0.0, event.onset - margin), min(duration, event.offset + margin))
        for event, margin in zip(clip.events, margins, strict=True)
    ]
    doubts = [one for one in clip.unknown if one.onset > 0 or one.offset < 0.999 * duration]  # the user's own
    absent = (
        Event(*stretch, label) for label in classes for stretch in without(around, times(doubts, label))
    )
    return replace(clip, absent=(*clip.absent, *absent))
