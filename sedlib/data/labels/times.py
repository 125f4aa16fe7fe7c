"""The times of a table's rows in seconds, from any unit, and from an end or a length."""

from math import inf
from statistics import median

from sedlib.data.labels import titles
from sedlib.data.labels.headless import BOX, REGION, TRACK
from sedlib.data.labels.numbers import is_number, may_be_thousands, plain
from sedlib.data.labels.roles import Roles
from sedlib.data.labels.table import MISSING, Column, Table

Times = list[float | None]

PER_SECOND = {"seconds": 1, "milliseconds": 1000, "minutes": 1 / 60}
DAY = 86_400


def read_times(table: Table, roles: Roles, open_ended: list[int]) -> tuple[Times, Times]:
    """Onsets and offsets. The rows `open_ended` last to the end of the recording."""
    if not roles.start:
        return [None] * len(table.lines), [None] * len(table.lines)
    first, second = roles.start, roles.end or roles.length or roles.start
    if first.lacks_some and second.lacks_some:  # as R writes a recording without events
        for row, cells in enumerate(zip(first.cells, second.cells, strict=True)):
            if MISSING.issuperset(cells):
                first.cells[row] = second.cells[row] = ""
    for row in open_ended:
        second.cells[row] = ""
    starts, others = table.parse(first, second, clock=True)
    lengths = others if roles.length and not roles.end else None
    stated = _stated_unit(first, table), _stated_unit(second, table)
    unit = table.collector.option("time_unit") or next(filter(None, stated), None)
    unit = unit or _unstated_unit(table, first, second, starts, others, lengths)
    _require_one_reading(table, first, second, unit)
    starts = _with_minutes(_in_seconds(starts, first, stated[0] or unit, table), first, table)
    ends = _with_minutes(_in_seconds(others, second, stated[1] or unit, table), second, table)
    if lengths is not None:
        pairs = zip(starts, ends, strict=True)
        ends = [
            length if start is None or length is None else round(start + length, 9) for start, length in pairs
        ]
    for row in open_ended:
        ends[row] = inf
    return starts, ends


def _stated_unit(column: Column, table: Table) -> str | None:
    title, ending = titles.time_title(column.key), titles.unit_in(column.title)
    if title and title.is_clock and not table.collector.option("time_unit"):
        _require_colons(column, table)
    if title and ending != "seconds":  # t_min is not in minutes
        ending = title.unit
    return ending or table.unit_below(column)


def _require_colons(column: Column, table: Table) -> None:
    """Under `mm.ss`, people type 1.30 for 90 s, and a spreadsheet may save such a time as a part of a day."""
    if column.values and all(map(is_number, column.values)):
        raise table.error(
            f"{column.title} holds plain numbers, such as {column.sample[0]}; write 1:30 for 90 s, "
            "or set time_unit to seconds"
        )


def _with_minutes(seconds: Times, column: Column, table: Table) -> Times:
    """A time may be typed into two columns, such as `start_min` and `start_sec`."""
    title = titles.time_title(column.key)
    if not title or title.unit not in (None, "seconds"):
        return seconds
    wanted = title._replace(unit="minutes")
    minutes = next((other for other in table.columns if titles.time_title(other.key) == wanted), None)
    if not (minutes and minutes.values and all(map(str.isdecimal, minutes.values))):
        return seconds
    if any(time and time >= 60 for time in seconds):  # so they are whole times
        return seconds
    table.collector.columns[title.role] = f"{minutes.title} + {column.title}"
    pairs = zip(minutes.cells, seconds, strict=True)
    return [None if time is None else round(60 * int(cell or 0) + time, 9) for cell, time in pairs]


def _unstated_unit(
    table: Table, first: Column, second: Column, starts: Times, ends: Times, lengths: Times | None
) -> str:
    """Seconds, unless the numbers are whole and so large that they may count something else."""
    if not (first.sample and all(plain(cell).isdigit() for c in (first, second) for cell in c.cells if cell)):
        return "seconds"
    spans = [(start, end) for start, end in zip(starts, ends, strict=True) if start is not None and end]
    if lengths is not None:
        spans = [(start, start + length) for start, length in spans]
    latest = max((end for _, end in spans), default=0)
    are_long = latest > 7 * DAY or (latest >= 1000 and median(end - start for start, end in spans) >= 100)
    is_layer = table.is_headless and table.keys in (REGION, BOX)  # Sonic Visualiser writes either unit
    is_track = table.is_headless and table.header.separator == "\t" and table.keys[:3] == TRACK
    has_seconds = is_track or "eventlabel" in table.keys or "begintime" in table.keys
    if table.collector.option("sample_rate") and (are_long or not has_seconds):
        return "samples"
    if is_layer or (are_long and not has_seconds):
        raise table.error(
            "whole numbers may be samples, milliseconds or seconds; set time_unit, or sample_rate for samples"
        )
    return "seconds"


def _require_one_reading(table: Table, first: Column, second: Column, unit: str) -> None:
    """1,500 is a decimal among seconds, except beside whole numbers in a file that is split at commas."""
    if unit in ("seconds", "minutes") and not (table.header.separator == "," and "," in "".join(first.cells)):
        return
    cells = first.values | second.values
    marked = [cell for cell in cells if not cell.isdigit()]
    if (
        marked
        and all(map(may_be_thousands, marked))
        and (unit in ("milliseconds", "samples") or len(marked) < len(cells))
    ):
        raise table.error(
            f"{min(marked)} may have a decimal mark or a thousands separator; save plain numbers"
        )


def _in_seconds(times: Times, column: Column, unit: str, table: Table) -> Times:
    if unit == "seconds":
        return list(times)
    rate = PER_SECOND.get(unit) or table.collector.option("sample_rate")
    if not rate:
        raise table.error("the times are in samples; set sample_rate to read them")
    pairs = zip(times, column.cells, strict=True)
    return [time if time is None or not is_number(cell) else round(time / rate, 9) for time, cell in pairs]
