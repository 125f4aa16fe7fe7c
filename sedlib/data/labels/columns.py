"""Finds the role of each column of a table, by its title and its cells, unless an option names it."""

import re

from sedlib.data.labels import titles
from sedlib.data.labels.class_roles import further_classes, is_few_shot, take_classes
from sedlib.data.labels.layouts import is_audioset, is_name_list, is_raven, is_sonic_visualiser
from sedlib.data.labels.names import is_recording_name, path_parts
from sedlib.data.labels.roles import NONE, OPTIONS, Roles, Search, numeric
from sedlib.data.labels.table import Column, Table, column_key
from sedlib.data.labels.time_roles import require_no_times, take_times
from sedlib.data.labels.verdicts import find_verdict, warn_of_unused_verdicts


def find_roles(table: Table) -> Roles:
    search = Search(table)
    _take_chosen(search)
    search.take("recording", lambda: _recording(search))
    if is_name_list(search.keys):
        return search.roles
    take_times(search)
    search.take("score", lambda: numeric(search.titled(titles.SCORE)))
    search.take("channel", lambda: numeric(search.titled(titles.CHANNEL)))
    if search.roles.start:
        search.take("low", lambda: _limit(search, titles.LOW, "low"))
        search.take("high", lambda: _limit(search, titles.HIGH, "high"))
    take_classes(search)
    if search.roles.label and not search.option("one_class"):
        search.roles.further = further_classes(search, search.roles.label)
    search.take("verdict", lambda: find_verdict(search))
    warn_of_unused_verdicts(search)
    if not search.roles.start and "start" not in search.settled:
        require_no_times(search)
    _require_enough(search)
    return search.roles


def _take_chosen(search: Search) -> None:
    for role, option in OPTIONS.items():
        if not (chosen := search.option(option)):
            continue
        if column := _column(search, chosen):
            search.give(role, column)
        elif chosen.casefold() != NONE:
            _pass_over(search, option, chosen)
            continue
        search.settled.add(role)
    if search.settled & {"end", "length"} and (search.roles.end or search.roles.length):
        search.settled |= {"end", "length"}
    if (label := search.roles.label) and is_few_shot(label):
        search.roles.label, search.roles.classes = None, [label]
    if chosen := search.option("class_columns"):
        search.roles.classes = [column for title in chosen if (column := _column(search, title))]
        if not search.roles.classes:
            _pass_over(search, "class_columns", chosen[0])
        search.free = [column for column in search.free if column not in search.roles.classes]


def _column(search: Search, chosen: str) -> Column | None:
    """By its exact title, by its key, or by its number."""
    columns, key = search.table.columns, column_key(chosen)
    found = [c for c in columns if c.title == chosen] or [c for c in columns if key and c.key == key]
    found = found or [column for column in columns if str(column.index + 1) == chosen]
    return found[0] if found else None


def _pass_over(search: Search, option: str, chosen: str) -> None:
    """Options hold for all files of a project, which may be of several layouts."""
    has_fixed_titles = (
        is_name_list(search.keys) or is_audioset(search.keys) or is_sonic_visualiser(search.keys)
    )
    if has_fixed_titles or search.table.is_headless:
        return
    if option == "label_column":
        raise search.table.error(f"no column {chosen!r}")
    search.table.collector.warn(f"has no column {chosen!r}, so {option} does not apply")


def _recording(search: Search) -> Column | None:
    """File names come before ids."""
    named = search.titled(titles.RECORDING)
    if is_raven(search.keys):
        named = search.titled(("beginpath", "beginfile", *titles.RECORDING_FILE))
        return next((column for column in named if column.values), None)
    if search.table.is_headless or (named and named[0].key == "filename"):
        return next(iter(named), None)
    files = [c for c in search.free if c.key not in titles.CLASS and c.holds_mostly(is_recording_name)]
    if titled := [column for column in named if column in files]:
        return titled[0]
    files = [column for column in files if column.key not in titles.SOURCE]
    if len({tuple(path_parts(cell)[-1] for cell in column.sample) for column in files}) == 1:
        return files[0]
    if named and not files:
        return next((column for column in named if column.values), named[0])
    alike = files or [c for c in search.free if titles.LIKE_RECORDING.search(c.key)]
    alike = [column for column in alike if column.values or not search.table.lines]
    return search.one_of(alike, "the recordings", "recording")


def _limit(search: Search, pattern: re.Pattern[str], word: str) -> Column | None:
    """`High Freq` comes before `Max Freq`, which in Raven is the loudest."""
    columns = [column for column in search.free if pattern.fullmatch(column.key)]
    return numeric(sorted(columns, key=lambda column: word not in column.key))


def _require_enough(search: Search) -> None:
    is_header_alone = search.roles.start and not search.table.lines
    if not (search.roles.label or search.roles.classes or search.option("one_class") or is_header_alone):
        raise search.table.error(
            "no column event_label, and no column seems to hold the classes; set label_column to "
            "name one, or one_class to give all rows one class"
        )
    if not (search.roles.recording or search.roles.start):
        raise search.table.error("no column of recordings or times; set recording_column or start_column")
