"""What field recorders put into their files: GUANO metadata, and AudioMoth's comment and left-out pauses."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np

from sedlib.util.errors import InputError

# In place of a pause, a triggered AudioMoth writes one block: 32 samples of 1 or -1, which spell the
# pause's length in such blocks from the lowest bit up, and then zeros.
MARKER_FRAMES = 256
MARKER_BITS = 32
MAX_TRIGGERED_FRAMES = 2**32  # twice what the firmware allows
MAX_RATE = 100_000_000

_TRIGGERED_NAME = re.compile(r"(\d{6}|^[0-9A-F]{8})T(?![0-9A-Z])", re.IGNORECASE)
_RECORDED_AT = re.compile(r"Recorded at (\S+ \S+) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)")


def parse_guano(chunk: bytes) -> dict[str, str]:
    fields = (line.partition(":") for line in chunk.decode(errors="replace").replace("\0", " ").split("\n"))
    return {key.strip(): value.strip() for key, _, value in fields}


def true_rate(path: Path, rate: int, guano: Mapping[str, str]) -> int:
    """The rate of recording, of a file that plays at `rate`."""
    factor, stated = time_expansion(path, guano), _number(guano.get("Samplerate", ""))
    if not 1 <= rate * factor <= MAX_RATE and factor != 1:
        raise InputError(f"{path}: GUANO's time expansion, TE: {guano['TE']}, gives no usable sample rate")
    # The header may have the true rate already, or a rounded share of it.
    is_stated = factor != 1 and stated >= 1 and (stated == rate or abs(stated - rate * factor) < factor)
    return round(stated if is_stated else rate * factor)


def time_expansion(path: Path, guano: Mapping[str, str]) -> float:
    if math.isnan(factor := _number(guano.get("TE") or "1")):
        raise InputError(f"{path}: GUANO's time expansion, TE: {guano['TE'][:20]}, is not a number")
    return factor or 1


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan


def stated_start(guano: Mapping[str, str], comment: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.fromisoformat(guano.get("Timestamp", ""))
    if match := _RECORDED_AT.match(comment):
        clock, sign, hours, minutes = match.groups("")
        with suppress(ValueError):
            zone = f"{sign or '+'}{hours:0>2}{minutes:0>2}"
            return datetime.strptime(f"{clock} {zone}", "%H:%M:%S %d/%m/%Y %z")
    return None


def may_be_triggered(path: Path, comment: str) -> bool:
    return bool(_TRIGGERED_NAME.search(path.stem)) or ("AudioMoth" in comment and "threshold" in comment)


def find_pauses(path: Path, blocks: Iterable[np.ndarray]) -> tuple[tuple[int, int], ...]:
    """Each marker's first frame in the file, and the frames that it stands for. From 16-bit mono."""
    pauses = tuple(_markers(blocks))
    if sum(frames for _, frames in pauses) > MAX_TRIGGERED_FRAMES:
        raise InputError(f"{path}: damaged: its pauses are longer than any AudioMoth recording")
    return pauses


def _markers(blocks: Iterable[np.ndarray]) -> Iterator[tuple[int, int]]:
    """At any frame, since a copy in another format has lost their alignment with the disk's sectors."""
    samples, position = np.empty(0, np.int16), 0
    for block in blocks:
        samples = np.concatenate([samples, block[:, 0]])
        if len(samples) < MARKER_FRAMES:
            continue
        spans = np.lib.stride_tricks.sliding_window_view(samples, MARKER_FRAMES)
        starts = np.flatnonzero((np.abs(spans[:, MARKER_BITS - 1]) == 1) & (spans[:, MARKER_BITS] == 0))
        starts = starts[(np.abs(spans[starts, :MARKER_BITS]) == 1).all(axis=1)]
        for start in starts[~spans[starts, MARKER_BITS:].any(axis=1)].tolist():
            if count := sum(1 << bit for bit in range(MARKER_BITS) if spans[start, bit] == 1):
                yield position + start, count * MARKER_FRAMES
        samples, position = samples[len(spans) :], position + len(spans)
