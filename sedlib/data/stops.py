"""Where labels stop for so long that whoever made them may have stopped, and not the sounds."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from sedlib.data.records import ANY, Labels
from sedlib.data.stretches import not_known, times, without

USUAL_EVENTS = 20
"""A pause is long if the labels, at their usual pace, would have had this many events in it."""
SHORTEST_PAUSE = 10.5  # so that clips of 10 s have none
SHORTEST_PAUSE_OF_A_CLASS = 30.0  # while other classes are marked


class Pause(NamedTuple):
    """A long stretch of a clip without labels of one class, or of `ANY`."""

    clip: str
    label: str
    start: float
    end: float
    usual_seconds: float
    """The time in which the labels usually have `USUAL_EVENTS` events."""


def long_pauses(labels: Labels, durations: Mapping[str, float]) -> Iterator[Pause]:
    """In the clips that have events. One with none was declared empty, and one with `reviewed` complete."""
    names = [name for name in labels if labels[name].events and not labels[name].reviewed]
    if not (names := [name for name in names if durations.get(name, 0) > SHORTEST_PAUSE]):
        return
    for label, spacing in spacings(labels).items():
        usual = USUAL_EVENTS * spacing
        shortest = max(usual, SHORTEST_PAUSE if label == ANY else SHORTEST_PAUSE_OF_A_CLASS)
        for name in (name for name in names if durations[name] > shortest):
            clip = labels[name]
            if label == ANY:
                marked = times(clip.marks)
            else:
                marked = times(clip.events + clip.absent, label) + not_known(clip, label)
            for start, end in without([(0.0, durations[name])], marked):
                if end - start > shortest:
                    yield Pause(name, label, start, end, usual)


def spacings(labels: Labels) -> dict[str, float]:
    """The median time from one onset to the next, of `ANY` class and then of each."""
    steps: dict[str, list[float]] = defaultdict(list, {ANY: []})
    for clip in labels.values():
        onsets = defaultdict(set)
        for event in clip.events:
            onsets[ANY].add(event.onset)
            onsets[event.label].add(event.onset)
        for label, own in onsets.items():
            steps[label] += [later - earlier for earlier, later in pairwise(sorted(own))]
    return {label: median(own) for label, own in sorted(steps.items(), key=_any_first) if own}


def _any_first(item: tuple[str, object]) -> tuple[bool, str]:
    return item[0] != ANY, item[0]
