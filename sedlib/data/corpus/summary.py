"""Plain-text tables of what the sets hold."""

from collections import Counter
from collections.abc import Mapping, Sequence

from sedlib.data.corpus.dataset import Dataset


def printable(text: str) -> str:
    """Escape control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def set_table(sets: Mapping[str, Dataset], hours: Mapping[str, float] | None = None) -> str:
    rows = [
        ["set", "role", "kind", "origin", "recordings", "missing", "events", *(["hours"] if hours else [])]
    ]
    for name, found in sets.items():
        events = sum(len(clip.events) for clip in found.part_labels(found.labels).values())
        counts = [f"{count:,}" for count in (len(found.recordings), len(found.missing), events)]
        rows.append(
            [name, found.role, found.kind, found.origin, *counts, *([f"{hours[name]:.2f}"] if hours else [])]
        )
    return _align(rows, text_columns=4)


def class_table(sets: Mapping[str, Dataset]) -> str:
    """Per class and role: the recordings that hold it, its timed events, and their hours."""
    recordings, events, seconds = Counter[tuple](), Counter[tuple](), dict[tuple, float]()
    for found in sets.values():
        for name, whole in found.labels.items():
            clips = found.part_labels({name: whole}).values()
            recordings.update({(label, found.role) for clip in clips for label in clip.tags})
            for event in (event for clip in clips for event in clip.events):
                key = event.label, found.role
                events[key] += 1
                seconds[key] = seconds.get(key, 0) + event.offset - event.onset
    roles = [role for role in ("train", "validation", "eval") if any(key[1] == role for key in recordings)]
    rows = [["class", *(title for role in roles for title in (f"{role}: recordings", "events", "hours"))]]
    for label in sorted({label for label, _ in recordings}):
        row = [printable(label)]
        for cell in ((label, role) for role in roles):
            row += [f"{recordings[cell]:,}", f"{events[cell]:,}", f"{seconds.get(cell, 0) / 3600:.3f}"]
        rows.append(row)
    return _align(rows, text_columns=1)


def _align(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if index < text_columns else '>'}{width}" for index, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, formats)) for row in rows)
