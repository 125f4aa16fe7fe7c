"""Where labels stop but detections go on. Either the labelling was left unfinished, or the system errs."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from sedlib.data.records import ANY, Event, Labels
from sedlib.data.stops import USUAL_EVENTS, Pause, long_pauses
from sedlib.data.stretches import Stretch, not_known, times, total, without

FEWEST_DETECTIONS = USUAL_EVENTS // 2
LIKE_PACE = 1 / 3
"""Of the labels' pace outside their long pauses. It is low, as unlabelled sounds have their pauses too."""


class Stop(NamedTuple):
    """A long stretch without labels of one class, or of `ANY`."""

    clip: str
    label: str
    start: float
    end: float
    detections: int


def stopped_labels(
    truth: Labels, durations: Mapping[str, float] | None, detections: Callable[[str], Sequence[Event]]
) -> list[Stop]:
    """`detections` gives a clip's. Without durations, a clip ends with its last event or detection."""
    if durations is None:
        durations = {
            name: max(event.offset for event in (*clip.events, *detections(name)))
            for name, clip in truth.items()
            if clip.events
        }
    pauses = list(long_pauses(truth, durations))
    if not pauses:
        return []
    paces, by_clip = _paces(truth, durations, pauses), defaultdict(list)
    for pause in pauses:
        by_clip[pause.clip].append(pause)
    return [stop for name, own in by_clip.items() for stop in _stops(own, detections(name), paces)]


def _stops(pauses: Iterable[Pause], detections: Iterable[Event], paces: Mapping[str, float]) -> list[Stop]:
    """Of one clip, with the pauses of all classes first. What such a stop holds counts for no other."""
    onsets = defaultdict(list)
    for event in sorted(detections, key=lambda event: event.onset):
        onsets[ANY].append(event.onset)
        onsets[event.label].append(event.onset)
    stops: list[Stop] = []
    of_all: list[Stretch] = []
    for clip, label, start, end, _ in pauses:
        parts = without([(start, end)], [] if label == ANY else of_all)
        count = sum(
            bisect_left(onsets[label], last) - bisect_left(onsets[label], first) for first, last in parts
        )
        if count >= max(FEWEST_DETECTIONS, LIKE_PACE * paces[label] * total(parts)):
            stops.append(Stop(clip, label, round(start, 3), round(end, 3), count))
            of_all += [(start, end)] * (label == ANY)
    return sorted(stops, key=lambda stop: stop.start)


def _paces(truth: Labels, durations: Mapping[str, float], pauses: Iterable[Pause]) -> dict[str, float]:
    """Events a second, over the known time of the clips that have the class, less its long pauses."""
    paused = defaultdict(list)
    for pause in pauses:
        paused[pause.clip, pause.label].append((pause.start, pause.end))
    events, seconds = Counter[str](), defaultdict[str, float](float)
    for name, clip in truth.items():
        counts = Counter(event.label for event in clip.events)
        for label, count in (counts + Counter({ANY: len(clip.events)})).items():
            own = times(clip.events, None if label == ANY else label)
            idle = without(paused[name, label] + not_known(clip, label), own)
            events[label] += count
            seconds[label] += total(without([(0.0, durations[name])], idle))
    return {label: count / (seconds[label] or 1) for label, count in events.items()}
