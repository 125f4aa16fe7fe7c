"""Tells a label file's format from its first lines."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from sedlib.data.labels import (
    elan,
    headless,
    jams,
    label_studio,
    sonic_visualiser,
    textgrid,
    titles,
    workbook,
)
from sedlib.data.labels.collector import Collector, Unreadable, read_head
from sedlib.data.labels.columns import find_roles
from sedlib.data.labels.layouts import is_name_list, is_raven, is_sonic_visualiser
from sedlib.data.labels.names import is_recording_name
from sedlib.data.labels.numbers import is_time
from sedlib.data.labels.roles import NONE
from sedlib.data.labels.rows import read_table
from sedlib.data.labels.table import HEAD_CHARACTERS, Start, Table, column_key, starts
from sedlib.util.folders import suffix_of

if TYPE_CHECKING:
    from sedlib.config.labels import LabelOptions

Reader = Callable[[Collector], None]
TableReader = Callable[[str, Collector], None]

ONLY_LABELS = frozenset({".eaf", ".textgrid", ".jams", ".svl", ".ann", ".lab"})
MAX_SPACED_TITLES = 5
_JSON_START = re.compile(r'"(start|onset|begin)\w{0,20}"\s*:\s*[\d[]', re.IGNORECASE)
_JSON_END = re.compile(r'"(end|offset|stop|dur)\w{0,20}"\s*:\s*[\d[]', re.IGNORECASE)


def is_label_file(path: Path, options: "LabelOptions | None" = None) -> bool:
    """Whether the content is in a label format, faults or not. An empty .txt is a track without labels."""
    return path.is_file() and find_reader(path, options) is not None


def find_reader(path: Path, options: "LabelOptions | None" = None) -> Reader | None:
    collector = Collector(path, options)
    if suffix_of(path.name) in workbook.SUFFIXES:
        with suppress(Unreadable):
            if any(_find_table_reader(text, collector) for text in workbook.sheets(path).values()):
                return _read_workbook
        return None
    head = read_head(path)
    opening = head.lstrip()[:1000]
    if opening.startswith("ooBinaryFile"):
        return textgrid.refuse_binary
    if "ooTextFile" in opening and "TextGrid" in opening:
        return textgrid.read
    if opening.startswith("<") and "<sv>" in opening:
        return sonic_visualiser.read_svl
    if opening.startswith("<") and "<ANNOTATION_DOCUMENT" in head:
        return elan.read
    if opening.startswith(("{", "[")) and label_studio.is_json(head):
        return label_studio.read_json
    if opening.startswith("{") and jams.is_jams(head, path):
        return jams.read
    if not opening and suffix_of(path.name) in (".txt", ".ann"):
        return _read_empty_track
    if suffix_of(path.name) == ".json" or not (read := _find_table_reader(head, collector)):
        return None
    return lambda collector: read(collector.read_text(), collector)


def _find_table_reader(text: str, collector: Collector) -> TableReader | None:
    """A title above a table splits at spaces too, so that separator is tried last."""
    lines = sorted(starts(text), key=lambda start: start.separator == " ")
    tops: dict[str, Start] = {}  # per separator, the first line with several cells
    for start in lines:
        top = tops.setdefault(start.separator, start) if len(start.filled) > 1 else start
        if label_studio.is_header(start, text):
            return partial(label_studio.read_csv, start)
        if _is_header(start, text, collector):
            return partial(_read_below, start)
        if headless.starts_with_times(start):
            if top is start:
                return partial(_read_from, start)
            if start.separator == " " or all(map(is_time, start.filled)):  # prose, or a table of numbers
                return None
            # The line above is a header of unknown titles, or else a faulty row.
            is_header = len(top.filled) >= len(start.filled) and not any(map(is_time, top.cells))
            if is_header and start.cells[0] == start.cells[1]:  # two counters, as in a recorder's log
                return None
            return partial(_read_below if is_header else _read_from, top)
    for separator, top in tops.items():
        rows = (start for start in lines if start.separator == separator and len(start.filled) > 1)
        if all(map(headless.starts_with_name, rows)):
            return partial(_read_from, top)
    return None


def _is_header(start: Start, text: str, collector: Collector) -> bool:
    """Its titles name two of the recording, the times and the class, or the cells below make up for one."""
    keys = start.keys
    if is_name_list(keys) or is_raven(keys) or is_sonic_visualiser(keys):
        return True
    if start.separator == " " and len(keys) > MAX_SPACED_TITLES:  # a sentence about such a table
        return False
    if len(start.filled) < 2 or any(map(is_recording_name, start.cells)) or is_time(start.cells[0]):
        return False

    def is_chosen(*options: str) -> bool:
        chosen = (collector.option(option) or NONE for option in options)
        return any(title != NONE and column_key(title) in keys for title in chosen)

    times = {title.role for key in keys if (title := titles.time_title(key))}
    has_span = {"start", "end"} <= times or is_chosen("start_column", "end_column", "length_column")
    has_name = not set(keys).isdisjoint(titles.RECORDING) or is_chosen("recording_column")
    has_class = not set(keys).isdisjoint(titles.CLASS) or is_chosen("label_column")
    if has_name + has_class + has_span >= 2:
        return True
    if start.separator == " " or not (has_name or has_class or times or set(keys) & set(titles.OTHER_CLASS)):
        return False
    with suppress(Unreadable):
        head = text[: text.rfind("\n", 0, HEAD_CHARACTERS) + 1] if len(text) >= HEAD_CHARACTERS else text
        roles = find_roles(Table.below(start, head, collector))
        is_timed = bool(roles.start and roles.start.holds_mostly(is_time))
        return bool((roles.label or roles.classes or is_timed) and (roles.recording or is_timed))
    return False


def _read_below(header: Start, text: str, collector: Collector) -> None:
    read_table(Table.below(header, text, collector, by_line=is_raven(header.keys)))


def _read_from(first: Start, text: str, collector: Collector) -> None:
    read_table(headless.table_from(text, first, collector))


def _read_empty_track(collector: Collector) -> None:
    collector.add_clip(collector.audio_name)


def _read_workbook(collector: Collector) -> None:
    sheets = workbook.chosen_sheets(collector)
    readers = {name: read for name, text in sheets.items() if (read := _find_table_reader(text, collector))}
    if not readers:
        _read_likeliest_table(next(filter(str.strip, sheets.values()), ""), collector)
    owners: dict[str, str] = {}
    for sheet, read in readers.items():
        part = collector.for_part(f"sheet {sheet}" if len(readers) > 1 else None)
        read(sheets[sheet], part)
        for name in part.events:
            if owners.setdefault(name, sheet) != sheet:
                raise Unreadable(f"the sheets {owners[name]} and {sheet} both describe {name}; set sheet")
        collector.take(part)
    for sheet in sheets.keys() - readers.keys():
        if readers and _has_label_rows(sheets[sheet]):
            collector.warn(f"the sheet {sheet} looks like labels, but was not read; set sheet to see why")


def read_unrecognised(collector: Collector) -> None:
    """For a file that was asked for by name. Its error tells which option would make it readable."""
    if suffix_of(collector.path.name) in workbook.SUFFIXES:
        _read_workbook(collector)
    else:
        _read_likeliest_table(collector.read_text(), collector)


def _read_likeliest_table(text: str, collector: Collector) -> None:
    if not text.strip():
        raise Unreadable("the file is empty")
    if suffix_of(collector.path.name) == ".json" or not (first := _likeliest_start(text)):
        raise Unreadable(
            "not a label file: expected a table such as filename, onset, offset, event_label, or labels from "
            "Raven, Audacity, Praat, ELAN, Label Studio, Sonic Visualiser or Scaper"
        )
    (_read_from if _is_row(first) else _read_below)(first, text, collector)


def _likeliest_start(text: str) -> Start | None:
    """The header, or else the first row, of a table in no known layout."""
    lines = [start for start in starts(text) if start.separator != " " and len(start.filled) > 1]
    if not lines or text.lstrip()[0] in "{[<":
        return None
    widest = max(lines, key=lambda start: ("filename" in start.keys, len(start.filled)))
    return (
        next(start for start in lines if start.separator == widest.separator) if _is_row(widest) else widest
    )


def _is_row(start: Start) -> bool:
    return "filename" not in start.keys and any(is_time(c) or is_recording_name(c) for c in start.cells)


def tables_in(path: Path) -> list[Table]:
    """A file's table, or each sheet's, whatever its columns mean. Empty unless all have a header."""
    collector = Collector(path)
    with suppress(Unreadable):
        is_workbook = suffix_of(path.name) in workbook.SUFFIXES
        texts = workbook.sheets(path).values() if is_workbook else [collector.read_text()]
        firsts = [(first, text) for text in texts if (first := _likeliest_start(text))]
        if not any(_is_row(first) for first, _ in firsts):
            return [Table.below(first, text, collector) for first, text in firsts]
    return []


def looks_like_labels(path: Path) -> bool:
    """For a file in no known layout: whether it has times, or says something of recordings."""
    suffix = suffix_of(path.name)
    if suffix in workbook.SUFFIXES:
        try:
            return any(map(_has_label_rows, workbook.sheets(path).values()))
        except Unreadable:
            return not path.name.startswith("~$")  # Excel's lock file
    head = read_head(path)
    if suffix == ".json":
        return bool(_JSON_START.search(head) and _JSON_END.search(head))
    return suffix in ONLY_LABELS or _has_label_rows(head)


def _has_label_rows(text: str) -> bool:
    for start in starts(text):
        cells = [cell.strip() for cell in start.filled]
        names, times = sum(map(is_recording_name, cells)), sum(map(is_time, cells))
        words = len(cells) - names - times
        has_span = any(is_time(a) and is_time(b) for a, b in pairwise(cells))
        says_more = (names and (words or times > 1)) or (has_span and (words or len(cells) == 2))
        if says_more and start.separator != " ":
            return True
    return False
