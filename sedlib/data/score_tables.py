"""Scores as sed_scores_eval keeps them: a table per clip, with onset, offset and a column per class."""

import csv
import io
import os
import shutil
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

import numpy as np

from sedlib.data.labels.cells import escape, unescape
from sedlib.data.labels.collector import Collector, Unreadable, raise_faults, read_text
from sedlib.data.labels.names import clip_id
from sedlib.data.labels.table import Start, Table, starts
from sedlib.data.scores import Scores
from sedlib.util.errors import InputError
from sedlib.util.files import format_rows, naming_a_full_disk
from sedlib.util.folders import find_files
from sedlib.util.overwriting import require_empty_folder

TIMES = ["onset", "offset"]


def read_score_tables(folder: str | os.PathLike) -> Scores:
    """Every `<clip>.tsv` under `folder`. The order of the classes may differ between tables."""
    folder = Path(folder)
    paths = find_files(folder, {".tsv"})
    if not paths:
        raise InputError(f"{folder}: holds no score tables (.tsv)")
    classes, first = _read_table(paths[0])
    tables = [first]
    for path in paths[1:]:
        found, table = _read_table(path)
        if odd := sorted(set(found) ^ set(classes)):
            raise InputError(
                f"{path}: its classes differ from those of {paths[0]}, for instance in {odd[0]!r}"
            )
        tables.append(
            table if found == classes else table[[0, 1, *(2 + found.index(one) for one in classes)]]
        )
    names = tuple(path.relative_to(folder).with_suffix("").as_posix() for path in paths)
    joined = np.ascontiguousarray(np.hstack(tables))
    first_frames = np.cumsum([0, *(table.shape[1] for table in tables)])
    return Scores(tuple(classes), names, first_frames, joined[0], joined[1], joined[2:])


def _read_table(path: Path) -> tuple[list[str], np.ndarray]:
    """The classes, and the columns: onsets, offsets, then scores."""
    collector = Collector(path)
    try:
        text = read_text(path)
        header = next((start for start in starts(text) if _time_columns(start)), None)
        if header is None:
            raise Unreadable("not a score table: expected the columns onset, offset and one per class")
        header = _whole(header, text)
        titles, times = [unescape(cell.strip()) for cell in header.cells], _time_columns(header)
        used = times + [index for index, title in enumerate(titles) if title and index not in times]
        classes = [titles[index] for index in used[2:]]
        if not classes or len(set(classes)) < len(classes):
            raise Unreadable("a score table needs one column for each class", header.line)
        columns = _read_quickly(text, header, used)
        return classes, _read_carefully(text, header, used, collector) if columns is None else columns
    except Unreadable as error:
        collector.fault(*error.args)
        raise InputError(collector.faults[0]) from None


def _whole(header: Start, text: str) -> Start:
    """A quoted name may hold line breaks. The header's line is then its last one."""
    if not header.cells[-1].endswith("\n"):
        return header
    lines = islice(io.StringIO(text, newline=""), header.line - 1, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        raise Unreadable("a quotation mark is not closed", header.line) from None
    return replace(header, cells=cells, line=header.line + reader.line_num - 1)


def _time_columns(header: Start) -> list[int]:
    """The first columns of these names, since a class may have any name."""
    keys = header.keys
    return [keys.index(key) for key in TIMES] if set(TIMES) <= set(keys) else []


def _read_quickly(text: str, header: Start, used: list[int]) -> np.ndarray | None:
    """The columns of a table as programs write it, or None."""
    try:
        with warnings.catch_warnings(action="error"):  # of a table without rows
            rows = np.loadtxt(
                text.splitlines()[header.line :], delimiter=header.separator, comments=None, ndmin=2
            )
    except (ValueError, UserWarning):
        return None
    if (
        rows.shape[1] != len(header.cells)
        or not rows.max() < np.inf
        or not _in_sequence(*rows.T[used[:2]]).all()
    ):
        return None
    return rows.T[used]


def _read_carefully(text: str, header: Start, used: list[int], collector: Collector) -> np.ndarray:
    """Reads what spreadsheets save too, and names the line of each fault."""
    titles = [f"column {number} ({cell.strip()})" for number, cell in enumerate(header.cells, 1)]
    table = Table.below(replace(header, cells=titles), text, collector)
    columns = np.array(table.numbers(*(table.keys[index] for index in used)), np.float64)
    for row in np.flatnonzero(np.isnan(columns).any(axis=0)):
        if table.lines[row] not in collector.faulty_lines:
            collector.fault("a cell is empty", table.lines[row])
    raise_faults(collector.faults)
    if not table.lines:
        raise Unreadable("the table has no frames")
    if not (in_sequence := _in_sequence(*columns[:2])).all():
        line = table.lines[np.argmin(in_sequence)]
        raise Unreadable("a frame must start where the one before it ends, and end after it starts", line)
    return columns


def _in_sequence(onsets: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    follows = (offsets > onsets) & np.isfinite(onsets)
    follows[1:] &= np.abs(onsets[1:] - offsets[:-1]) <= 1e-6
    return follows


def format_header(classes: Iterable[str]) -> str:
    return format_rows([[*TIMES, *map(escape, classes)]])


def format_score_table(scores: Scores, clip: int) -> str:
    frames = slice(*scores.starts[clip : clip + 2])
    rows = np.vstack([scores.onsets[frames], scores.offsets[frames], scores.values[:, frames]]).T
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows.tolist())
    return format_header(scores.classes) + text.getvalue()


def write_score_tables(folder: Path, arrays: Mapping[str, Scores]) -> None:
    """Write a new folder, with each array in the subfolder of its name. The name "" is the folder itself."""
    require_empty_folder(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(mkdtemp(prefix=".partial", dir=folder.parent))
    try:
        for array, scores in arrays.items():
            for clip, relative in enumerate(_table_paths(array, scores.names)):
                path = scratch / "tables" / relative
                path.parent.mkdir(parents=True, exist_ok=True)
                with naming_a_full_disk(folder):
                    path.write_text(format_score_table(scores, clip), encoding="utf-8", newline="")
        (scratch / "tables").replace(folder)
    finally:
        shutil.rmtree(scratch)


def _table_paths(subfolder: str, names: tuple[str, ...]) -> list[PurePosixPath]:
    paths = [PurePosixPath(subfolder, f"{clip_id(name)}.tsv") for name in names]
    uses = Counter(paths)
    for name, path in zip(names, paths, strict=True):
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{name}: its table, {path}, would lie outside the output folder")
        if uses[path] > 1:
            raise InputError(
                f"{name}: another clip differs from it only in its suffix, and would share its table"
            )
    return paths
