"""Stretches of time, and those in which a clip's labels leave a class open."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from math import inf

from sedlib.data.records import ANY, Clip, Event

Stretch = tuple[float, float]


def joined(stretches: Iterable[Stretch]) -> list[Stretch]:
    """Sorted, with those that overlap or touch made one."""
    result: list[Stretch] = []
    for start, end in sorted(stretches):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(result[-1][1], end)
        elif start < end:
            result.append((start, end))
    return result


def without(stretches: Iterable[Stretch], holes: Iterable[Stretch]) -> list[Stretch]:
    """What the `holes` leave of the stretches, sorted."""
    holes, result = joined(holes), []
    for start, end in joined(stretches):
        hole = bisect_right(holes, start, key=lambda hole: hole[1])
        while hole < len(holes) and holes[hole][0] < end:
            if start < holes[hole][0]:
                result.append((start, holes[hole][0]))
            start, hole = holes[hole][1], hole + 1
        if start < end:
            result.append((start, end))
    return result


def total(stretches: Iterable[Stretch]) -> float:
    return sum(end - start for start, end in stretches)


def times(events: Iterable[Event], label: str | None = None) -> list[Stretch]:
    """Of all the events, or of those that speak of the class `label`."""
    return [(one.onset, one.offset) for one in events if label is None or one.label in (label, ANY)]


def unreviewed(clip: Clip) -> list[Stretch]:
    return without([(0.0, inf)], times(clip.reviewed)) if clip.reviewed else []


def not_known(clip: Clip, label: str, duration: float = inf) -> list[Stretch]:
    """Where the class is neither present nor absent. A tag still holds for the recording as a whole."""
    if clip.is_complete:
        return []
    open_stretches = times(clip.unknown, label) + unreviewed(clip)
    return without(open_stretches, [*times(clip.events + clip.absent, label), (duration, inf)])


def says_nothing(clip: Clip, duration: float) -> bool:
    """Whether nothing is known of any class at any time."""
    if clip.is_complete or clip.tags or clip.absent:
        return False
    return total(not_known(clip, ANY, duration)) > 0.999 * duration


def part_of(clip: Clip, start: float, end: float) -> Clip:
    """The labels from `start` to `end`, with times from `start`. What is not reviewed becomes unknown."""

    def inside(events: tuple[Event, ...]) -> Iterable[Event]:
        return (
            replace(one, onset=max(one.onset, start) - start, offset=min(one.offset, end) - start)
            for one in events
            if one.onset < end and one.offset > start
        )

    return reviewed_as_unknown(clip).changed(inside)


def reviewed_as_unknown(clip: Clip) -> Clip:
    """The same knowledge, without `reviewed` stretches."""
    if not clip.reviewed:
        return clip
    outside = tuple(Event(start, end, ANY) for start, end in unreviewed(clip))
    return replace(clip, unknown=clip.unknown + outside, reviewed=())
