"""Holds out blocks of events within recordings, and cuts the recordings around them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil, log10
from statistics import median
from typing import NamedTuple

from sedlib.data.labels.repair import merge_events
from sedlib.data.records import ANY, Clip, Event, Labels
from sedlib.data.stops import long_pauses
from sedlib.data.stretches import Stretch, times, total, without

BLOCKS = 3
"""The held-out events come in at least about so many blocks."""
SHORT_BLOCK = 6
"""A block may always have so many events."""
TRIALS, TRIALS_OF_LONG_BLOCKS, LONG_BLOCK = 32, 4, 200
"""How many places are tried for each block. Long ones are all much alike."""
RETRIALS = 256
"""Before the search gives up."""
NEW_CLASS, WANTED, SURPLUS = 3.0, 1.0, -0.5
"""What an event is worth to validation. A wide gap at a block's end is worth 1."""
LAST_RESORT = -1000.0


class Parts(NamedTuple):
    training: tuple[Stretch, ...]
    validation: tuple[Stretch, ...]


class Gap(NamedTuple):
    """Between two runs, or a run and an end of its recording. Where events overlap, it has no length."""

    start: float
    end: float
    is_long: bool = False
    is_known: bool = False
    """Whether the user has said that all calls in it are marked."""
    cuts_an_event: bool = False


@dataclass
class Run:
    """Events that overlap, and so stay on one side."""

    start: float
    end: float
    counts: Counter[str] = field(default_factory=Counter)
    is_held: bool = False


@dataclass
class Timeline:
    runs: list[Run]
    gaps: list[Gap]
    """The one before each run, and the one after the last."""
    held_runs: int = 0


class Block(NamedTuple):
    worth: float
    timeline: Timeline
    first: int
    last: int
    """The positions of its runs."""


Place = tuple[Timeline, int]


