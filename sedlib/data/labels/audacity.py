"""Writes Audacity label tracks: start, end and label, without a header."""

from sedlib.data.labels.cells import escape, format_seconds, to_line_field
from sedlib.data.labels.meanings import spelled_out
from sedlib.data.records import Clip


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
