"""Which of a system's mistakes are worth a look."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from sedlib.data.records import Clip, Event, Labels
from sedlib.metrics.mistakes import list_mistakes
from sedlib.metrics.timeline import true_timeline

SHOWN = 6  # of each kind


@dataclass(frozen=True)
class Mistake:
    recording: str
    event: Event
    mistimed: bool = False
    """The other side has an overlapping event of this class, but with other boundaries."""


def event_mistakes(
    truth: Labels, detected: Labels, classes: Sequence[str], durations: Mapping[str, float] | None = None
) -> tuple[list[Mistake], list[Mistake]]:
    """Misses and false alarms by the collar rule, the longest and the surest first."""
    missed, false = list_mistakes(truth, detected, classes=classes, durations=durations)
    return _set_against(missed, detected), _set_against(false, truth)


def tag_mistakes(
    truth: Labels, detected: Labels, classes: Collection[str], durations: Mapping[str, float]
) -> tuple[list[Mistake], list[Mistake]]:
    """Tags without a detection, in the shortest clips first; detections without a tag, the surest first.

    A class that is not known in some of a clip is not false there.
    """
    timeline = true_timeline(truth, durations, list(classes))
    pairs = zip(*timeline.unknown_tags.nonzero(), strict=True)
    unknown = {(timeline.names[clip], timeline.classes[label]) for label, clip in pairs}
    missed, false = [], []
    for name in sorted(truth, key=durations.__getitem__):
        tags, found = truth[name].tags, detected.get(name, Clip())
        unfound = tags.intersection(classes) - found.tags
        missed += [Mistake(name, Event(0, durations[name], label)) for label in sorted(unfound)]
        untagged = (event for event in found.events if event.label not in tags)
        false += [Mistake(name, event) for event in untagged if (name, event.label) not in unknown]
    return missed, sorted(false, key=lambda mistake: -(mistake.event.score or 0))


def varied(mistakes: Iterable[Mistake], count: int = SHOWN) -> list[Mistake]:
    """Outright mistakes before mistimed ones; among each, every class's worst before any second worst."""
    seen: Counter[tuple[bool, str]] = Counter()

    def turn(mistake: Mistake) -> tuple[bool, int]:
        seen[group := (mistake.mistimed, mistake.event.label)] += 1
        return mistake.mistimed, seen[group]

    return sorted(mistakes, key=turn)[:count]


def _set_against(events: Iterable[tuple[str, Event]], others: Labels) -> list[Mistake]:
    spans = defaultdict(list)
    for name, clip in others.items():
        for onset, offset, label in sorted((one.onset, one.offset, one.label) for one in clip.events):
            spans[name, label].append((onset, offset))

    def overlaps(name: str, event: Event) -> bool:
        own = spans[name, event.label]
        begun = bisect_left(own, (event.offset,))
        return begun > 0 and own[begun - 1][1] > event.onset

    return [Mistake(name, event, overlaps(name, event)) for name, event in events]