class BlockSplit:
    """Shares out events, not time: labels often cover only a small part of a recording."""

    def __init__(
        self, labels: Labels, durations: Mapping[str, float], share: float, complete: Collection[str] = ()
    ) -> None:
        """`labels` are all that training has, in real time. The recordings in `durations` may be cut.

        In the recordings `complete`, every call is said to be marked.
        """
        self.share, self.held = share, Counter[str]()
        events = {name: merge_events(clip.events) for name, clip in labels.items()}
        self.counts = Counter(event.label for own in events.values() for event in own)
        inside = {name: [e for e in events[name] if e.onset < durations[name]] for name in durations}
        inside = {name: own for name, own in inside.items() if own}
        self.typical = median([e.offset - e.onset for own in inside.values() for e in own] or [0])
        self.size = max(SHORT_BLOCK, ceil(share * self.counts.total() / max(BLOCKS, len(inside))))

        pauses = defaultdict(set)
        for pause in long_pauses({name: Clip(tuple(own)) for name, own in inside.items()}, durations):
            if pause.label == ANY:
                pauses[pause.clip].add(pause.start)
        self.timelines = {}
        for name, own in inside.items():
            runs, whole = _runs(own, durations[name], self.size), [(0.0, durations[name])]
            known = times(labels[name].reviewed) or whole * (name in complete)
            self.timelines[name] = Timeline(runs, list(_gaps(runs, durations[name], pauses[name], known)))

    def hold_classes(self, labels: Collection[str]) -> None:
        """Give each of these classes at least half of its share, where it can spare any."""
        places = defaultdict(list)
        for timeline, index in self._places():
            for label in timeline.runs[index].counts:
                places[label].append((timeline, index))
        for label in sorted(labels, key=lambda label: (self.counts[label], label)):
            while self.held[label] < self._quota(label) / 2 and self._hold_best(places[label]):
                pass

    def hold_share(self) -> None:
        """Go on until about the share of all events is held."""
        places = self._places()
        while self.held.total() < 0.85 * self.share * self.counts.total() and self._hold_best(
            places, least=0
        ):
            pass

    def parts(self) -> dict[str, Parts]:
        """Of the recordings that have held events."""
        return {
            name: self._parts(timeline) for name, timeline in self.timelines.items() if timeline.held_runs
        }

    def _places(self) -> list[Place]:
        return [(one, index) for one in self.timelines.values() for index in range(len(one.runs))]

    def _quota(self, label: str) -> int:
        return min(self.counts[label] - 1, max(1, round(self.share * self.counts[label])))

    def _hold_best(self, places: Sequence[Place], least: float = float("-inf")) -> bool:
        for trials in (TRIALS if self.size < LONG_BLOCK else TRIALS_OF_LONG_BLOCKS, RETRIALS):
            step = ceil(len(places) / trials) or 1
            grown = (self._grow(*place) for place in places[self.held.total() % step :: step])
            if blocks := [block for block in grown if block and block.worth > least]:
                self._hold(max(blocks, key=lambda block: block.worth))
                return True
        return False

    def _hold(self, block: Block) -> None:
        _, timeline, first, last = block
        for run in timeline.runs[first : last + 1]:
            run.is_held = True
            self.held.update(run.counts)
        timeline.held_runs += last + 1 - first

    def _grow(self, timeline: Timeline, index: int) -> Block | None:
        """The best block around a run."""
        taken = Counter[str]()
        if (worth := self._worth(timeline.runs[index], taken)) is None:
            return None
        taken.update(timeline.runs[index].counts)
        after, last = self._extend(timeline, index, 1, taken)
        for run in timeline.runs[index + 1 : last + 1]:
            taken.update(run.counts)
        before, first = self._extend(timeline, index, -1, taken)
        unused = 1 - timeline.held_runs / len(timeline.runs)  # spreads the blocks over the recordings
        return Block((worth + after + before) * unused, timeline, first, last)

    def _extend(self, timeline: Timeline, index: int, step: int, taken: Counter[str]) -> tuple[float, int]:
        """The worth of the best way to end a block in one direction, and the run that it ends with."""
        taken, worth, ends = taken.copy(), 0.0, []
        room = self.size - taken.total()
        while True:
            gap, beyond = timeline.gaps[index + (step > 0)], index + step
            following = timeline.runs[beyond] if 0 <= beyond < len(timeline.runs) else None
            ends.append((worth + self._worth_of_cut(gap, following), index))
            if following is None or room <= 0 or (gap.is_long and not gap.is_known):
                break
            if (more := self._worth(following, taken)) is None:
                break
            taken.update(following.counts)
            worth, index, room = worth + more, beyond, room - following.counts.total()
        return max(ends, key=lambda end: end[0])

    def _worth(self, run: Run, taken: Counter[str]) -> float | None:
        """None if the run is held already, or training cannot spare it."""
        worth = 0.0
        for label, count in run.counts.items():
            held, quota = self.held[label] + taken[label], self._quota(label)
            if run.is_held or held + count > max(quota, (self.counts[label] - 1) // 2):
                return None
            if held < quota:
                worth += WANTED * count if held else NEW_CLASS
            else:
                worth += min(SURPLUS, -NEW_CLASS / quota) * count  # training misses scarce events most
        return worth

    def _worth_of_cut(self, gap: Gap, beyond: Run | None) -> float:
        """A long pause should keep events beside it in training, so that a first model can judge it."""
        if gap.cuts_an_event or (gap.is_long and (beyond is None or beyond.is_held)):
            return LAST_RESORT
        return 1.0 if beyond is None or beyond.is_held else min(1.0, (gap.end - gap.start) / self.typical / 4)

    def _parts(self, timeline: Timeline) -> Parts:
        gaps, duration = timeline.gaps, timeline.gaps[-1].end
        validation, with_margins = [], []
        for first, last in _blocks(timeline):
            before, after = gaps[first], gaps[last + 1]
            margin_start, start = self._cut(before.end, before.start, before, is_edge=first == 0)
            margin_end, end = self._cut(after.start, after.end, after, is_edge=after is gaps[-1])
            validation.append((start, end))
            with_margins.append((margin_start, margin_end))
        return Parts(tuple(without([(0.0, duration)], with_margins)), tuple(validation))

    def _cut(self, near: float, far: float, gap: Gap, is_edge: bool) -> tuple[float, float]:
        """Where training and validation end in a gap, whose end `near` touches the held events."""
        length, direction = gap.end - gap.start, 1 if far > near else -1
        if not length or (is_edge and not gap.is_long):
            return far, far
        margin = min(self.typical, length / 2)
        if not gap.is_long:
            kept = (length - margin) / 2
        else:  # in a pause that nobody vouches for, the sounds may go on right after the last label
            kept = min(self.share * length if gap.is_known else self.typical / 4, length / 5)
            margin = min(margin, length / 5)
        digits = ceil(-log10(min(margin, kept) / 4))
        return round(near + direction * (kept + margin), digits), round(near + direction * kept, digits)


def _runs(events: Sequence[Event], duration: float, size: int) -> list[Run]:
    """The `events` are sorted. Where they overlap without end, a run ends after `size` of them."""
    runs: list[Run] = []
    for event in events:
        run = runs[-1] if runs else None
        if not run or event.onset >= run.end or (run.counts.total() >= size and event.onset > run.start):
            runs.append(run := Run(event.onset, event.offset))
        run.end = min(max(run.end, event.offset), duration)
        run.counts[event.label] += 1
    return runs


def _gaps(runs: list[Run], duration: float, pauses: Collection[float], known: list[Stretch]) -> Iterator[Gap]:
    """`pauses` are the starts of the long ones."""
    starts, ends = [0.0, *(run.end for run in runs)], [*(run.start for run in runs), duration]
    for start, end in zip(starts, ends, strict=True):
        if start in pauses and start < end:
            yield Gap(start, end, is_long=True, is_known=not total(without([(start, end)], known)))
        else:
            yield Gap(min(start, end), end, cuts_an_event=start > end)


def _blocks(timeline: Timeline) -> Iterator[tuple[int, int]]:
    """The first and last run of each row of held ones. A long pause that nobody vouches for ends a row."""
    rows, pauses = [], 0
    for run, gap in zip(timeline.runs, timeline.gaps, strict=False):
        pauses += gap.is_long and not gap.is_known
        rows.append((run.is_held, pauses))
    for (is_held, _), row in groupby(range(len(rows)), key=rows.__getitem__):
        if is_held:
            indices = list(row)
            yield indices[0], indices[-1]
