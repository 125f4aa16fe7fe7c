"""AudioSet's strong labels, plain and framed."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from sedlib.data.labels.collector import Collector, Unreadable, read_text
from sedlib.data.labels.table import Table, split_rows, starts
from sedlib.data.records import Event

NAME_TABLE = "mid_to_display_name.tsv"


def display_names(table: Table, codes: list[str]) -> list[str]:
    """Where a name table is given or lies beside the labels. Otherwise the codes stay."""
    beside = table.collector.path.with_name(NAME_TABLE)
    path = table.collector.option("audioset_names") or (beside if beside.is_file() else None)
    if path is None:
        return list(codes)
    names = _read_names(path)
    for line, code in zip(table.lines, codes, strict=True):
        if code.startswith("/") and code not in names:
            table.collector.fault(f"the code {code} is not in {path}", line)
    return [names.get(code, code) for code in codes]


def _read_names(path: Path) -> dict[str, str]:
    """Rows of a code and then its name, with or without a header and an index column."""
    try:
        text = read_text(path)
        for start in starts(text):
            for column, cell in enumerate(start.cells[:-1]):
                if cell.startswith("/") and " " not in cell.strip():
                    rows = split_rows(text, start.separator, start.line)
                    return {
                        row[column].strip(): row[column + 1].strip() for _, row in rows if row[column + 1 :]
                    }
        raise Unreadable("no row with a code such as /m/09x0r and its name")
    except (Unreadable, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error.args[0]
        raise Unreadable(f"the name table {path}: {cause}") from None


def join_frames(collector: Collector) -> None:
    for name, frames in collector.events.items():
        runs = defaultdict[str, list[Event]](list)
        for frame in sorted(frames, key=lambda frame: frame.onset):
            run = runs[frame.label]
            if run and frame.onset <= run[-1].offset + 1e-6:
                run[-1] = replace(run[-1], offset=max(frame.offset, run[-1].offset))
            else:
                run.append(frame)
        collector.events[name] = [event for run in runs.values() for event in run]
