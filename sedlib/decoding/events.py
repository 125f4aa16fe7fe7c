"""The event finder: from one recording's processed scores, whole or in chunks, to its events."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from sedlib.data.records import Event
from sedlib.data.scores import Scores


@dataclass(frozen=True)
class Result:
    events: tuple[Event, ...]
    duration: float


@dataclass
class _Run:
    """Frames of one class above its threshold."""

    label: str
    onset: float
    offset: float
    total: float = 0.0
    frames: int = 0

    def event(self) -> Event:
        return Event(self.onset, self.offset, self.label, self.total / self.frames)


class EventFinder:
    """Finds the runs of frames strictly above their class's threshold, each with its mean score."""

    def __init__(self, thresholds: Mapping[str, float]) -> None:
        self.thresholds = thresholds
        self.unfinished: dict[str, _Run] = {}  # the runs that reach the end of the latest chunk

    def add(self, chunk: Scores) -> list[Event]:
        """Take the recording's next frames, and return the events that are now over."""
        chunk.require_numbers()
        earlier, self.unfinished, finished = self.unfinished, {}, []
        rows, _, firsts, lasts = chunk.runs_above(np.array([self.thresholds[name] for name in chunk.classes]))
        for row, first, last in zip(rows.tolist(), firsts.tolist(), lasts.tolist(), strict=True):
            label, onset = chunk.classes[row], float(chunk.onsets[first])
            goes_on = label in earlier and earlier[label].offset == onset
            run = earlier.pop(label) if goes_on else _Run(label, onset, onset)
            run.offset = float(chunk.offsets[last])
            run.total += float(chunk.values[row, first : last + 1].sum(dtype=np.float64))
            run.frames += last + 1 - first
            if last == len(chunk.onsets) - 1:
                self.unfinished[label] = run
            else:
                finished.append(run)
        return [run.event() for run in (*earlier.values(), *finished)]

    def finish(self) -> list[Event]:
        """The events that last until the end of the recording."""
        return [run.event() for run in self.unfinished.values()]


def stream_events(chunks: Iterable[Scores], thresholds: Mapping[str, float]) -> Iterator[Event]:
    """Each event as soon as a chunk shows that it is over, so in the order of their offsets."""
    finder = EventFinder(thresholds)
    for chunk in chunks:
        yield from sorted(finder.add(chunk), key=lambda event: event.offset)
    yield from finder.finish()


def find_events(chunks: Iterable[Scores], thresholds: Mapping[str, float]) -> Result:
    """All events, in the order of their onsets and then of the classes."""
    finder, events = EventFinder(thresholds), []
    for chunk in chunks:
        events += finder.add(chunk)
    events += finder.finish()
    events.sort(key=lambda event: (event.onset, chunk.classes.index(event.label)))
    return Result(tuple(events), float(chunk.offsets[-1]))
