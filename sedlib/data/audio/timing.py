"""Real time, and time as an audio editor plays a file. They differ if it is slowed or leaves out pauses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sedlib.data.records import Clip


@dataclass(frozen=True)
class Timing:
    slowed: float = 1
    """The time expansion."""
    pauses: tuple[tuple[float, float, float, float], ...] = ()
    """The start and end of each left-out pause as played, then in real time."""

    @property
    def is_plain(self) -> bool:
        return self.slowed == 1 and not self.pauses

    def real(self, clip: Clip) -> Clip:
        """With the events that were marked in an editor moved to real time."""
        return self._moved(clip, as_played=False)

    def played(self, clip: Clip) -> Clip:
        """With all events where an editor shows their sound."""
        return self._moved(clip, as_played=True)

    def seconds(self, time: float, as_played: bool) -> float:
        """A real time as played, or the reverse."""
        time *= self.slowed if as_played else 1
        if self.pauses:
            played, real = self._edges
            old, new = (real, played) if as_played else (played, real)
            time += float(np.interp(time, old, new - old))
        return round(time if as_played else time / self.slowed, 9)

    def is_left_out(self, onset: float, offset: float) -> bool:
        return any(start <= onset and offset <= end for _, _, start, end in self.pauses)

    @cached_property
    def _edges(self) -> tuple[np.ndarray, np.ndarray]:
        pauses = np.array(self.pauses)
        return pauses[:, :2].ravel(), pauses[:, 2:].ravel() * self.slowed

    def _moved(self, clip: Clip, as_played: bool) -> Clip:
        if self.is_plain:
            return clip
        events = list(clip.events)
        for number, event in enumerate(events):
            if event.as_played != as_played:
                onset, offset = (self.seconds(time, as_played) for time in (event.onset, event.offset))
                events[number] = replace(event, onset=onset, offset=offset, as_played=as_played)
        return replace(clip, events=tuple(events))
