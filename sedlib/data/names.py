"""Gives the clips in one file the names that another file uses for them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TypeVar
from unicodedata import normalize

from sedlib.data.folders import is_audio_name
from sedlib.errors import InputError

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
    """Names match with or without their audio suffix. One that the truth lacks stays as it is."""
    by_id = defaultdict(list)
    for name in truth:
        by_id[normalize("NFC", clip_id(name))].append(name)
    found: dict[str, str] = {}
    for name in names:
        composed = normalize("NFC", name)  # macOS stores accents apart from their letters
        matches = [name] if name in truth else by_id.get(composed) or by_id.get(clip_id(composed), [name])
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
