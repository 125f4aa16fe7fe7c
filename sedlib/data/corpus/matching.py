"""Finds the recording that a name in a label file stands for."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from sedlib.data.labels.names import (
    Endings,
    Parts,
    clip_parts,
    composed,
    folders_of,
    is_absolute,
    local_parts,
    path_parts,
)


class Recordings:
    """An index of audio files. A name may lack its folders, and have another suffix or none."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._files = Endings([(clip_parts(str(path)), path) for path in paths])
        self._folders = folders_of(parts for parts, _ in self._files.entries)
        self._ancestors = {
            parts[:depth] for parts, _ in self._folders.entries for depth in range(len(parts) + 1)
        }
        self._below: dict[str, dict[Parts, list[Path]]] = {}

    def find(self, name: str, label_file: Path) -> list[Path]:
        """The best matches: none if the recording is missing, several if the name is ambiguous."""
        parts = self._local_parts(name)
        if len(parts) > 1:
            found = self._files.ending_in(parts)
        else:
            found = self._namesakes(parts[0], self._scope(label_file))
        return self._likeliest(found, name, label_file) if len(found) > 1 else found

    def outdone(self, names: Iterable[tuple[str, Path]]) -> set[str]:
        """Of names with their label files, the absolute paths whose recording another one fits better.

        With only card2/ at hand, D:/card1/a.wav is not card2/a.wav if D:/card2/a.wav is listed too.
        """
        claims = defaultdict[Path, dict[str, int]](dict)
        for name, label_file in names:
            if is_absolute(name) and len(found := self.find(name, label_file)) == 1:
                claims[found[0]][name] = len(self._local_parts(name))
        outdone: set[str] = set()
        for fits in claims.values():
            best = max(fits.values())
            outdone.update(name for name, fit in fits.items() if fit < best)
        return outdone

    def _local_parts(self, name: str) -> Parts:
        parts = clip_parts(name)
        return local_parts(parts, self._folders) if is_absolute(name) else parts

    def _scope(self, label_file: Path) -> Parts:
        """A bare name means a recording in the nearest folder around the label file that holds any."""
        scope = path_parts(str(label_file))[:-1]
        while scope and scope not in self._ancestors:
            scope = scope[:-1]
        return scope

    def _namesakes(self, stem: str, scope: Parts) -> list[Path]:
        """Those below `scope`. Recorders use the same few names in every folder, so these are indexed."""
        namesakes = self._files.closest((stem,))
        if not namesakes.depth:
            return []
        if len(namesakes.entries) == 1:
            return [path for parts, path in namesakes.entries if parts[:-1][: len(scope)] == scope]
        if stem not in self._below:
            below = self._below[stem] = defaultdict(list)
            for parts, path in namesakes.entries:
                for depth in range(len(parts)):
                    below[parts[:depth]].append(path)
        return self._below[stem].get(scope, [])

    def _likeliest(self, found: list[Path], name: str, label_file: Path) -> list[Path]:
        """Right where the name points; else in folders named like the label file's; else spelled alike."""
        pointed_at = self._scope(label_file) + self._local_parts(name)[:-1]
        hints = {*path_parts(str(label_file))[:-1], composed(label_file.stem)}
        file = path_parts(name)[-1]

        def rank(path: Path) -> tuple[bool, int, bool, bool]:
            parts = path_parts(str(path))
            folders = parts[:-1]
            return (
                folders == pointed_at,
                len(hints.intersection(folders)),
                parts[-1] == file,
                name.endswith(path.name),
            )

        ranks = list(map(rank, found))
        best = max(ranks)
        return [path for path, own in zip(found, ranks, strict=True) if own == best]
