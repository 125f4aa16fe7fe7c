"""Pairs label files with the recordings that lie beside them."""

import os
import re
import time
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from sedlib.data.labels import workbook
from sedlib.data.labels.names import clip_id, composed
from sedlib.data.labels.recognise import ONLY_LABELS, is_label_file
from sedlib.util.folders import is_audio_name, suffix_of

LABEL_SUFFIXES = frozenset({".txt", ".tsv", ".csv", ".json"}) | ONLY_LABELS | workbook.SUFFIXES
CLOCK_TICK_SECONDS = 0.02
_ENDING = re.compile(
    r"[._ -](labels?|annot(ations?)?|audacity|raven|selections?(\.table)?|Table\.\d+|BirdNET(\.results)?)$",
    re.IGNORECASE,
)


def _stems(label_name: str) -> list[str]:
    """The name without its suffix, and then without each ending that programs and people add to it."""
    stems = [label_name.rpartition(".")[0] or label_name]
    while (shorter := _ENDING.sub("", stems[-1])) not in ("", stems[-1]):
        stems.append(shorter)
    return stems


class Sidecars:
    """The pairs of one folder, from one listing of it. Letter case does not matter."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        names = sorted(name for name in os.listdir(folder) if not name.startswith("."))  # noqa: PTH208
        self._recordings = defaultdict[str, list[str]](list)
        for name in filter(is_audio_name, names):
            for spelling in (name, clip_id(name)):
                self._recordings[composed(spelling).casefold()].append(name)
        self._label_files = defaultdict[str, list[str]](list)
        for name in names:
            if suffix_of(name) in LABEL_SUFFIXES:
                for recording in self.recordings_for(name):
                    self._label_files[recording].append(name)

    def recordings_for(self, label_name: str) -> list[str]:
        for stem in _stems(label_name):
            if found := self._recordings.get(composed(stem).casefold()):
                return [name for name in found if stem in (name, clip_id(name))] or found
        return []

    def label_files_for(self, audio_name: str) -> list[Path]:
        paths = (self.folder / name for name in self._label_files.get(audio_name, ()))
        return list(filter(is_label_file, paths))


def sidecars_in(folder: Path) -> Sidecars:
    """The folder's index, kept until a file is added to it or removed."""
    changed = folder.stat().st_mtime
    if abs(time.time() - changed) < CLOCK_TICK_SECONDS:  # another change could get the same time
        return Sidecars(folder)
    return _cached_sidecars(folder, folder.absolute(), changed)


@lru_cache(maxsize=64)
def _cached_sidecars(folder: Path, *_version: object) -> Sidecars:
    return Sidecars(folder)


def label_files_for(audio: Path) -> list[Path]:
    """The label files beside a recording that carry its name, such as x.txt or x.Table.1.selections.txt."""
    return sidecars_in(audio.parent).label_files_for(audio.name)


def audio_name_for(path: Path) -> str:
    """The recording beside a label file, or else the name that it would have."""
    if beside := sidecars_in(path.parent).recordings_for(path.name):
        return beside[0]
    stem = _stems(path.name)[-1]
    return stem if is_audio_name(stem) else f"{stem}.wav"
