"""Gives the clips in one file the names that another file uses for them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

from sedlib.util.errors import InputError
from sedlib.util.folders import is_audio_name

Value = TypeVar("Value")


def clip_id(name: str) -> str:
    """A clip's name without its audio suffix."""
    return name.rpartition(".")[0] if is_audio_name(name) else name


def renamed(
    by_clip: Mapping[str, Value], truth: Collection[str], source: Path, owner: str = "the truth"
) -> dict[str, Value]:
    return dict(zip(true_names(by_clip, truth, source, owner), by_clip.values(), strict=True))


def true_names(
    names: Iterable[str], truth: Collection[str], source: Path, owner: str = "the truth"
) -> list[str]:
    """Names match with or without their audio suffix and folders. One that the truth lacks stays as it is."""
    by_id = defaultdict(list)
    for name in truth:
        by_id[normalize("NFC", clip_id(name))].append(name)  # macOS stores accents apart from their letters
    names = list(names)
    composed = (normalize("NFC", name) for name in names)
    direct = [
        [name] if name in truth else by_id.get(plain) or by_id.get(clip_id(plain), [])
        for name, plain in zip(names, composed, strict=True)
    ]
    taken = {match for matches in direct for match in matches}
    free = _Endings([] if all(direct) else [name for name in truth if name not in taken])
    found: dict[str, str] = {}
    for name, matches in zip(names, direct, strict=True):
        matches = matches or free.find(name) or [name]
        if len(matches) > 1:
            raise InputError(f"{source}: {name!r} may be {owner}'s {matches[0]!r} or {matches[1]!r}")
        if found.setdefault(matches[0], name) != name:
            raise InputError(f"{source}: both {found[matches[0]]!r} and {name!r} stand for {matches[0]!r}")
    if found and found.keys().isdisjoint(truth):
        example, true_example = next(iter(found)), next(iter(truth))
        raise InputError(
            f"{source}: shares no clip with {owner}; it has {example!r}, {owner} {true_example!r}. "
            "A label file that does not name its recording must be named after it."
        )
    return list(found)


class _Endings:
    """Finds the names that differ from a given one only by leading folders, on either side."""

    def __init__(self, names: Iterable[str]) -> None:
        self._whole, self._ending = defaultdict(list), defaultdict(list)
        for name in names:
            endings = _endings(name)
            self._whole[endings[0]].append(name)
            for ending in endings:
                self._ending[ending].append(name)

    def find(self, name: str) -> list[str]:
        endings = _endings(name)
        shorter = (self._whole[ending] for ending in endings if ending in self._whole)
        return self._ending.get(endings[0]) or next(shorter, [])


def _endings(name: str) -> list[str]:
    """The name's id with all its folders, then with ever fewer."""
    parts = normalize("NFC", clip_id(name)).replace("\\", "/").split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
