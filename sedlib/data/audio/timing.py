"""Real time, and time as an audio editor plays a file. They differ if it is slowed or leaves out pauses."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property

from sedlib.data.records import Clip, Event


def _between(time: float, old: list[float], new: list[float]) -> float:
    """Linear between the edges, and shifted outside them. Without numpy, so `convert` starts quickly."""
    after = bisect_right(old, time)
    before = max(after - 1, 0)
    slope = (new[after] - new[before]) / (old[after] - old[before]) if 0 < after < len(old) else 1
    return new[before] + slope * (time - old[before])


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
        """With what was marked in an editor moved to real time."""
        return self._moved(clip, as_played=False)

    def played(self, clip: Clip) -> Clip:
        """With all events and stretches where an editor shows their sound."""
        return self._moved(clip, as_played=True)

    def seconds(self, time: float, as_played: bool) -> float:
        """A real time as played, or the reverse."""
        time *= self.slowed if as_played else 1
        if self.pauses:
            played, real = self._edges
            old, new = (real, played) if as_played else (played, real)
            time = _between(time, old, new)
        return round(time if as_played else time / self.slowed, 9)

    def band(self, band: tuple[float, float], as_played: bool) -> tuple[float, float]:
        """Real frequencies as played, or the reverse."""
        low, high = (hertz / self.slowed if as_played else hertz * self.slowed for hertz in band)
        return low, high

    def is_left_out(self, onset: float, offset: float) -> bool:
        return any(start <= onset and offset <= end for _, _, start, end in self.pauses)

    @cached_property
    def _edges(self) -> tuple[list[float], list[float]]:
        played = [time for pause in self.pauses for time in pause[:2]]
        return played, [time * self.slowed for pause in self.pauses for time in pause[2:]]

    def _moved(self, clip: Clip, as_played: bool) -> Clip:
        if self.is_plain:
            return clip

        def moved(event: Event) -> Event:
            if event.as_played == as_played:
                return event
            onset, offset = (self.seconds(time, as_played) for time in (event.onset, event.offset))
            band = event.band and self.band(event.band, as_played)
            return replace(event, onset=onset, offset=offset, band=band, as_played=as_played)

        return clip.changed(lambda events: map(moved, events))
