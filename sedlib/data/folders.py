"""Finding files. Label readers use this too, so it imports nothing heavy."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from sedlib.errors import InputError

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


def suffix_of(name: str) -> str:
    """The lower-case suffix, without the cost of a Path."""
    return name[name.rfind(".") :].lower() if "." in name else ""


def is_audio_name(name: str) -> bool:
    return suffix_of(name) in AUDIO_SUFFIXES


def find_audio(folder: Path) -> list[Path]:
    """All recordings under `folder`, sorted."""
    return find_files(folder, AUDIO_SUFFIXES)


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
