"""Finding files. Label readers use this too, so it imports nothing heavy."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from sedlib.util.errors import InputError

NAMED = 3
SOUNDFILE_SUFFIXES = frozenset(
    {
        ".wav",
        ".wave",
        ".bwf",
        ".rf64",
        ".w64",
        ".aif",
        ".aiff",
        ".aifc",
        ".flac",
        ".ogg",
        ".oga",
        ".opus",
        ".mp3",
    }
)
AV_SUFFIXES = frozenset({".m4a", ".aac", ".mp4", ".mov", ".webm", ".mka", ".mkv", ".wv"})
AUDIO_SUFFIXES = SOUNDFILE_SUFFIXES | AV_SUFFIXES
UNREADABLE = {
    **dict.fromkeys(
        (".wac", ".w4v"), "Wildlife Acoustics' compressed audio; convert it to WAV in Kaleidoscope"
    ),
    ".sud": "SoundTrap's compressed audio; convert it to WAV in SoundTrap Host",
    ".dtg": "a DTAG's compressed audio; convert it to WAV with the tag's software",
    ".zc": "zero crossings, which hold no audio",
    **dict.fromkeys(
        (".wma", ".amr", ".3gp", ".dss", ".ape"), "this format; convert it with `ffmpeg -i IN OUT.flac`"
    ),
}
"""What recorders write and sedlib does not read, by suffix."""


def suffix_of(name: str) -> str:
    """The lower-case suffix, without the cost of a Path."""
    return name[name.rfind(".") :].lower() if "." in name else ""


def is_audio_name(name: str) -> bool:
    return suffix_of(name) in AUDIO_SUFFIXES


def find_audio(folder: Path) -> list[Path]:
    """All recordings under `folder`, sorted."""
    return find_files(folder, AUDIO_SUFFIXES)


def find_recorded(folder: Path) -> list[Path]:
    """Like `find_audio`, plus the unreadable recordings that have no converted copy beside them."""
    paths = find_files(folder, AUDIO_SUFFIXES | UNREADABLE.keys())
    if all(is_audio_name(path.name) for path in paths):
        return paths
    stems = {path.with_suffix("") for path in paths if is_audio_name(path.name)}
    return [path for path in paths if is_audio_name(path.name) or path.with_suffix("") not in stems]


def why_unreadable(path: Path) -> str | None:
    cause = UNREADABLE.get(suffix_of(path.name))
    return cause and f"sedlib cannot read {cause}"


def unreadable_in(*folders: Path) -> list[str]:
    """A message for each kind of recording that is left out for its format."""
    paths = sorted({path for folder in set(folders) if folder.is_dir() for path in find_recorded(folder)})
    return grouped((path, f"left out: {cause}") for path in paths if (cause := why_unreadable(path)))


def grouped(remarks: Iterable[tuple[Path | str, str]]) -> list[str]:
    """Each remark once, after the first few of the files that it is about."""
    files = defaultdict(list)
    for path, remark in remarks:
        files[remark].append(str(path))
    return [
        ", ".join(names[:NAMED]) + f" and {len(names) - NAMED:,} more" * (len(names) > NAMED) + f": {remark}"
        for remark, names in files.items()
    ]


def find_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Files under `folder` with one of `suffixes` in any case, sorted. Follows links, skips hidden names."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return list(_walk(folder, suffixes, frozenset()))


def _walk(folder: Path, suffixes: Collection[str], ancestors: frozenset[Path]) -> Iterator[Path]:
    real = folder.resolve()
    if real in ancestors:  # a link to a folder above
        return
    with os.scandir(folder) as entries:
        is_folder = {entry.name: entry.is_dir() for entry in entries if not entry.name.startswith(".")}
    for name in sorted(is_folder):
        if is_folder[name]:
            yield from _walk(folder / name, suffixes, ancestors | {real})
        elif suffix_of(name) in suffixes:
            yield folder / name
