"""Gathers the clips and faults of one label file. The rules for a valid event live here, for all formats."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from math import inf, isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sedlib.data.labels.meanings import Kind, meaning
from sedlib.data.records import ANY, Clip, Event, Labels
from sedlib.util.errors import InputError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

    from sedlib.config.labels import LabelOptions

MAX_BYTES = 256 * 2**20
HEAD_CHARACTERS = 1 << 16
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_LISTED_FAULTS = 20
EDGES = ("annotation_start", "annotation_end")


class Unreadable(Exception):
    """A fault that ends the reading of a file. Its arguments are the cause and, optionally, the line."""


class Row(NamedTuple):
    """The arguments of `Collector.add`."""

    name: str
    onset: float | None
    offset: float | None
    label: str
    score: float | None
    line: int
    band: tuple[float, float] | None
    channel: int | None
    verdict: Kind


class Collector:
    def __init__(
        self, path: Path, options: "LabelOptions | None" = None, find_name: Callable[[], str] = str
    ) -> None:
        self.path, self._options, self._find_name = path, options, find_name
        self.events: defaultdict[str, list[Event]] = defaultdict(list)
        self.untimed: defaultdict[str, set[str]] = defaultdict(set)
        self._stretches: defaultdict[str, list[tuple[Kind, Event]]] = defaultdict(list)
        self.columns: dict[str, str] = {}  # titles by role, set by the reader of tables
        self.warnings: list[str] = []
        self._faults: list[tuple[int, str]] = []
        self._place = ""
        self._one_class: str | None = self.option("one_class")
        self._has_blank_labels = False
        self.faulty_lines: set[int] = set()
        self.as_played = False  # set by the readers of audio editors' formats

    @cached_property
    def audio_name(self) -> str:
        """The recording of a file that names none. Asking for it makes it a clip, with or without events."""
        self.add_clip(self.namesake)
        return self.namesake

    @cached_property
    def namesake(self) -> str:
        return self._find_name()

    def read_text(self) -> str:
        match = _decoded(self.path)
        if match.encoding == "cp1252":
            self.warn("is not Unicode, and was read as Windows-1252; if names look wrong, save it as UTF-8")
        return str(match)

    def for_part(self, place: str | None) -> "Collector":
        """For one sheet of a workbook, whose faults then name it. `take` adds what it has gathered."""
        part = Collector(self.path, self._options, self._find_name)
        part._place = f"{place}: " if place else ""
        return part

    def take(self, part: "Collector") -> None:
        self.events |= part.events
        self.untimed |= part.untimed
        self._stretches |= part._stretches
        self._faults += part._faults
        self.warnings += part.warnings
        self.columns = self.columns or part.columns
        self.as_played, self._has_blank_labels = part.as_played, part._has_blank_labels

    def warn(self, remark: str) -> None:
        if remark not in self.warnings:
            self.warnings.append(remark)

    def finish(self) -> None:
        if self._has_blank_labels and not any(self.events.values()):
            self.warn("has only blank labels, which are uncertain stretches; one_class gives them a class")

    def option(self, name: str) -> Any:
        """A field of LabelOptions. All default to None, so that reading without options needs no pydantic."""
        return getattr(self._options, name) if self._options else None

    def fault(self, cause: str, line: int | None = None) -> None:
        self._faults.append((line or 0, self._place + cause))
        if line:
            self.faulty_lines.add(line)

    def add_clip(self, name: str) -> None:
        self.events.setdefault(name, [])

    def clear(self) -> None:
        self.events.clear()

    def add_untimed(self, name: str, label: str, verdict: Kind = "events") -> None:
        """A tag, or a stretch that is the whole recording."""
        self.add_clip(name)
        kind, label = self._judged(label, verdict)
        if kind == "events":
            self.untimed[name].add(label)
        elif kind not in EDGES:
            self._stretches[name].append((kind, Event.throughout(label)))

    def add(
        self,
        name: str,
        onset: float | None,
        offset: float | None,
        label: str,
        score: float | None = None,
        line: int | None = None,
        band: tuple[float, float] | None = None,
        channel: int | None = None,
        verdict: Kind = "events",
    ) -> None:
        events = self.events[name]
        if line in self.faulty_lines:
            return
        kind, subject = meaning(label)
        if kind != "events" or verdict != "events" or self._one_class:
            kind, subject = self._judged(label, verdict)
        if onset is None or offset is None:
            self.fault(f"the {'onset' if onset is None else 'offset'} is empty", line)
            return
        if not 0 <= onset < offset < inf:
            if causes := self._causes(onset, offset, kind):
                for cause in causes:
                    self.fault(f"{label or 'the event'} from {onset:.10g} to {offset:.10g} s {cause}", line)
                return
            if onset == offset and kind not in EDGES:
                half = (self.option("point_seconds") or 0) / 2
                onset, offset = max(0.0, round(onset - half, 9)), round(onset + half, 9)
                if not half:  # a point that marks no class says nothing
                    return
        event = Event(onset, offset, subject, score, line, self.as_played, band=band, channel=channel)
        if kind == "events":
            events.append(event)
        else:
            self._stretches[name].append((kind, event))

    def _judged(self, label: str, verdict: Kind) -> tuple[Kind, str]:
        kind, subject = meaning(label)
        if self._one_class and (subject != ANY or not label):
            kind, subject = kind if label else "events", self._one_class
        self._has_blank_labels |= not label and subject == ANY and verdict == "events"
        return verdict if verdict != "events" and kind in ("events", "unknown") else kind, subject

    def _causes(self, onset: float, offset: float, kind: Kind) -> list[str]:
        is_open_ended = offset == inf and kind != "events"
        checks = {
            "has a time that is not finite": not (isfinite(onset) and (isfinite(offset) or is_open_ended)),
            "has a negative time": min(onset, offset) < 0,
            "ends before it starts": offset < onset,
            "is a point label; set point_seconds to widen such labels": onset == offset < inf
            and kind in ("events", "reviewed")
            and not self.option("point_seconds"),
        }
        return [cause for cause, applies in checks.items() if applies]

    @property
    def labels(self) -> Labels:
        return {name: self._clip(name) for name in self.events}

    def _clip(self, name: str) -> Clip:
        events, untimed = tuple(self.events[name]), frozenset(self.untimed.get(name, ()))
        if not (stretches := self._stretches.get(name)):
            return Clip(events, untimed)
        absent, unknown, reviewed = (
            tuple(stretch for its_kind, stretch in stretches if its_kind == kind)
            for kind in ("absent", "unknown", "reviewed")
        )
        return Clip(events, untimed, absent, unknown, reviewed + self._between_edges(stretches))

    def _between_edges(self, stretches: list[tuple[Kind, Event]]) -> tuple[Event, ...]:
        """From each start to the next end. The recording's own start and end stand in for a missing one."""
        edges = sorted(
            (one.onset, True) if kind == "annotation_start" else (one.offset, False)
            for kind, one in stretches
            if kind in EDGES
        )
        spans = [] if not edges or edges[0][1] else [[0.0, inf]]
        for time, is_start in edges:
            if not is_start:
                spans[-1][1] = time
            elif not spans or spans[-1][1] < inf:
                spans.append([time, inf])
        return tuple(Event(start, end, ANY, as_played=self.as_played) for start, end in spans if start < end)

    @property
    def faults(self) -> list[str]:
        return [
            f"{self.path}:{line}: {cause}" if line else f"{self.path}: {cause}"
            for line, cause in sorted(self._faults, key=lambda fault: fault[0])
        ]


