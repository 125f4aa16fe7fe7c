"""How the names of recordings are compared, whichever computer or program wrote them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Generic, Self, TypeVar
from unicodedata import normalize

from sedlib.util.folders import is_audio_name

Value = TypeVar("Value")
Parts = tuple[str, ...]

_ROOT = re.compile(r"([A-Za-z]:)?[/\\]")
_PARTS = re.compile(r"(#t=[\d.,e+-]+)+$")


def composed(name: str) -> str:
    """macOS stores accents apart from their letters."""
    return normalize("NFC", name)


def is_recording_name(name: str) -> bool:
    """An audio file's name, or that of a part of one, such as `a.flac#t=10,20`."""
    return is_audio_name(name) or is_audio_name(_PARTS.sub("", name))


def clip_id(name: str) -> str:
    """A clip's name without its audio suffix."""
    return name.rpartition(".")[0] if is_audio_name(name) else name


def path_parts(name: str) -> Parts:
    """The folders and the file of a Windows or Unix path, in the form in which they are compared."""
    parts = composed(name).replace("\\", "/").split("/")
    return tuple([part for part in parts if part not in ("", ".", "..")]) or ("",)


def clip_parts(name: str) -> Parts:
    return path_parts(clip_id(name))


def has_folders(name: str) -> bool:
    return "/" in name or "\\" in name


def is_absolute(name: str) -> bool:
    """Such a path is often another computer's, so only its end may be true here."""
    return bool(_ROOT.match(name))


def spellings(name: str) -> list[str]:
    """The paths under which a folder may hold the recording, the likeliest first."""
    parts = path_parts(name)
    endings = ["/".join(parts[first:]) for first in range(len(parts) if is_absolute(name) else 1)]
    forms = [normalize(form, ending) for ending in endings for form in ("NFC", "NFD")]
    return list(dict.fromkeys([name, *forms]))


class Endings(Generic[Value]):
    """Values by how their paths end: a tree from the file up through its folders, grown as it is searched."""

    def __init__(self, entries: list[tuple[Parts, Value]], depth: int = 0) -> None:
        """The paths of the `entries` share their last `depth` parts."""
        self.entries, self.depth = entries, depth

    @cached_property
    def values(self) -> list[Value]:
        return [value for _, value in self.entries]

    def ending_in(self, parts: Parts) -> list[Value]:
        """The values whose paths are `parts`, perhaps after more folders."""
        closest = self.closest(parts)
        return closest.values if closest.depth == len(parts) else []

    def endings_of(self, parts: Parts) -> list[Value]:
        """The values whose paths are `parts` less the fewest leading folders."""
        return next((branch._whole for branch in reversed([*self._walk(parts)]) if branch._whole), [])

    def closest(self, parts: Parts) -> Self:
        """The branch of the paths that share the longest ending with `parts`."""
        return [*self._walk(parts)][-1]

    def _walk(self, parts: Parts) -> Iterator[Self]:
        branch = self
        yield branch
        for part in reversed(parts):
            if part not in branch._branches:
                return
            branch = branch._branches[part]
            yield branch

    @cached_property
    def _whole(self) -> list[Value]:
        return [value for parts, value in self.entries if len(parts) == self.depth]

    @cached_property
    def _branches(self) -> dict[str, Self]:
        groups, depth = defaultdict(list), self.depth + 1
        for entry in self.entries:
            if len(parts := entry[0]) >= depth:
                groups[parts[-depth]].append(entry)
        return {part: type(self)(group, depth) for part, group in groups.items()}


def folders_of(files: Iterable[Parts]) -> Endings[None]:
    return Endings([(folder, None) for folder in {parts[:-1] for parts in files}])


def local_parts(parts: Parts, folders: Endings[None]) -> Parts:
    """Another computer's path, with only those of its last folders that are among `folders` too."""
    return parts[-1 - folders.closest(parts[:-1]).depth :]
