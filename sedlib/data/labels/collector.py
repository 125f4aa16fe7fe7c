"""Gathers the clips and faults of one label file. The rules for a valid event live here, for all formats."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from math import inf, isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sedlib.data.records import Clip, Event, Labels
from sedlib.util.errors import InputError

if TYPE_CHECKING:
    from sedlib.config.labels import LabelOptions

MAX_BYTES = 256 * 2**20
MAX_LISTED_FAULTS = 20


class Unreadable(Exception):
    """A fault that ends the reading of a file. Its arguments are the cause and, optionally, the line."""


class Collector:
    def __init__(
        self, path: Path, options: "LabelOptions | None" = None, find_name: Callable[[], str] = str
    ) -> None:
        self.path, self._options, self._find_name = path, options, find_name
        self.events: defaultdict[str, list[Event]] = defaultdict(list)
        self.untimed: defaultdict[str, set[str]] = defaultdict(set)
        self._faults: list[tuple[int, str]] = []
        self.faulty_lines: set[int] = set()
        self.as_played = False  # set by the readers of audio editors' formats

    @cached_property
    def audio_name(self) -> str:
        """The recording of a file that names none. Asking for it makes it a clip, with or without events."""
        name = self._find_name()
        self.add_clip(name)
        return name

    def option(self, name: str) -> Any:
        """A field of LabelOptions. All default to None, so that reading without options needs no pydantic."""
        return getattr(self._options, name) if self._options else None

    def fault(self, cause: str, line: int | None = None) -> None:
        self._faults.append((line or 0, cause))
        if line:
            self.faulty_lines.add(line)

    def add_clip(self, name: str) -> None:
        self.events.setdefault(name, [])

    def add_untimed(self, name: str, label: str) -> None:
        self.add_clip(name)
        self.untimed[name].add(label)

    def add(
        self,
        name: str,
        onset: float | None,
        offset: float | None,
        label: str,
        score: float | None = None,
        line: int | None = None,
    ) -> None:
        events = self.events[name]
        if line in self.faulty_lines:
            return
        if onset is None or offset is None:
            self.fault(f"the {'onset' if onset is None else 'offset'} is empty", line)
        elif 0 <= onset < offset < inf and label:
            events.append(Event(onset, offset, label, score, line, self.as_played))
        elif causes := self._causes(onset, offset, label):
            for cause in causes:
                self.fault(f"{label or 'the event'} from {onset:.10g} to {offset:.10g} s {cause}", line)
        else:
            half = self.option("point_seconds") / 2
            span = max(0.0, round(onset - half, 9)), round(onset + half, 9)
            events.append(Event(*span, label, score, line, self.as_played))

    def _causes(self, onset: float, offset: float, label: str) -> list[str]:
        checks = {
            "has an empty label": not label,
            "has a time that is not finite": not (isfinite(onset) and isfinite(offset)),
            "has a negative time": min(onset, offset) < 0,
            "ends before it starts": offset < onset,
            "is a point label; set point_seconds to widen such labels": onset == offset < inf
            and not self.option("point_seconds"),
        }
        return [cause for cause, applies in checks.items() if applies]

    @property
    def labels(self) -> Labels:
        return {
            name: Clip(tuple(events), frozenset(self.untimed.get(name, ())))
            for name, events in self.events.items()
        }

    @property
    def faults(self) -> list[str]:
        return [
            f"{self.path}:{line}: {cause}" if line else f"{self.path}: {cause}"
            for line, cause in sorted(self._faults, key=lambda fault: fault[0])
        ]


def require_size(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise Unreadable(f"larger than the limit of {MAX_BYTES >> 20} MB for a label file")


def read_text(path: Path) -> str:
    require_size(path)
    try:
        return path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Unreadable("not UTF-8 text; save the file as UTF-8", line) from None


def raise_faults(faults: list[str]) -> None:
    if len(faults) == 1:
        raise InputError(faults[0])
    if faults:
        more = [f"and {len(faults) - MAX_LISTED_FAULTS} more"] if len(faults) > MAX_LISTED_FAULTS else []
        raise InputError("\n  ".join([f"{len(faults)} faults:", *faults[:MAX_LISTED_FAULTS], *more]))
