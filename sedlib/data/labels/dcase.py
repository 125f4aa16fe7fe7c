"""DCASE tables: strong, weak, file names only, and durations."""

import os
from collections.abc import Iterator
from functools import cache
from math import inf
from pathlib import Path

from sedlib.data.labels.cells import escape, escape_name, format_seconds
from sedlib.data.labels.collector import Collector, Unreadable, raise_faults, read_text
from sedlib.data.labels.meanings import ABSENT, NEGATION, meaning, spelled_out, verdict_of
from sedlib.data.labels.names import is_recording_name
from sedlib.data.labels.table import Start, Table, starts
from sedlib.data.records import Labels
from sedlib.util.errors import InputError
from sedlib.util.files import to_field

NAME = (
    *("filename", "file", "filepath", "path", "fname", "audiofile", "audiofilename", "audio", "audioid"),
    *("recording", "recordingid", "clip", "clipid", "segmentid"),
)
ONSET = ("onset", "eventonset", "onsettime", "start", "starttime")
OFFSET = ("offset", "eventoffset", "offsettime", "end", "endtime")
LABEL = ("eventlabel", "eventlabels", "label", "labels", "class", "event", "tags", "species", "annotation")
SCORE = ("score", "confidence")


def is_header(start: Start) -> bool:
    keys = set(start.keys)
    if start.separator == " " and len(keys) > 5:  # a sentence about such a table
        return False
    has_name, has_label = not keys.isdisjoint(NAME), not keys.isdisjoint(LABEL)
    has_times = not keys.isdisjoint(ONSET) and not keys.isdisjoint(OFFSET)
    return has_name + has_label + has_times >= 2 or _is_name_list(start)


def _is_name_list(header: Start) -> bool:
    return set(header.keys) - {"", "index"} == {"filename"}


def read_unrecognised(collector: Collector) -> None:
    """A table with file names may still hold classes, under a title that only `label_column` can give."""
    text = read_text(collector.path)
    if not text.strip():
        raise Unreadable("the file is empty")
    header = next((start for start in starts(text) if "filename" in start.keys), None)
    if header is None:
        raise Unreadable(
            "not a label file: expected the header filename, onset, offset, event_label (or filename, "
            "event_labels), or AudioSet, Raven, Audacity, TextGrid, JAMS or Sonic Visualiser labels"
        )
    read(text, header, collector)


def read(text: str, header: Start, collector: Collector) -> None:
    table = Table.below(header, text, collector)
    label = None if _is_name_list(header) else table.chosen_label_column() or table.find(*LABEL)
    onset, offset = table.find(*ONSET), table.find(*OFFSET)
    if not label and not _is_name_list(header):
        raise table.error("no column event_label; set label_column to name the one with the classes")
    if label and onset and offset:
        _read_strong(table, onset, offset, label)
    elif any(key.startswith((*ONSET, *OFFSET, "begin", "stop", "time")) for key in table.keys):
        raise table.error("times need the two columns onset and offset, in seconds")
    else:
        _read_weak(table, label)


def _names(table: Table) -> list[str]:
    key = table.find(*NAME) or next(
        (
            key
            for key in table.keys
            if table.keys.count(key) == 1 and any(map(is_recording_name, table.texts(key)))
        ),
        None,
    )
    if key is None:
        return [table.collector.audio_name] * len(table.lines)
    return table.texts(key)


def _rows_with_names(table: Table, names: list[str], labels: list[str]) -> Iterator[int]:
    """Row indices. Totals, notes and rows typed with spaces must not pass for clips without events."""
    has_suffixes = any(map(is_recording_name, names))
    for index, (name, label) in enumerate(zip(names, labels, strict=True)):
        if not name:
            table.collector.fault("the file name is empty", table.lines[index])
        elif label or is_recording_name(name) or not (has_suffixes or len(name.split()) > 1):
            yield index
        else:
            cause = (
                f"{name[:80]!r} is not an audio file's name; fields are split at {table.header.separator!r}"
            )
            table.collector.fault(cause, table.lines[index])


def _read_strong(table: Table, onset_key: str, offset_key: str, label_key: str) -> None:
    collector, names, labels = table.collector, _names(table), table.texts(label_key)
    verdicts = [verdict_of(cell) or "events" for cell in table.texts("verdict")]
    labels = [
        label.removeprefix(NEGATION) if cell == ABSENT else label
        for label, cell in zip(labels, table.texts("verdict"), strict=True)
    ]
    endless = [row for row, cell in enumerate(table.texts(offset_key)) if cell == "inf"]
    endless = [row for row in endless if verdicts[row] != "events" or meaning(labels[row])[0] != "events"]
    for row in endless:
        table._rows[row][table.keys.index(offset_key)] = ""
    onsets, ends = table.numbers(onset_key, offset_key)
    offsets = list(ends)
    for row in endless:
        offsets[row] = inf
    (scores,), (channels,) = (
        table.numbers(table.find(*SCORE)),
        table.numbers(
            "channel"
            if "lowhz" in table.keys or set(table.texts("channel")) <= {"", *map(str, range(1, 99))}
            else None
        ),
    )
    lows, highs = table.numbers("lowhz", "highhz")
    for row in _rows_with_names(table, names, labels):
        line, low, high, channel = table.lines[row], lows[row], highs[row], channels[row]
        if onsets[row] is not None or offsets[row] is not None or line in collector.faulty_lines:
            band = None if low is None or high is None else (low, high)
            rest = scores[row], line, band, int(channel) if channel else None, verdicts[row]
            collector.add(names[row], onsets[row], offsets[row], labels[row], *rest)
        elif labels[row]:
            collector.add_untimed(names[row], labels[row], verdicts[row])
        else:
            collector.add_clip(names[row])


def _read_weak(table: Table, label_key: str | None) -> None:
    names, labels = _names(table), table.texts(label_key)
    for row in _rows_with_names(table, names, labels):
        table.collector.add_clip(names[row])
        for label in filter(None, map(str.strip, labels[row].split(","))):
            table.collector.add_untimed(names[row], label)


def read_durations(path: str | os.PathLike) -> dict[str, float]:
    """Read a table with the columns `filename` and `duration`, in seconds."""
    path = Path(path)
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    collector, durations = Collector(path), dict[str, float]()
    try:
        text = read_text(path)
        header = next((s for s in starts(text) if "duration" in s.keys and set(NAME) & set(s.keys)), None)
        if header is None:
            raise Unreadable("no header with the columns filename and duration")
        table = Table.below(header, text, collector)
        names, (column,) = _names(table), table.numbers("duration")
        for row in _rows_with_names(table, names, [""] * len(names)):
            line, name, seconds = table.lines[row], names[row], column[row]
            if line in collector.faulty_lines:
                continue
            if seconds is None or seconds <= 0:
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
