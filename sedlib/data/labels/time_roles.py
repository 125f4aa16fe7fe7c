"""Finds the columns that hold a table's times."""

import re
from itertools import pairwise

from sedlib.data.labels import titles
from sedlib.data.labels.layouts import is_audioset
from sedlib.data.labels.numbers import is_number, is_time, to_seconds
from sedlib.data.labels.roles import Search, numeric
from sedlib.data.labels.table import Column

USUAL_TIMES = ("onset", "offset"), ("begintime", "endtime")


def take_times(search: Search) -> None:
    roles = search.roles
    if "start" in search.settled and not roles.start:
        return
    search.take("start", lambda: _time(search, "start"))
    if not roles.start and (roles.length or _time(search, "length")):  # Kaleidoscope and Sonic Visualiser
        search.take("start", lambda: next(iter(search.titled(("offset", "frame"))), None))
        search.take("start", lambda: numeric(search.titled(("time",))))
    search.take("end", lambda: _time(search, "end"))
    if roles.start and not roles.end:
        search.take("length", lambda: _time(search, "length"))
    if roles.start and (roles.end or roles.length):
        if "start" not in search.settled and _are_times_of_source(search):
            roles.start = roles.end = roles.length = None
            search.settled.add("start")
        return
    lone = roles.start or roles.end or _moment(search)
    if lone and lone is not roles.end and search.option("point_seconds"):
        search.give("start", lone)
    elif lone and (lone.holds_some(is_time) or not lone.values):
        raise search.table.error(
            "times need two columns, such as onset and offset; set start_column, and end_column or "
            "length_column. For points in time set point_seconds, and for tags set start_column to none"
        )
    else:
        roles.start = roles.end = roles.length = None


def _moment(search: Search) -> Column | None:
    """A column with one time for each row. Beside a date or a place, a clock tells the time of day."""
    is_dated = any(key.startswith(("date", "lat")) for key in search.keys)
    columns = search.titled(("time", "timestamp", "seconds"))
    return next((one for one in columns if one.holds_some(is_number if is_dated else is_time)), None)


def _time(search: Search, role: str) -> Column | None:
    """Filled columns first, then the event's own, then by unit. A clock beside seconds repeats them."""
    ranked: dict[tuple[object, ...], list[Column]] = {}
    partner = search.roles.start and titles.time_title(search.roles.start.key)
    for column in search.free:
        if (title := titles.time_title(column.key)) and title.role == role and not _is_whale(search, column):
            is_usual = any(column.key in pair and pair[0] in search.keys for pair in USUAL_TIMES)
            rank = (
                not column.holds_some(is_time),
                not title.is_plain,
                bool(partner and partner.unit != title.unit),
                titles.UNITS.index(title.unit or "seconds"),
                not column.holds_some(is_number),
                not is_usual,
                column.key in ("offset", "dur"),
            )
            ranked.setdefault(rank, []).append(column)
    return search.one_of(ranked[min(ranked)], f"the {role}s", role) if ranked else None


def _is_whale(search: Search, column: Column) -> bool:
    """`fin` is an end only beside a French or Spanish start."""
    return column.key == "fin" and {"debut", "début", "inicio"}.isdisjoint(search.keys)


def _are_times_of_source(search: Search) -> bool:
    """A table of clips, such as UrbanSound8K's, may tell where each was cut from a longer recording."""
    recording, start, end = search.roles.recording, search.roles.start, search.roles.end
    if (
        not (recording and start and end and recording.values)
        or "onset" in search.keys
        or is_audioset(search.keys)
    ):
        return False
    if recording.key == "slicefilename" or "positivelabels" in search.keys:
        return True
    spans = list(zip(recording.cells, start.cells, end.cells, strict=True))
    if len(set(spans)) > len(recording.values) or not any(map(to_seconds, start.sample)):
        return False
    if all(_is_excerpt(*span) for span in spans):
        return True
    if source := search.titled(titles.SOURCE):
        raise search.table.error(
            f"{start.title} may count from the start of {recording.title} or of {source[0].title}; "
            f"set start_column to {start.title} for events, or to none for tags"
        )
    return False


def require_no_times(search: Search) -> None:
    """Times under unknown titles must not turn events into tags."""
    if search.roles.label and search.roles.label.key in ("eventlabels", "tags"):
        return
    others = [
        column
        for column in search.free
        if column.holds_mostly(is_time)
        and (column.key.startswith(("begin", "end")) or not titles.NOT_CLASS.fullmatch(column.key))
    ]
    for first, second in pairwise(others):
        cells = first.sample + second.sample
        are_times = all((time := to_seconds(cell)) is not None and time >= 0 for cell in cells)
        are_ids = all(map(str.isdigit, cells)) and not all(map(_is_before, first.sample, second.sample))
        if second.index == first.index + 1 and are_times and not are_ids:
            raise search.table.error(
                f"{first.title} and {second.title} may be times; set start_column, and end_column or "
                "length_column. For tags set start_column to none"
            )


def _is_excerpt(name: str, start: str, end: str) -> bool:
    """As AudioSet's are: ten seconds of a YouTube video, or named by its times, like a_30_40.wav."""
    if re.fullmatch(r"[\w-]{11}", name) and to_seconds(end) == (to_seconds(start) or 0) + 10:
        return True
    match = re.search(r"[_-](\d+(?:\.\d+)?)[_-](\d+(?:\.\d+)?)(\.[A-Za-z]\w+)?$", name)
    return bool(match and (float(match[1]), float(match[2])) == (to_seconds(start), to_seconds(end)))


def _is_before(first: str, second: str) -> bool:
    return (to_seconds(first) or 0) < (to_seconds(second) or 0)
