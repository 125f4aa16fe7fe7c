"""Events and labelled clips. Times are in seconds."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from math import inf

ANY = "?"
"""In place of a class's name, it stands for every class."""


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
    band: tuple[float, float] | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Its lowest and highest frequency, in hertz."""
    channel: int | None = field(default=None, compare=False, repr=False, kw_only=True)
    """Counted from 1."""

    @classmethod
    def throughout(cls, label: str = ANY) -> "Event":
        """A stretch that is the whole recording, however long."""
        return cls(0.0, inf, label)

    def shifted(self, seconds: float) -> "Event":
        return replace(self, onset=self.onset + seconds, offset=self.offset + seconds)


@dataclass(frozen=True, slots=True)
class Clip:
    """What is known of one recording. For a class and a moment, the first field that applies decides.

    Where none does, the class is absent. The label of a stretch is a class or `ANY`.
    """

    events: tuple[Event, ...] = ()
    untimed: frozenset[str] = frozenset()
    """Classes that are present somewhere in the recording: weak labels."""
    absent: tuple[Event, ...] = ()
    """Stretches that are known not to hold their class, such as rejected detections."""
    unknown: tuple[Event, ...] = ()
    """Stretches that count neither way."""
    reviewed: tuple[Event, ...] = ()
    """If there are any such stretches, all outside them is not known."""

    @property
    def tags(self) -> frozenset[str]:
        return self.untimed | {event.label for event in self.events}

    @property
    def occurrences(self) -> list[str]:
        """Each class once for a weak label, and once for each of its events."""
        return [*self.untimed, *(event.label for event in self.events)]

    @property
    def is_complete(self) -> bool:
        """Whether no stretch is declared as not known."""
        return not (self.unknown or self.reviewed)

    @property
    def marks(self) -> tuple[Event, ...]:
        """The events and all other stretches."""
        return self.events + self.absent + self.unknown + self.reviewed

    def changed(self, change: Callable[[tuple[Event, ...]], Iterable[Event]]) -> "Clip":
        """With `change` applied to the events, and to each kind of stretch."""
        absent, unknown, reviewed = (
            tuple(change(kind)) if kind else () for kind in (self.absent, self.unknown, self.reviewed)
        )
        return Clip(tuple(change(self.events)), self.untimed, absent, unknown, reviewed)


Labels = dict[str, Clip]
"""Clips by file name, relative to their set's audio folder."""
