"""Tells whether a table beside class folders leaves the folders' names as the classes."""

from collections.abc import Collection, Mapping
from pathlib import Path

from sedlib.data.corpus.matching import Recordings
from sedlib.data.labels import titles
from sedlib.data.labels.names import is_recording_name
from sedlib.data.labels.recognise import tables_in
from sedlib.data.labels.table import Table, column_key
from sedlib.data.records import Clip, Labels

CLASS_TITLES = frozenset(titles.CLASS + titles.OTHER_CLASS)


def repeats_folders(file: Path, labels: Labels, classes: Mapping[Path, str]) -> bool:
    """Whether the labels give each recording in `classes` its class, and say no more of it."""
    recordings = Recordings(classes)
    said = [(path, clip) for name, clip in labels.items() for path in recordings.find(name, file)]
    agree = all(clip == Clip(untimed=frozenset([classes[path]])) for path, clip in said)
    return agree and {path for path, _ in said} == classes.keys()


def is_metadata(file: Path, folders: Collection[str]) -> bool:
    """For a table in no known layout: whether it holds no labels but the `folders`' names."""
    tables = tables_in(file)
    return bool(tables) and all(_is_metadata(table, set(map(column_key, folders))) for table in tables)


def _is_metadata(table: Table, folders: set[str]) -> bool:
    columns = [column for column in table.columns if column.key and column.values]
    if any((title := titles.time_title(column.key)) and title.role != "length" for column in columns):
        return False
    agreeing = [column for column in columns if folders <= set(map(column_key, column.values))]
    if any(column.key in CLASS_TITLES for column in agreeing):
        return True
    if any(titles.PLACE.fullmatch(column.key) for column in agreeing):
        return False
    names = [c for c in columns if c.key in titles.RECORDING or c.holds_mostly(is_recording_name)]
    if not names and "date" in table.keys and CLASS_TITLES.isdisjoint(table.keys):  # a recorder's log
        return True
    return all(titles.NOT_CLASS.fullmatch(c.key) for c in columns if c not in names + agreeing)