def band_between(low: float | None, high: float | None) -> tuple[float, float] | None:
    """Editors write -1 for a limit that is not set."""
    return (max(low, 0.0), high) if low is not None and high and max(low, 0) < high < inf else None


def require_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"larger than the limit of {MAX_BYTES >> 20} MB for a label file")


def _decode(content: bytes) -> "CharsetMatch | None":
    """The first encoding that fits. How likely the text looks must not count, so one byte is judged."""
    from charset_normalizer import from_bytes  # here, so that `make gpu` does without it

    return from_bytes(
        content, cp_isolation=ENCODINGS, steps=1, chunk_size=1, preemptive_behaviour=False
    ).best()


def _decoded(path: Path) -> "CharsetMatch":
    require_size(path)
    match = _decode(path.read_bytes())
    if match is None or "\0" in str(match):
        raise Unreadable("not text in UTF-8, UTF-16 or Windows-1252; save the file as UTF-8")
    return match


def read_text(path: Path) -> str:
    return str(_decoded(path))


def read_head(path: Path) -> str:
    """Enough to tell the format, even of a file that will be refused. Empty only if the file is blank."""
    with path.open("rb") as file:
        match = _decode(file.read(-1 if path.stat().st_size <= MAX_BYTES else HEAD_CHARACTERS))
    return "\ufffd" if match is None else str(match)[:HEAD_CHARACTERS].replace("\0", "")


def raise_faults(faults: list[str]) -> None:
    if len(faults) == 1:
        raise InputError(faults[0])
    if faults:
        more = [f"and {len(faults) - MAX_LISTED_FAULTS} more"] if len(faults) > MAX_LISTED_FAULTS else []
        raise InputError("\n  ".join([f"{len(faults)} faults:", *faults[:MAX_LISTED_FAULTS], *more]))
