"""Finds the recording that a name in a label file stands for."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

from sedlib.util.folders import find_files, is_audio_name

BACKGROUND_FOLDERS = frozenset({"background", "backgrounds", "noise", "negative", "negatives"})
UNLABELLED_FOLDERS = frozenset({"unlabelled", "unlabeled"})


class Recordings:
    """An index of audio files. A name may lack its folders, and have another suffix or none."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._by_stem = defaultdict[str, list[Path]](list)
        self._folders: set[tuple[str, ...]] = set()
        self._by_folder: dict[str, dict[str, list[Path]]] = {}
        for path in paths:
            self._by_stem[_stem(path.name)].append(path)
            self._folders.add(path.parts[:-1])
        self._folders |= {parts[:depth] for parts in self._folders for depth in range(len(parts))}

    def find(self, name: str, label_file: Path) -> list[Path]:
        """The best matches: none if the recording is missing, several if the name is ambiguous."""
        *folders, file = [part for part in name.replace("\\", "/").split("/") if part not in (".", "..")] or [
            ""
        ]
        # A bare name means a recording in the nearest folder around the label file that holds any.
        scope = label_file.parts[:-1]
        while scope and scope not in self._folders:
            scope = scope[:-1]
        wanted = tuple(folders) if folders else None
        found = [
            path
            for path in self._namesakes(_stem(file), (wanted or scope)[-1:])
            if (_same_ending(path.parts[:-1], wanted) if wanted else path.parts[: len(scope)] == scope)
        ]
        if len(found) < 2:
            return found
        hints = {*label_file.parts[:-1], label_file.stem}
        ranks = {
            path: (path.parts[:-1] == (*scope, *folders), len(hints & set(path.parts)), path.name == file)
            for path in found
        }
        best = max(ranks.values())
        return [path for path in found if ranks[path] == best]

    def _namesakes(self, stem: str, folder: tuple[str, ...]) -> list[Path]:
        """At least those below a folder of that name. Recorders use the same few names in every folder."""
        paths = self._by_stem.get(stem, [])
        if len(paths) < 2 or not folder:
            return paths
        if stem not in self._by_folder:
            self._by_folder[stem] = defaultdict(list)
            for path in paths:
                for part in set(path.parts[:-1]):
                    self._by_folder[stem][part].append(path)
        return self._by_folder[stem][folder[0]]


def data_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files under `folder`, without the results of a project that lies in it."""
    is_project = cache(lambda parts: Path(*parts, "config.yaml").exists())
    depth = len(folder.parts)
    return [
        path
        for path in find_files(folder, suffixes)
        if "results" not in path.parts[depth:]
        or not is_project(path.parts[: path.parts.index("results", depth)])
    ]


def lies_in(path: Path, *folders: Path) -> bool:
    """Like `Path.is_relative_to`, but many times faster."""
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if is_audio_name(name) else name


def _same_ending(folders: tuple[str, ...], wanted: tuple[str, ...]) -> bool:
    return folders[-len(wanted) :] == wanted
