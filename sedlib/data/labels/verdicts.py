"""Finds a table's column of verdicts, and what it makes of each row."""

from sedlib.data.labels import titles
from sedlib.data.labels.meanings import Kind, flag_of, is_plain_verdict, verdict_of
from sedlib.data.labels.roles import Search
from sedlib.data.labels.table import Column, Table

OPPOSITE: dict[Kind | None, Kind] = {"events": "absent", "absent": "events"}


def find_verdict(search: Search) -> Column | None:
    if search.roles.classes:
        return None
    for column in search.titled(titles.VERDICT + titles.REJECTED):
        if any(map(verdict_of, column.values)):
            return column
    columns = search.titled(titles.MAYBE_VERDICT + titles.CHECKED)
    columns += [column for column in search.free if column.holds_some(is_plain_verdict)]
    if label := search.roles.label:
        columns += [column for column in search.titled(titles.CLASS) if judges(column, label)]
    columns += [column for column in search.titled(titles.COUNT) if "0" in column.values]
    return next((c for c in columns if c.values and all(_verdict_in(c, cell) for cell in c.values)), None)


def judges(column: Column, classes: Column) -> bool:
    """Whether a column such as `label` says yes or no to `classes`, and does not just number them."""
    if not all(map(verdict_of, column.values)) or all(map(verdict_of, classes.values)):
        return False
    if any(len(cell) > 1 and cell.isalpha() and verdict_of(cell) != "unknown" for cell in column.values):
        return True
    kinds = zip(classes.cells, map(verdict_of, column.cells), strict=True)
    said = {(name, kind) for name, kind in kinds if kind in OPPOSITE}
    return len(said) > len({name for name, _ in said})


def warn_of_unused_verdicts(search: Search) -> None:
    """In a table of detections, a column of yes and no is most often a person's review of them."""
    roles = search.roles
    if roles.verdict or "verdict" in search.settled or not roles.score:
        return
    for column in search.free:
        kinds = set(map(verdict_of, column.sample))
        if None not in kinds and kinds >= OPPOSITE.keys():
            search.table.collector.warn(
                f"{column.title} holds yes and no, and is ignored; if it judges the rows, set verdict_column"
            )


def _verdict_in(column: Column, cell: str) -> Kind | None:
    return flag_of(cell, counts=True) if column.key in titles.COUNT else verdict_of(cell)


def read_verdicts(table: Table, column: Column | None) -> list[Kind]:
    if not column:
        return ["events"] * len(table.lines)
    kinds = _kinds(table, column)
    for cell, line in zip(column.cells, table.lines, strict=True):
        if not kinds[cell]:
            remedy = "write yes, no or ?, or set verdict_column to none"
            table.collector.fault(f"{column.title} {cell[:40]!r} is no verdict; {remedy}", line)
    return [kinds[cell] or "events" for cell in column.cells]


def _kinds(table: Table, column: Column) -> dict[str, Kind | None]:
    """By cell. What a bare yes or no means depends on the title."""
    kinds = {cell: _verdict_in(column, cell) for cell in column.values}
    bare = [cell for cell in kinds if not is_plain_verdict(cell)]
    if column.key in titles.REJECTED:
        kinds |= {cell: OPPOSITE.get(kinds[cell], kinds[cell]) for cell in bare}
    noes = [cell for cell in bare if kinds[cell] == "absent"]
    if noes and column.key in titles.CHECKED and not table.collector.option("verdict_column"):
        kinds |= dict.fromkeys(noes, "unknown")
        remark = f"rows that are not {column.title} count as uncertain; if they are wrong, set verdict_column"
        table.collector.warn(remark)
    # Where only the wrong rows are marked, the others are right.
    kinds[""] = "unknown" if "events" in kinds.values() and column.key not in titles.COUNT else "events"
    if kinds[""] == "unknown" and "" in column.cells:
        table.collector.warn(f"rows without a verdict under {column.title} count as uncertain")
    return kinds
