"""What a table's column of verdicts makes of each row."""

from sedlib.data.labels import titles
from sedlib.data.labels.meanings import Kind, is_plain_verdict, verdict_of
from sedlib.data.labels.table import Column, Table

OPPOSITE: dict[Kind | None, Kind] = {"events": "absent", "absent": "events"}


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
    kinds = {cell: verdict_of(cell) for cell in column.values}
    bare = [cell for cell in kinds if not is_plain_verdict(cell)]
    if column.key in titles.REJECTED:
        kinds |= {cell: OPPOSITE.get(kinds[cell], kinds[cell]) for cell in bare}
    noes = [cell for cell in bare if kinds[cell] == "absent"]
    if noes and column.key in titles.CHECKED and not table.collector.option("verdict_column"):
        kinds |= dict.fromkeys(noes, "unknown")
        remark = f"rows that are not {column.title} count as uncertain; if they are wrong, set verdict_column"
        table.collector.warn(remark)
    # Where only the wrong rows are marked, the others are right.
    kinds[""] = "unknown" if "events" in kinds.values() else "events"
    if kinds[""] == "unknown" and "" in column.cells:
        table.collector.warn(f"rows without a verdict under {column.title} count as uncertain")
    return kinds
