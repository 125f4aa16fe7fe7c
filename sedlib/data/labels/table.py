"""Delimited text as people save it: any separator, a title above the header, empty rows, decimal commas."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from unicodedata import normalize

from sedlib.data.labels.cells import split_line, unescape
from sedlib.data.labels.collector import Collector, Unreadable

SEPARATORS = "\t;,| "
MAX_TITLE_LINES = 30
HEAD_CHARACTERS = 1 << 16

Row = tuple[int, list[str]]
"""A line number and its cells."""


@dataclass(frozen=True)
class Start:
    """A line that may be a table's header or first row, split at one of the separators."""

    line: int
    separator: str
    cells: list[str]

    @property
    def keys(self) -> list[str]:
        return [column_key(cell) for cell in self.cells]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


def column_key(title: str) -> str:
    """`Begin Time (s)`, `begin_time` and `BeginTime` are one column. Units other than seconds stay."""
    return re.sub(r"[(\[_ ](s|secs?|seconds)[)\]]?$|[\W_]", "", normalize("NFKC", title).strip().casefold())


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", cell.strip(), re.IGNORECASE))


def starts(text: str) -> Iterator[Start]:
    """The first lines that are not empty, each split in every way."""
    lines = enumerate(io.StringIO(text[:HEAD_CHARACTERS], newline=None), 1)
    for number, line in islice((item for item in lines if item[1].strip()), MAX_TITLE_LINES):
        inner = line.strip(" \n")
        for separator in [separator for separator in SEPARATORS if separator in inner] or ["\t"]:
            yield Start(
                number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
            )


def split_rows(text: str, separator: str, first_line: int, *, by_line: bool = False) -> list[Row]:
    """The rows that are not empty. With `by_line`, no quote reaches past its line, as in Raven."""
    lines = islice(io.StringIO(text, newline=""), first_line - 1, None)
    if by_line and separator == "\t":
        rows = list(enumerate(map(split_line, lines), first_line))
    else:
        rows, number = [], first_line
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                rows.append((number, cells))
                number = first_line + reader.line_num
        except csv.Error as error:
            raise Unreadable(
                f"a quotation mark is not closed, or a field is too long ({error})", number
            ) from None
    return [row for row in rows if "".join(row[1]).strip()]


class Table:
    """Columns by name. Rows with too many fields are reported and left out; short ones are padded."""

    def __init__(self, collector: Collector, header: Start, rows: list[Row]) -> None:
        self.collector, self.header, self.keys = collector, header, header.keys
        width = len(self.keys)
        rows = [
            row
            for row in rows
            if row[1] != header.cells and (len(row[1]) == width or self._fit(row, width))  # joined tables
        ]
        self.lines = [line for line, _ in rows]
        self._rows = [cells for _, cells in rows]

    @classmethod
    def below(cls, header: Start, text: str, collector: Collector, *, by_line: bool = False) -> "Table":
        return cls(collector, header, split_rows(text, header.separator, header.line + 1, by_line=by_line))

    def _fit(self, row: Row, width: int) -> bool:
        line, cells = row
        if cells[0].startswith("# "):
            return False
        if "".join(cells[width:]).strip():
            self.collector.fault(
                f"{len(cells)} fields where {width} are expected; "
                f"quote any text or number that holds the separator {self.header.separator!r}",
                line,
            )
            return False
        cells += [""] * (width - len(cells))
        return True

    def find(self, *keys: str) -> str | None:
        """The first of `keys` that is a column."""
        return next((key for key in keys if key in self.keys), None)

    def title(self, key: str) -> str:
        return self.header.cells[self.keys.index(key)].strip()

    def chosen_label_column(self) -> str | None:
        chosen = self.collector.option("label_column")
        if chosen and not self.find(column_key(chosen)):
            raise self.error(f"no column {chosen!r}")
        return column_key(chosen) if chosen else None

    def error(self, cause: str) -> Unreadable:
        return Unreadable(
            f"{cause}; the columns are {', '.join(filter(None, self.header.cells))}", self.header.line
        )

    def texts(self, key: str | None) -> list[str]:
        """A column's cells, which are empty if there is no such column."""
        if key is None or key not in self.keys:
            return [""] * len(self.lines)
        if self.keys.count(key) > 1:
            raise self.error(f"the column {self.title(key)!r} appears twice")
        index = self.keys.index(key)
        cells = [row[index].strip() for row in self._rows]
        return list(map(unescape, cells)) if "'" in "".join(cells) else cells

    def numbers(self, *keys: str | None) -> list[Sequence[float | None]]:
        """Columns that share a decimal mark. Empty cells are None, and so are faulty ones, once reported."""
        columns = [self.texts(key) for key in keys]
        has_points = any("." in "".join(cells) for cells in columns)
        return [self._parse(key or "", cells, has_points) for key, cells in zip(keys, columns, strict=True)]

    def _parse(self, key: str, cells: list[str], has_points: bool) -> Sequence[float | None]:
        try:  # clean columns at full speed
            values = [float(cell) if cell else None for cell in cells]
            if isfinite(sum(filter(None, values))) and "_" not in "".join(cells):
                return values
        except ValueError:
            pass
        return [
            self._number(key, cell, line, has_points) for cell, line in zip(cells, self.lines, strict=True)
        ]

    def _number(self, key: str, cell: str, line: int, has_points: bool) -> float | None:
        if not cell:
            return None
        if "," in cell and has_points:
            cause = "has a comma, but the table has decimal points; use one mark and no thousands separators"
        elif is_number(cell) and isfinite(value := float(cell.replace(",", "."))):
            return value
        else:
            cause = "is not a plain number, such as 12.5"
        self.collector.fault(f"{self.title(key)} {cell[:40]!r} {cause}", line)
        return None
