"""An entry of metrics.json, for people to read."""

from collections.abc import Mapping, Sequence
from typing import Any

CLASS_COLUMNS = "psds1", "psds2", "psds", "psds1_50", "psds2_50", "psds_50"
F_SCORES = "collar", "intersection", "segment", "tag"
F_COLUMNS = "f1", "precision", "recall", "error_rate", "f1_micro"


def format_entry(entry: Mapping[str, Any]) -> str:
    headline = [name for name in entry if name in CLASS_COLUMNS or name.endswith(("_f1", "per_hour"))]
    return "\n\n".join(
        filter(None, [_clips(entry), _headline(entry, headline), _f_scores(entry), _classes(entry, headline)])
    )


def _clips(entry: Mapping[str, Any]) -> str:
    truth = entry["truth"]
    notes = {
        "clips of the truth left out for lack of scores": entry.get("clips_without_scores"),
        "clips ignored because the truth does not list them": entry.get("clips_without_truth"),
        "true events merged into another of their class": truth["merged_events"],
        "true events that end after their clip, kept whole": truth["events_past_end"],
        "classes absent from the truth, left out of averages": ", ".join(truth["absent_classes"]),
        "classes of the truth that were not scored": ", ".join(truth["unscored_classes"]),
        "classes of the truth that the system never names, counted 0": ", ".join(
            entry.get("unknown_classes", ())
        ),
    }
    lines = [
        f"Clips scored: {entry['clips']}",
        *(f"  {note}: {value}" for note, value in notes.items() if value),
    ]
    return "\n".join(map(_printable, lines))


def _headline(entry: Mapping[str, Any], names: Sequence[str]) -> str:
    intervals, gains = entry.get("intervals", {}), entry.get("comparison", {})
    header = ["", "value"] + ["95 % interval"] * bool(intervals)
    header += ["baseline", "difference", "95 % interval", "p"] * bool(gains)
    rows = [
        [name, entry[name], *([intervals[name]] if intervals else []), *gains.get(name, {}).values()]
        for name in names
    ]
    return _table(header, rows)


def _f_scores(entry: Mapping[str, Any]) -> str:
    names = [best + name for best in ("", "best_") for name in F_SCORES if f"{best}{name}_f1" in entry]
    return _table(
        ["", *F_COLUMNS], [[name, *(entry[f"{name}_{one}"] for one in F_COLUMNS)] for name in names]
    )


def _classes(entry: Mapping[str, Any], headline: Sequence[str]) -> str:
    names = [
        name
        for name in headline
        if not name.startswith("best_") and name.removesuffix("_50") not in {*entry} - {name}
    ]
    rows = [[label, *(figures[name] for name in names)] for label, figures in entry["per_class"].items()]
    return _table(["", *names], rows)


def _table(header: list[str], rows: Sequence[Sequence[Any]]) -> str:
    cells = [header, *([_cell(value) for value in row] + [""] * (len(header) - len(row)) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells
    )
    return "\n".join(lines) if rows else ""


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return " to ".join(map(_cell, value))
    return "-" if value is None else _printable(value) if isinstance(value, str) else f"{value:.4f}"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)
