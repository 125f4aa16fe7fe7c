"""Writes DCASE tables, and reads those of durations."""

import os
from functools import cache
from math import inf
from pathlib import Path

from sedlib.data.labels.cells import escape, escape_name, format_seconds
from sedlib.data.labels.collector import Collector, Unreadable, raise_faults, read_text
from sedlib.data.labels.meanings import spelled_out
from sedlib.data.labels.rows import why_no_name
from sedlib.data.labels.table import Table, starts
from sedlib.data.labels.titles import RECORDING
from sedlib.data.records import Labels
from sedlib.util.errors import InputError
from sedlib.util.files import to_field


def read_durations(path: str | os.PathLike) -> dict[str, float]:
    """Read a table with the columns `filename` and `duration`, in seconds."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    collector, durations = Collector(path), dict[str, float]()
    try:
        text = read_text(path)
        header = next(
            (s for s in starts(text) if "duration" in s.keys and set(RECORDING) & set(s.keys)), None
        )
        if header is None:
            raise Unreadable("no header with the columns filename and duration")
        table = Table.below(header, text, collector)
        names = table.column(next(key for key in RECORDING if key in table.keys))
        for line, name, seconds in zip(table.lines, names.cells, *table.numbers("duration"), strict=True):
            if line in collector.faulty_lines:
                continue
            if cause := why_no_name(name, names):
                collector.fault(cause, line)
            elif seconds is None or seconds <= 0:
                collector.fault(f"{name} needs a duration above 0", line)
            elif durations.setdefault(name, seconds) != seconds:
                collector.fault(f"{name} lasts {seconds} s here and {durations[name]} s above", line)
    except Unreadable as error:
        collector.fault(*error.args)
    raise_faults(collector.faults)
    return durations


def format_table(labels: Labels, scored: bool, boxes: bool) -> str:
    """Beyond DCASE's four columns, only those that some row needs."""
    marks = [mark for clip in labels.values() for mark in clip.marks]
    banded = boxes and any(mark.band for mark in marks)
    channelled = boxes and any(mark.channel for mark in marks)
    judged = any(clip.absent for clip in labels.values())
    further = ["score"] * scored + ["low_hz", "high_hz"] * banded + ["channel"] * channelled
    further += ["verdict"] * judged
    lines = ["\t".join(["filename", "onset", "offset", "event_label", *further])]
    field = cache(lambda label: to_field(escape(label)))
    for name, clip in labels.items():
        name_field, rows = to_field(escape_name(name)), spelled_out(clip)
        for mark, verdict in rows:
            is_throughout = mark.offset == inf and mark.onset == 0
            times = "\t" if is_throughout else f"{format_seconds(mark.onset)}\t{format_seconds(mark.offset)}"
            line = f"{name_field}\t{times}\t{field(mark.label)}"
            if scored:
                line += "\t" if mark.score is None else f"\t{float(mark.score)}"
            if banded:
                line += f"\t{float(mark.band[0])}\t{float(mark.band[1])}" if mark.band else "\t\t"
            if channelled:
                line += f"\t{mark.channel or ''}"
            lines.append(f"{line}\t{verdict}" if judged else line)
        for label in sorted(clip.untimed) or [""] * (not rows):
            lines.append(f"{name_field}\t\t\t{field(label)}" + "\t" * len(further))
    return "\n".join(lines) + "\n"
