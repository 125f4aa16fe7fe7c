"""Numbers and times as people type them."""

import re
from unicodedata import normalize

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*(?!\1)([.,]\d+)?")
_THOUSANDS_OR_DECIMALS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]\d(?:[.,]\d*)?)")
_WITH_UNIT = re.compile(r"(.{1,30}?) ?(m?)s(?:ec)?")


def plain(cell: str) -> str:
    """With ordinary digits, and without the separators that can only part thousands."""
    cell = normalize("NFKC", cell).strip()
    if (grouped := _GROUPED.fullmatch(cell)) and not may_be_thousands(cell):
        return cell.replace(grouped[1], "")
    return cell


def may_be_thousands(cell: str) -> bool:
    """As in 1,500 and 1.500."""
    return bool(_THOUSANDS_OR_DECIMALS.fullmatch(cell))


def to_number(cell: str) -> float | None:
    if cell.replace(".", "", 1).isdecimal():  # most cells, quickly
        return float(cell)
    cell = plain(cell)
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def stated_seconds(cell: str) -> float | None:
    """Of a time that shows its own unit: 1:03.5, 00:01:03.500, 63.5 s or 63500 ms."""
    cell = plain(cell)
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, seconds = clock.groups("0")
        return round(3600 * int(hours) + 60 * int(minutes) + float(seconds.replace(",", ".")), 9)
    if not (match := _WITH_UNIT.fullmatch(cell)) or (number := to_number(match[1])) is None:
        return None
    if not match[2]:
        return number
    return None if may_be_thousands(match[1]) else number / 1000


def to_seconds(cell: str) -> float | None:
    number = to_number(cell)
    return stated_seconds(cell) if number is None else number


def is_number(cell: str) -> bool:
    return to_number(cell) is not None


def is_time(cell: str) -> bool:
    return to_seconds(cell) is not None
