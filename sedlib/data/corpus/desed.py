"""DESED's layout: a table metadata/X.tsv for each folder audio/X."""

import re
from collections.abc import Iterator
from pathlib import Path

from sedlib.config.data import DataSettings, Kind, Role, SetSettings
from sedlib.data.corpus.reading import label_options
from sedlib.data.labels import read_labels
from sedlib.data.labels.numbers import is_number
from sedlib.data.labels.table import HEAD_CHARACTERS, starts
from sedlib.util.folders import find_files

ROLES: dict[str, Role] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("validation", "valid", "val", "dev"), "validation"),
    **dict.fromkeys(("eval", "evaluation", "test", "testing"), "eval"),
}
FOLDERS = {"audioset_strong": "strong_label_real"}
"""Tables whose audio folder has another name."""
NAMES = {
    "unlabel_in_domain": "unlabelled",
    "unlabeled": "unlabelled",
    "synthetic21_train": "synthetic21",
    "synthetic21_validation": "synthetic_validation",
    "public": "eval",
}


def desed_sets(data: DataSettings, top: Path) -> list[tuple[str, SetSettings]]:
    """The sets of that layout in the folder `top`, which is relative to the root."""
    folder = data.locate(top)
    if not ((folder / "audio").is_dir() and (folder / "metadata").is_dir()):
        return []
    sets = []
    for table in find_files(folder / "metadata", {".tsv", ".csv"}):
        inner = table.relative_to(folder / "metadata")
        audio = Path("audio", inner.parent, FOLDERS.get(inner.stem, inner.stem))
        if (folder / audio).is_dir() and "duration" not in inner.as_posix():
            name, kind, truth = _name(audio), table_kind(table, data), Path("withheld", f"{_name(audio)}.tsv")
            place = SetSettings(
                audio=top / audio,
                labels=top / "metadata" / inner,
                role="train" if kind == "unlabelled" else _role(audio),
                kind=kind,
                origin="synthetic" if "synth" in audio.as_posix().lower() else "real",
                truth=top / truth if (folder / truth).is_file() else None,
            )
            sets += [(name, place)] if place.role == _role(audio) else []
    return [*sets, *_unlisted(data, top, [place for _, place in sets])] if sets else []


def table_kind(table: Path, data: DataSettings) -> Kind:
    """From the first rows where they tell. Only a bare list of names is unlabelled."""
    with table.open(encoding="utf-8-sig", errors="replace") as file:
        head = list(starts(file.read(HEAD_CHARACTERS)))
    has_times = any({"onset", "offset"} <= set(start.keys) for start in head)
    if has_times and any(sum(map(is_number, start.cells)) >= 2 for start in head):
        return "strong"
    if any(start.keys == ["filename"] for start in head):
        return "unlabelled"
    clips = read_labels(table, faults=[], options=label_options(data)).values()
    return (
        "weak" if any(clip.untimed for clip in clips) and not any(clip.events for clip in clips) else "strong"
    )


def _name(audio: Path) -> str:
    folder = audio.parent.name if audio.name == "soundscapes" and len(audio.parts) > 2 else audio.name
    role = ROLES.get(folder.lower(), "train")
    return NAMES.get(folder, folder if role == "train" else role)


def _role(audio: Path) -> Role:
    words = re.split(r"[\W_]+", audio.as_posix().lower())
    return next((ROLES[word] for word in words if word in ROLES), "train")


def _unlisted(data: DataSettings, top: Path, sets: list[SetSettings]) -> Iterator[tuple[str, SetSettings]]:
    """Places for real training audio that no table lists. Recipes keep resampled copies in X_16k."""
    for place in sets:
        if (place.role, place.origin) == ("train", "real"):
            yield f"{_name(place.audio)}_unlisted", SetSettings(audio=place.audio, kind="unlabelled")
    for folder in sorted(data.locate(top).glob("audio/train/[!.]*/")):
        audio = top / "audio" / "train" / folder.name
        is_listed = any(
            place.audio.is_relative_to(audio) or audio.is_relative_to(place.audio) for place in sets
        )
        if not (is_listed or folder.name.endswith("_16k") or "synth" in folder.name.lower()):
            yield _name(audio), SetSettings(audio=audio, kind="unlabelled")
