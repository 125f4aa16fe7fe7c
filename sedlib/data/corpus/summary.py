"""Plain-text tables of what the sets hold."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from sedlib.data.corpus.dataset import Dataset
from sedlib.data.records import Labels
from sedlib.data.stretches import not_known, total


def printable(text: str) -> str:
    """Escape control characters, which a terminal would obey."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


@dataclass(frozen=True)
class Hours:
    total: float
    unknown: Mapping[str, float]
    """By class, those that count neither way."""

    @classmethod
    def of(cls, labels: Labels, durations: Mapping[str, float], classes: Iterable[str]) -> "Hours":
        partial = [(clip, durations[name]) for name, clip in labels.items() if not clip.is_complete]
        unknown = {
            label: sum(total(not_known(clip, label, duration)) for clip, duration in partial) / 3600
            for label in classes
        }
        return cls(sum(durations.values()) / 3600, unknown)


def set_table(sets: Mapping[str, Dataset], hours: Mapping[str, Hours] | None = None) -> str:
    """The share that is not known is the mean of the classes'."""
    has_unknown = _has_unknown(hours or {})
    titles = ["set", "role", "kind", "origin", "recordings", "missing", "events"]
    rows = [titles + ["hours"] * bool(hours) + ["not known"] * has_unknown]
    for name, found in sets.items():
        events = sum(len(clip.events) for clip in found.part_labels(found.labels).values())
        counts = [f"{count:,}" for count in (len(found.recordings), len(found.missing), events)]
        rows.append(row := [name, found.role, found.kind, found.origin, *counts])
        if hours:
            row.append(f"{hours[name].total:.2f}")
            if has_unknown:
                unknown = (
                    hours[name].total if found.kind == "unlabelled" else fmean(hours[name].unknown.values())
                )
                row.append(_share(unknown, hours[name].total))
    return _align(rows, text_columns=4)


def _has_unknown(hours: Mapping[str, Hours]) -> bool:
    return any(any(own.unknown.values()) for own in hours.values())


def _share(part: float, whole: float) -> str:
    return f"{100 * part / whole if whole else 0:.1f} %"


def class_table(sets: Mapping[str, Dataset], hours: Mapping[str, Hours]) -> str:
    """Per class and role: the recordings that hold it, its events, their hours, and what is not known."""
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
    labelled = {
        role: {
            name: hours[name] for name, one in sets.items() if one.role == role and one.kind != "unlabelled"
        }
        for role in roles
    }
    partial = [role for role in roles if _has_unknown(labelled[role])]
    rows = [["class"]]
    for role in roles:
        rows[0] += [f"{role}: recordings", "events", "hours"] + ["not known"] * (role in partial)
    for label in sorted({label for label, _ in recordings}):
        rows.append(row := [printable(label)])
        for role in roles:
            cell, own = (label, role), labelled[role].values()
            row += [f"{recordings[cell]:,}", f"{events[cell]:,}", f"{seconds.get(cell, 0) / 3600:.3f}"]
            if role in partial:
                row.append(_share(sum(one.unknown[label] for one in own), sum(one.total for one in own)))
    return _align(rows, text_columns=1)


def _align(rows: Sequence[Sequence[str]], text_columns: int) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if index < text_columns else '>'}{width}" for index, width in enumerate(widths)]
    return "\n".join("  ".join(map(format, row, formats)) for row in rows)
