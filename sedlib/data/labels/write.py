"""Writes labels as a DCASE table, a Raven table or Audacity tracks."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import count
from math import inf
from pathlib import Path

from sedlib.data.labels import audacity, dcase, raven
from sedlib.data.records import Clip, Labels
from sedlib.util.errors import InputError
from sedlib.util.files import encoded, write_bytes
from sedlib.util.overwriting import require_folder, require_replaceable

FORMATS = ("dcase", "raven", "audacity")
DEFAULT_BAND = (0.0, 8000.0)


def format_labels(
    labels: Labels,
    format: str = "dcase",
    durations: Mapping[str, float] | None = None,
    *,
    scored: bool = False,
    boxes: bool = True,
    band: tuple[float, float] = DEFAULT_BAND,
    sounds: Mapping[str, raven.Sound] | None = None,
) -> str:
    """The text of one file.

    `scored` asks for a score column even if no event has a score. Without `boxes`, a DCASE table has no
    columns for bands and channels. Raven needs the `durations` to place recordings one after another. For an
    event without a band, it draws a box across `band`, in hertz, unless `sounds` knows better.
    """
    labels = _writable(labels, format, durations or {})
    scored = scored or any(mark.score is not None for clip in labels.values() for mark in clip.marks)
    if format == "dcase":
        return dcase.format_table(labels, scored, boxes)
    if format == "raven":
        return raven.format_table(labels, durations or {}, scored, band, sounds or {})
    if len(labels) > 1:
        raise InputError(f"an Audacity track holds one recording, not {len(labels)}; give a folder with -o")
    return audacity.format_track(next(iter(labels.values()), Clip()))


def write_labels(
    path: str | os.PathLike,
    labels: Labels,
    format: str = "dcase",
    durations: Mapping[str, float] | None = None,
    *,
    scored: bool = False,
    boxes: bool = True,
    band: tuple[float, float] = DEFAULT_BAND,
    overwrite: bool = True,
) -> None:
    """Write one file. For Audacity, `path` is a folder of tracks unless it names a file for one recording."""
    path = Path(path)
    if needs_track_folder(path, format, len(labels)):
        labels = _writable(labels, format, durations or {})
        require_folder(path, "the Audacity tracks of several recordings")
        tracks = zip(track_names(labels), labels.values(), strict=True)
        texts = {path / track: audacity.format_track(clip) for track, clip in tracks}
    else:
        texts = {path: format_labels(labels, format, durations, scored=scored, boxes=boxes, band=band)}
    contents = {file: encoded(text) for file, text in texts.items()}
    refusal = "exists with other content; write elsewhere, or pass --overwrite"
    for file in contents:
        require_replaceable(file, lambda old: overwrite or old.read_bytes() == contents[old], refusal)
    for file, content in contents.items():
        write_bytes(file, content)


def needs_track_folder(path: Path, format: str, recordings: int) -> bool:
    """Audacity has a file for each recording. Only that of a single one may be named."""
    return format == "audacity" and (recordings > 1 or path.is_dir() or not (path.suffix or path.exists()))


def _writable(labels: Labels, format: str, durations: Mapping[str, float]) -> Labels:
    if format not in FORMATS:
        raise InputError(f"unknown label format {format!r}; choose from {', '.join(FORMATS)}")
    if format == "dcase":
        return labels
    if weak := next((name for name, clip in labels.items() if clip.untimed), None):
        raise InputError(f"{weak} has labels without times, which only the format dcase can hold")
    if format == "audacity":
        labels = {name: replace(clip, absent=()) for name, clip in labels.items()}
    return {name: _ended(clip, name, durations.get(name)) for name, clip in labels.items()}


def is_open_ended(clip: Clip) -> bool:
    return any(mark.offset == inf for mark in clip.marks)


def _ended(clip: Clip, name: str, duration: float | None) -> Clip:
    """An editor needs the time at which an open-ended stretch ends."""
    if not is_open_ended(clip):
        return clip
    if duration is None:
        raise InputError(f"{name} has a stretch that lasts to its end; give its length with --durations")
    return clip.changed(
        lambda marks: (
            replace(one, offset=duration) if one.offset == inf else one
            for one in marks
            if one.offset < inf or one.onset < duration
        )
    )


def track_names(names: Iterable[str]) -> list[str]:
    """A relative, visible path for each recording, distinct even on a disk that ignores letter case."""
    tracks: dict[str, str] = {}
    for name in names:
        parts = [part for part in re.split(r"[/\\]", name) if part not in ("", ".")]
        stem = "/".join(re.sub(r"^\.+|[:\0]", "_", part) for part in parts) or "_"
        options = (f"{stem}.txt" if number == 1 else f"{stem}.{number}.txt" for number in count(1))
        track = next(option for option in options if option.casefold() not in tracks)
        tracks[track.casefold()] = track
    return list(tracks.values())
