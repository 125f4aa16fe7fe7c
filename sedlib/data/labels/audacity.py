"""Audacity label tracks: start, end and label, without a header."""

from dataclasses import replace

from sedlib.data.labels.cells import escape, format_seconds, to_line_field
from sedlib.data.labels.collector import Collector
from sedlib.data.labels.meanings import spelled_out
from sedlib.data.labels.table import Start, Table, is_number, split_rows
from sedlib.data.records import Clip


def is_first_row(start: Start) -> bool:
    """Two times and a label. Without Audacity's tabs, a third number suggests another format."""
    cells = start.filled
    if len(cells) < 2 or not all(map(is_number, start.cells[:2])):
        return False
    return (len(cells) > 2 and not is_number(cells[2])) or (start.separator == "\t" and len(cells) <= 3)


def read(text: str, first: Start, collector: Collector) -> None:
    collector.as_played = True
    name = collector.audio_name
    rows = split_rows(text, first.separator, first.line, by_line=True)
    rows = [row for row in rows if row[1][0].strip() != "\\"]  # frequencies of the label above
    if first.separator == " ":
        rows = [(line, [*cells[:2], " ".join(cells[2:])]) for line, cells in rows]
    table = Table(collector, replace(first, cells=["start", "end", "label"]), rows)
    onsets, offsets = table.numbers("start", "end")
    for line, onset, offset, label in zip(table.lines, onsets, offsets, table.texts("label"), strict=True):
        collector.add(name, onset, offset, label, line=line)


def format_track(clip: Clip) -> str:
    """Without the rejected stretches, since a track has no place for a verdict."""
    lines = []
    for mark, verdict in spelled_out(clip):
        if not verdict:
            times = f"{format_seconds(mark.onset)}\t{format_seconds(mark.offset)}"
            lines.append(f"{times}\t{to_line_field(escape(mark.label))}\n")
            if mark.band:
                lines.append(f"\\\t{mark.band[0]:.6f}\t{mark.band[1]:.6f}\n")
    return "".join(lines)
