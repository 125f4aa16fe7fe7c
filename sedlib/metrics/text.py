"""An entry of metrics.json, for people to read."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from sedlib.data.records import ANY

CLASS_COLUMNS = "psds1", "psds2", "psds", "psds1_50", "psds2_50", "psds_50"
F_SCORES = "collar", "intersection", "segment", "tag"
F_COLUMNS = "f1", "precision", "recall", "error_rate", "f1_micro"
NAMED_CLIPS, NAMED_STOPS = 10, 3


def format_entry(entry: Mapping[str, Any]) -> str:
    headline = [name for name in entry if name in CLASS_COLUMNS or name.endswith(("_f1", "per_hour"))]
    table = "\n".join([_headline(entry, headline), *map(_printable, resampling_notes(entry, headline))])
    parts = [_clips(entry), "\n".join(printed_notes(entry)), table, _f_scores(entry)]
    return "\n\n".join(filter(None, [*parts, _classes(entry, headline)]))


def printed_notes(entry: Mapping[str, Any]) -> list[str]:
    """What the truth leaves open, or seems to, for a terminal."""
    notes = [*unknown_notes(entry), *(f"warning: {note}" for note in stop_notes(entry))]
    return list(map(_printable, notes))


def unknown_notes(entry: Mapping[str, Any]) -> list[str]:
    """How much of the set is not known, and which figures it lacks for that."""
    truth = entry["truth"]
    if "not_known" not in truth:
        return []
    shares = [share for share in truth["not_known"].values() if share is not None]
    notes = ["Some stretches are not known, and count neither way."]
    if shares:
        by_class = ", depending on the class," * (min(shares) < max(shares))
        notes = [f"{percent_range(shares)} of the time{by_class} is not known, and counts neither way."]
    if lacking := truth["without_negatives"]:
        notes.append(
            f"Next to no time is known to be free of {_some(lacking)}. Such a class has a recall, but no "
            "precision, F1, PSDS or false alarms, and no part in their means. To get them, mark every call "
            "in some stretches, and label those `reviewed`."
        )
    if untagged := [label for label in truth["without_negative_clips"] if label not in lacking]:
        notes.append(
            f"No whole clip is known to be free of {_some(untagged)}. That gives no tag precision or tag F1."
        )
    return notes


def stop_notes(entry: Mapping[str, Any]) -> list[str]:
    """Where the labels stop but the detections go on, the most detections first, and what to do about it."""
    stops = sorted(entry["truth"].get("labels_stop", ()), key=lambda stop: -stop["detections"])
    if not stops:
        return []
    places = [
        f"{one['clip']} has no labels{'' if one['label'] == ANY else ' of ' + one['label']} from "
        f"{one['start']:.1f} to {one['end']:.1f} s, but {one['detections']:,} detections"
        for one in stops
    ]
    return [
        f"The labels stop where the detections go on: {_some(places, '; ', NAMED_STOPS)}. These count as "
        "false. If such a stretch was not labelled, mark it `?`, or mark the labelled part `reviewed`."
    ]


def _some(names: Sequence[str], separator: str = ", ", most: int = NAMED_CLIPS) -> str:
    return separator.join(names[:most]) + f"{separator}and {len(names) - most:,} more" * (len(names) > most)


def percent_range(shares: Collection[float]) -> str:
    ends = ("<0.1" if 0 < share < 0.0005 else f"{100 * share:.1f}" for share in (min(shares), max(shares)))
    return f"{' to '.join(dict.fromkeys(ends))} %"


def resampling_notes(
    entry: Mapping[str, Any], figures: Iterable[str], titles: Mapping[str, str] = {}
) -> list[str]:
    """What the intervals rest on, and why some of the `figures` have none."""
    if not (resampling := entry.get("resampling")):
        return []
    notes, lacking = [], defaultdict(list)
    shown = [name for name in figures if entry.get(name) is not None]
    if resampling["units"] > entry["clips"] and any(name in entry["intervals"] for name in shown):
        notes.append(
            f"Intervals draw from {resampling['units']} blocks of the recordings. They hold for more audio "
            "like this, and say little about other places or days."
        )
    for name in shown:
        if why := resampling["withheld"].get(name):
            lacking[why].append(titles.get(name, name))
    what = "interval or p-value" if "comparison" in entry else "interval"
    for why, names in lacking.items():
        which = "" if len(names) == len(shown) else f" for {', '.join(names)}"
        notes.append(f"No {what}{which}: {why}.")
    return notes


def _clips(entry: Mapping[str, Any]) -> str:
    truth, left_out = entry["truth"], entry.get("left_out", {})
    notes = {
        "clips of the truth left out for lack of scores": _counted(left_out.get("without_scores", [])),
        "clips ignored because the truth does not list them": _counted(left_out.get("without_truth", [])),
        "true events merged into another of their class": _counted(
            truth["merged_in"], truth["merged_events"]
        ),
        "true events that end after their clip, kept whole": _counted(
            truth["past_end_in"], truth["events_past_end"]
        ),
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


def _counted(clips: Sequence[str], count: int | None = None) -> str:
    """A count, by default of the clips, with their first names."""
    more = f" and {len(clips) - NAMED_CLIPS} more, which --json lists" * (len(clips) > NAMED_CLIPS)
    return f"{count or len(clips)} ({', '.join(clips[:NAMED_CLIPS])}{more})" if clips else ""


def _headline(entry: Mapping[str, Any], names: Sequence[str]) -> str:
    intervals, gains = entry.get("intervals", {}), entry.get("comparison", {})
    header = ["", "value"] + ["95 % interval"] * bool(intervals)
    header += ["baseline", "difference"] * bool(gains) + ["95 % interval", "p"] * bool(gains and intervals)
    rows = [
        [name, entry[name], *([intervals.get(name)] if intervals else []), *gains.get(name, {}).values()][
            : len(header)
        ]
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
    if entry["truth"].get("without_negatives") or entry["truth"].get("without_negative_clips"):
        names += [f"{name}_recall" for name in F_SCORES if f"{name}_recall" in entry]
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
