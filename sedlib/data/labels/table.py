"""Delimited text as people save it: any separator, a title above the header, empty rows, decimal commas."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice
from math import isfinite
from unicodedata import normalize

from sedlib.data.labels.cells import split_line, unescape
from sedlib.data.labels.collector import HEAD_CHARACTERS, Collector, Unreadable
from sedlib.data.labels.names import is_recording_name
from sedlib.data.labels.numbers import plain, stated_seconds, to_number
from sedlib.data.labels.titles import unit_in

SEPARATORS = "\t;,| "
MAX_TITLE_LINES = 30
SAMPLE_ROWS = 50
MISSING = frozenset({"NA", "N/A", "n/a", "#N/A", "NaN", "nan", "None", "null", "NULL"})
"""How R, Python and spreadsheets write an empty cell."""
_UNIT = re.compile(r"[(\[]?(-+|m?s|m?secs?|(milli)?seconds|samples|min|k?hz|db|%)[)\]]?", re.IGNORECASE)

Row = tuple[int, list[str]]
"""A line number and its cells."""


@dataclass(frozen=True)
class Start:
    """A line that may be a table's header or first row, split at one of the separators."""

    line: int
    separator: str
    cells: list[str]

    @cached_property
    def keys(self) -> list[str]:
        return [column_key(cell) for cell in self.cells]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


@lru_cache(maxsize=4096)
def column_key(title: str) -> str:
    """`Begin Time (s)`, `begin_time` and `BeginTime` are one column. Units other than seconds stay."""
    return re.sub(r"[(\[_ ](s|secs?|seconds)[)\]]?$|[\W_]", "", normalize("NFKC", title).strip().casefold())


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
            if '"' not in text:  # so each row is one line
                rows = list(enumerate(reader, first_line))
            for cells in reader:
                rows.append((number, cells))
                number = first_line + reader.line_num
        except csv.Error as error:
            raise Unreadable(
                f"a quotation mark is not closed, or a field is too long ({error})", number
            ) from None
    return [row for row in rows if row[1] and (row[1][0].strip() or "".join(row[1]).strip())]


class Column:
    def __init__(self, header: Start, index: int, rows: list[list[str]]) -> None:
        self.index, self.separator, self._rows = index, header.separator, rows
        self.title, self.key = unescape(header.cells[index].strip()), header.keys[index]

    @cached_property
    def cells(self) -> list[str]:
        index = self.index
        cells = [row[index].strip() for row in self._rows]
        return list(map(unescape, cells)) if "'" in "".join(cells) else cells

    @cached_property
    def values(self) -> set[str]:
        """The different cells that are not empty."""
        return set(filter(None, self.cells))

    @cached_property
    def sample(self) -> list[str]:
        """The first cells that are not empty."""
        return list(islice(filter(None, (row[self.index].strip() for row in self._rows)), SAMPLE_ROWS))

    @cached_property
    def lacks_some(self) -> bool:
        """Whether any cell is one of the words for an empty one."""
        return not MISSING.isdisjoint(self.cells)

    @cached_property
    def has_recording_names(self) -> bool:
        return any(map(is_recording_name, self.cells))

    def holds_some(self, test: Callable[[str], object]) -> bool:
        return any(map(test, self.sample))

    def holds_mostly(self, test: Callable[[str], bool]) -> bool:
        return 2 * sum(map(test, self.sample)) > len(self.sample)


class Table:
    """Columns by name. Rows with too many fields are reported and left out; short ones are padded."""

    def __init__(
        self, collector: Collector, header: Start, rows: list[Row], *, is_headless: bool = False
    ) -> None:
        self.collector, self.header, self.keys, self.is_headless = collector, header, header.keys, is_headless
        width = len(self.keys)
        rows = [
            row
            for row in rows
            if row[1] != header.cells and (len(row[1]) == width or self._fit(row, width))  # joined tables
        ]
        self._units = rows.pop(0)[1] if rows and _is_row_of_units(rows[0][1]) else [""] * width
        self.lines, cells = [line for line, _ in rows], [cells for _, cells in rows]
        self.columns = [Column(header, index, cells) for index in range(width)]

    @classmethod
    def below(cls, header: Start, text: str, collector: Collector, *, by_line: bool = False) -> "Table":
        return cls(collector, header, split_rows(text, header.separator, header.line + 1, by_line=by_line))

    def _fit(self, row: Row, width: int) -> bool:
        line, cells = row
        if cells[0].startswith(("# ", "```")):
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

    def unit_below(self, column: Column) -> str | None:
        """From a row of units under the header."""
        return unit_in(self._units[column.index])

    def error(self, cause: str) -> Unreadable:
        if self.is_headless:
            return Unreadable(f"{cause}; without a header, columns are named by number", self.header.line)
        return Unreadable(
            f"{cause}; the columns are {', '.join(filter(None, self.header.cells))}", self.header.line
        )

    def column(self, key: str) -> Column:
        column = self.columns[self.keys.index(key)]
        if self.keys.count(key) > 1:
            raise self.error(f"the column {column.title!r} appears twice")
        return column

    def texts(self, key: str | None) -> list[str]:
        """A column's cells, which are empty if there is no such column."""
        return self.column(key).cells if key and key in self.keys else [""] * len(self.lines)

    def numbers(self, *keys: str) -> list[list[float | None]]:
        return self.parse(*map(self.column, keys))

    def parse(self, *columns: Column, clock: bool = False) -> list[list[float | None]]:
        """Columns that share a decimal mark. Empty cells are None, and so are faulty ones, once reported."""
        texts = ["".join(column.cells) for column in columns]
        has_points = any("." in text for text in texts)
        if any("," in text for text in texts):  # some points may part thousands
            has_points = any("." in plain(cell) for column in columns for cell in column.values)
        pairs = zip(columns, texts, strict=True)
        return [self._parse(column, "_" in text, has_points, clock) for column, text in pairs]

    def _parse(self, column: Column, is_odd: bool, has_points: bool, clock: bool) -> list[float | None]:
        try:  # clean columns at full speed
            values = [float(cell) if cell else None for cell in column.cells]
            if isfinite(sum(filter(None, values))) and not is_odd:
                return values
        except ValueError:
            pass
        pairs = zip(column.cells, self.lines, strict=True)
        return [self._number(column, cell, line, has_points, clock) if cell else None for cell, line in pairs]

    def _number(self, column: Column, cell: str, line: int, has_points: bool, clock: bool) -> float | None:
        value = stated_seconds(cell) if clock else None
        if value is None:
            value = to_number(cell)
        if value is None or not isfinite(value):
            cause = "is not a plain number, such as 12.5" + ", or a time such as 1:03.5" * (":" in cell)
        elif has_points and "," in plain(cell):
            cause = "has a comma, but the table has decimal points; use one mark and no thousands separators"
        else:
            return value
        self.collector.fault(f"{column.title} {cell[:40]!r} {cause}", line)
        return None


def _is_row_of_units(cells: list[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return len(filled) > 1 and all(map(_UNIT.fullmatch, filled))
