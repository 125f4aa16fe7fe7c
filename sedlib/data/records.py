"""Events and labelled clips. Times are in seconds."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Event:
    onset: float
    offset: float
    label: str
    score: float | None = None

    def shifted(self, seconds: float) -> "Event":
        return replace(self, onset=self.onset + seconds, offset=self.offset + seconds)


@dataclass(frozen=True, slots=True)
class Clip:
    """What is known to sound in one recording. Any other class is absent from it."""

    events: tuple[Event, ...] = ()
    untimed: frozenset[str] = frozenset()
    """Classes that are present at unknown times: weak labels."""

    @property
    def tags(self) -> frozenset[str]:
        return self.untimed | {event.label for event in self.events}


Labels = dict[str, Clip]
"""Clips by file name, relative to their set's audio folder."""
