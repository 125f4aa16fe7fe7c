"""The start time that a field recorder writes into a file's name or its metadata."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path, PurePath

from sedlib.data.audio.decoders import open_decoder

# 20240512_053000, 20240512T053000+1000, 2024-05-12 05.30.00, 20240512$053000Z, 20240512T053000.25+10:00,
# and 20240512_053000_250, as AudioMoth's and Wildlife Acoustics' programs name the pieces of a file
_DATE_AND_TIME = re.compile(
    r"(?<!\d)(?=((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)[-_ T$]?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)"
    r"(?:[.,](\d{1,9})(?!\d)|_(\d{3})$)?"
    r"(?:[ _]?\(?(?:UTC|GMT)?([+-](?:0\d|1[0-4]):?(?:00|30|45)|\+(?:0\d|1[0-4]))(?!\d)"
    r"|(Z|[ _]?\(?(?:UTC|GMT)(?![+-]\d))(?![a-zA-Z]))?)"
)
_SERIAL_AND_TIME = re.compile(r"\d+\.(\d{12})")  # 5678.240512053000
_UNIX_TIME = re.compile(r"(?=.*[A-F])[5-7][0-9A-F]{7}")  # 5E92B380


def start_time(name: str) -> datetime | None:
    """With a time zone only where the name states or implies one."""
    stem = PurePath(name).stem
    if match := _SERIAL_AND_TIME.fullmatch(stem):
        stem = f"20{match[1]}"
    if _UNIX_TIME.fullmatch(stem):
        return datetime.fromtimestamp(int(stem, 16), UTC)
    for *digits, fraction, milliseconds, offset, utc in _DATE_AND_TIME.findall(stem):
        with suppress(ValueError):  # a serial number that looks like a date
            clock = "{}-{}-{}T{}:{}:{}".format(*digits)
            return datetime.fromisoformat(f"{clock}.{fraction or milliseconds or 0}{'Z' if utc else offset}")
    return None


def recording_start(path: Path) -> datetime | None:
    """The name comes first, since the pieces of a split file may all keep its metadata."""
    named = start_time(path.name)
    with open_decoder(path) as decoder:
        stated = decoder.began
    if not (named and stated):
        return named or stated
    zoned = named.replace(tzinfo=named.tzinfo or stated.tzinfo)
    stated = stated.replace(tzinfo=stated.tzinfo or named.tzinfo)
    if abs((zoned - stated).total_seconds()) >= 1:
        return named
    return zoned.replace(microsecond=named.microsecond or stated.microsecond)
