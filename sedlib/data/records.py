"""Events and labelled clips. Times are in seconds."""

from dataclasses import dataclass, field, replace


@dataclass(frozen=True, slots=True)
class Event:
    onset: float
    offset: float
    label: str
    score: float | None = None
    line: int | None = field(default=None, compare=False, repr=False)
    """Where the event stands in its label file."""
    as_played: bool = field(default=False, compare=False, repr=False)
    """Whether the times are an audio editor's, which `Timing` turns into real ones."""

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
