"""Raven selection tables, of one recording or of a sequence of them."""

from collections import Counter
from collections.abc import Mapping
from math import ceil
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from sedlib.data.labels.cells import escape, escape_name, format_seconds, to_line_field
from sedlib.data.labels.collector import Collector
from sedlib.data.labels.meanings import spelled_out
from sedlib.data.labels.names import path_parts
from sedlib.data.labels.table import Start, Table, is_number
from sedlib.data.records import Labels

LABEL = ("annotation", "species", "commonname", "label", "eventlabel", "class")
NOT_LABEL = ("view", "begin", "end", "note", "comment")
HEADER = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin File", "Begin Path", "File Offset (s)", "Annotation"),
)


class Sound(NamedTuple):
    """Where Raven finds a recording's selections."""

    path: str
    channel: int
    band: tuple[float, float]


class Selection(NamedTuple):
    line: int
    name: str
    begin: float  # begin and end run across the whole sequence of recordings
    end: float
    onset: float  # within the recording
    end_file: str
    label: str
    score: float | None


def is_header(start: Start) -> bool:
    return {"begintime", "endtime"}.issubset(start.keys)


def read(text: str, header: Start, collector: Collector) -> None:
    collector.as_played = True
    table = Table.below(header, text, collector, by_line=True)
    if not table.lines:
        collector.add_clip(collector.audio_name)
        return
    selections = _selections(table)
    file_starts = {selection.name: selection.begin - selection.onset for selection in selections}
    for line, name, begin, end, onset, end_file, label, score in selections:
        if not end_file or _base(end_file) == _base(name):
            collector.add(name, onset, round(onset + end - begin, 9), label, score, line)
        elif pieces := _split(begin, end, name, _base(end_file), file_starts):
            for piece in pieces:
                collector.add(*piece, label, score, line)
        else:
            collector.fault(f"the selection runs from {name} into {end_file}; split it where they meet", line)


def _selections(table: Table) -> list[Selection]:
    """The complete selections, each once, though Raven repeats them for every view."""
    names = _names(table)
    if len(set(names) - {""}) > 1 and "fileoffset" not in table.keys:
        raise table.error("a table of several recordings needs the measurement File Offset (s)")
    rows = zip(
        table.lines,
        names,
        *table.numbers("begintime", "endtime", table.find("fileoffset") or "begintime"),
        table.texts(table.find("endfile", "endpath")),
        table.texts(_label_key(table)),
        *table.numbers(table.find("score", "confidence")),
        strict=True,
    )
    selections: dict[object, Selection] = {}
    for number, row in zip(table.texts("selection"), map(Selection._make, rows), strict=True):
        if row.line in table.collector.faulty_lines:
            continue
        if not row.name or None in (row.begin, row.end, row.onset):
            table.collector.fault("a time or the file name is empty", row.line)
            continue
        first = selections.setdefault((number or row.label, row.name, row.begin, row.end), row)
        if first.label != row.label:
            table.collector.fault(
                f"selection {number} is {row.label!r} here, {first.label!r} above", row.line
            )
    return list(selections.values())


def _base(path: str) -> str:
    return path_parts(path)[-1]


def _names(table: Table) -> list[str]:
    """Absolute paths are often another computer's; they keep folders only to tell equal names apart."""
    paths = [
        path or file
        for path, file in zip(
            table.texts("beginpath"), table.texts(table.find("beginfile", "filename", "file")), strict=True
        )
    ]
    if not any(paths):
        if "fileoffset" in table.keys and table.texts("fileoffset") != table.texts("begintime"):
            raise table.error("a table of several recordings needs the measurement Begin File")
        return [table.collector.audio_name] * len(paths)
    absolute = {path: parsed.parts for path in set(paths) if (parsed := PureWindowsPath(path)).anchor}
    if max(Counter(parts[-1] for parts in absolute.values()).values(), default=1) == 1:
        first_kept = -1
    else:
        levels = enumerate(zip(*absolute.values(), strict=False))
        first_kept = next((level for level, parts in levels if level and len(set(parts)) > 1), 1)
    names = {path: "/".join(parts[first_kept:]) for path, parts in absolute.items()}
    # sedlib's own tables have the name too, except in selections that were added in Raven.
    for path, name in zip(paths, table.texts(table.find("recording")), strict=True):
        if name and path_parts(path)[-len(ending := path_parts(name)) :] == ending:
            names[path] = name
    return [names.get(path, path) for path in paths]


def _label_key(table: Table) -> str:
    """The one usual label column in use, or else the one column of free text."""
    if chosen := table.chosen_label_column():
        return chosen
    usual = [key for key in LABEL if key in table.keys]
    candidates = [key for key in usual if any(table.texts(key))] or usual[:1]
    candidates = candidates or [
        key
        for key in table.keys
        if key
        and not key.startswith(NOT_LABEL)
        and not table.title(key).endswith(")")  # a measurement
        and any(cell and not is_number(cell) for cell in table.texts(key))
    ]
    if len({tuple(table.texts(key)) for key in candidates}) != 1:
        doubt = f"{' or '.join(map(table.title, candidates))} may" if candidates else "no column seems to"
        raise table.error(f"{doubt} hold the classes; set label_column")
    return candidates[0]


def _split(
    begin: float, end: float, first: str, last: str, file_starts: Mapping[str, float]
) -> list[tuple[str, float, float]]:
    """A selection's part in each file that it crosses. Empty if no row tells where the last file starts."""
    crossed = sorted(
        (start, name) for name, start in file_starts.items() if name == first or begin < start <= end
    )
    if _base(crossed[-1][1]) != last:
        return []
    stops = [start for start, _ in crossed[1:]] + [end]
    return [
        (name, round(max(0.0, begin - start), 9), round(stop - start, 9))
        for (start, name), stop in zip(crossed, stops, strict=True)
        if stop - start > 1e-6
    ]


def format_table(
    labels: Labels,
    durations: Mapping[str, float],
    scored: bool,
    band: tuple[float, float],
    sounds: Mapping[str, Sound],
) -> str:
    """Recordings follow each other in time. One of unknown duration is taken to end after its last event."""
    named = any("/" in name and name in sounds for name in labels)  # an absolute path hides where it starts
    judged = any(clip.absent for clip in labels.values())
    rows, file_start = [[*HEADER, *["Score"] * scored, *["Recording"] * named, *["Verdict"] * judged]], 0.0
    for name, clip in labels.items():
        sound = sounds.get(name) or Sound(name, 1, band)
        *files, whole = (
            to_line_field(escape_name(text)) for text in (PurePosixPath(name).name, sound.path, name)
        )
        for mark, verdict in spelled_out(clip):
            times = [format_seconds(file_start + seconds) for seconds in (mark.onset, mark.offset)]
            row = [str(len(rows)), "Spectrogram 1", str(mark.channel or sound.channel), *times]
            row += [*(f"{hertz:.1f}" for hertz in mark.band or sound.band), *files]
            row += [format_seconds(mark.onset), to_line_field(escape(mark.label))]
            row += ["" if mark.score is None else f"{mark.score:.6g}"] * scored
            rows.append(row + [whole] * named + [verdict] * judged)
        file_start += durations.get(name) or ceil(max((mark.offset for mark in clip.marks), default=0))
    return "".join("\t".join(row) + "\n" for row in rows)
