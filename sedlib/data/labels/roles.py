"""The roles that a table's columns can have, and the bookkeeping of the search for them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields

from sedlib.data.labels.numbers import is_number
from sedlib.data.labels.table import Column, Table

NONE = "none"
"""As an option's value, it says that no column has the role."""
OPTIONS = {
    role: f"{role}_column"
    for role in ("recording", "start", "end", "length", "label", "score", "low", "high", "channel", "verdict")
}


@dataclass
class Roles:
    recording: Column | None = None
    start: Column | None = None
    end: Column | None = None
    length: Column | None = None
    label: Column | None = None
    score: Column | None = None
    low: Column | None = None
    high: Column | None = None
    channel: Column | None = None
    verdict: Column | None = None
    classes: Sequence[Column] = ()
    """In place of `label`: a column for each class."""
    further: Sequence[Column] = ()
    """Beside `label`: columns that name more classes."""

    @property
    def titles(self) -> dict[str, str]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        classes = ", ".join(column.title for column in columns.pop("classes"))
        further = ", ".join(column.title for column in columns.pop("further"))
        named = {"class" if role == "label" else role: one.title for role, one in columns.items() if one}
        return named | {role: text for role, text in (("classes", classes), ("further", further)) if text}


class Search:
    """The roles found so far. Each step takes its columns out of `free`."""

    def __init__(self, table: Table) -> None:
        self.table, self.keys, self.option = table, table.keys, table.collector.option
        self.roles, self.free = Roles(), [column for column in table.columns if column.key]
        self.settled: set[str] = set()  # the roles that options decide

    def take(self, role: str, find: Callable[[], Column | None]) -> None:
        if role not in self.settled and (column := find()):
            if self.keys.count(column.key) > 1:
                raise self.table.error(f"the column {column.title!r} appears twice")
            self.give(role, column)

    def give(self, role: str, column: Column) -> None:
        setattr(self.roles, role, column)
        self.free = [other for other in self.free if other is not column]

    def titled(self, keys: Sequence[str]) -> list[Column]:
        return sorted((c for c in self.free if c.key in keys), key=lambda column: keys.index(column.key))

    def one_of(self, columns: list[Column], what: str, role: str) -> Column | None:
        if any(column.cells != columns[0].cells for column in columns[1:]):
            doubt = " or ".join(column.title for column in self.table.columns if column in columns)
            raise self.table.error(f"{doubt} may hold {what}; set {OPTIONS[role]}")
        return columns[0] if columns else None


def numeric(columns: Iterable[Column]) -> Column | None:
    return next((column for column in columns if column.holds_some(is_number)), None)
