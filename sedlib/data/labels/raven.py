"""Raven selection tables, of one recording or of a sequence of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from math import ceil
from pathlib import PurePosixPath, PureWindowsPath
from typing import NamedTuple

from sedlib.data.labels.cells import escape, escape_name, format_seconds, to_line_field
from sedlib.data.labels.collector import Row
from sedlib.data.labels.meanings import spelled_out
from sedlib.data.labels.names import path_parts
from sedlib.data.labels.table import Column, Table
from sedlib.data.records import Labels

HEADER = (
    *("Selection", "View", "Channel", "Begin Time (s)", "End Time (s)", "Low Freq (Hz)", "High Freq (Hz)"),
    *("Begin File", "Begin Path", "File Offset (s)", "Annotation"),
)


class Sound(NamedTuple):
    """Where Raven finds a recording's selections."""

    path: str
    channel: int
    band: tuple[float, float]


def selections(table: Table, rows: Iterable[Row]) -> Iterator[Row]:
    """Each selection once, with its times in its own recording instead of in the whole sequence."""
    onsets = table.parse(table.column("fileoffset"), clock=True)[0] if "fileoffset" in table.keys else None
    end_files = table.texts(table.find("endfile", "endpath"))
    placed = []
    for index, row in _distinct(table, rows):
        begin, end = row.onset, row.offset
        onset = onsets[index] if onsets else begin
        if row.name and begin is not None and end is not None and onset is not None:
            placed.append((row, begin, end, onset, end_files[index]))
        elif row.line not in table.collector.faulty_lines:
            table.collector.fault("a time or the file name is empty", row.line)
    file_starts = {row.name: begin - onset for row, begin, _, onset, _ in placed}
    if len(file_starts) > 1 and not onsets:
        raise table.error("a table of several recordings needs the measurement File Offset (s)")
    for row, begin, end, onset, end_file in placed:
        if not end_file or _base(end_file) == _base(row.name):
            yield row._replace(onset=onset, offset=round(onset + end - begin, 9))
        elif pieces := _split(begin, end, row.name, _base(end_file), file_starts):
            yield from (row._replace(name=name, onset=start, offset=stop) for name, start, stop in pieces)
        else:
            cause = f"the selection runs from {row.name} into {end_file}; split it where they meet"
            table.collector.fault(cause, row.line)


def _distinct(table: Table, rows: Iterable[Row]) -> Iterable[tuple[int, Row]]:
    """With their indices. Raven repeats a selection for every view, and a waveform's may lack the band."""
    found: dict[object, tuple[int, Row]] = {}
    for index, (number, row) in enumerate(zip(table.texts("selection"), rows, strict=True)):
        if row.line in table.collector.faulty_lines:
            continue
        key = number or row.label, row.name, row.onset, row.offset
        first_index, first = found.setdefault(key, (index, row))
        if first.label != row.label:
            cause = f"selection {number} is {row.label!r} here, {first.label!r} above"
            table.collector.fault(cause, row.line)
        elif row.band and not first.band:
            found[key] = first_index, first._replace(band=row.band)
    return found.values()


def _base(path: str) -> str:
    return path_parts(path)[-1]


def names(table: Table, column: Column | None) -> list[str]:
    """Absolute paths are often another computer's; they keep folders only to tell equal names apart."""
    files = table.texts("beginfile")
    paths = [path or file for path, file in zip(column.cells, files, strict=True)] if column else files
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
    known = {path: "/".join(parts[first_kept:]) for path, parts in absolute.items()}
    # sedlib's own tables have the name too, except in selections that were added in Raven.
    for path, name in zip(paths, table.texts(table.find("recording")), strict=True):
        if name and path_parts(path)[-len(ending := path_parts(name)) :] == ending:
            known[path] = name
    return [known.get(path, path) for path in paths]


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
