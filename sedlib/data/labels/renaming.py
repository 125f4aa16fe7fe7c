"""Gives the clips in one file the names that another file uses for them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from sedlib.data.labels.names import (
    Endings,
    Value,
    clip_parts,
    folders_of,
    is_absolute,
    local_parts,
    path_parts,
)
from sedlib.util.errors import InputError


def renamed(
    by_clip: Mapping[str, Value], truth: Collection[str], source: Path, owner: str = "the truth"
) -> dict[str, Value]:
    return dict(zip(true_names(by_clip, truth, source, owner), by_clip.values(), strict=True))


def true_names(
    names: Iterable[str], truth: Collection[str], source: Path, owner: str = "the truth"
) -> list[str]:
    """Names match with or without their audio suffix and folders. One that the truth lacks stays as it is."""
    names = list(names)
    candidates = _candidates(names, truth)
    found: dict[str, str] = {}
    for name in names:
        matches = candidates[name] or [name]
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


def _candidates(names: list[str], truth: Collection[str]) -> dict[str, list[str]]:
    """The true names that each name may stand for. Each round matches what the stricter ones left."""
    found = {name: [name] if name in truth else [] for name in names}
    if all(found.values()):
        return found

    by_id = defaultdict(list)
    for name in truth:
        by_id[clip_parts(name)].append(name)
    for name in names:
        found[name] = found[name] or by_id.get(path_parts(name)) or by_id.get(clip_parts(name), [])

    taken = {match for matches in found.values() for match in matches}
    free = _by_ending(name for name in truth if name not in taken)
    left = [name for name in names if not found[name]]
    for name in left:
        parts = clip_parts(name)
        found[name] = free.ending_in(parts) or free.endings_of(parts)

    if any(map(is_absolute, [*left, *truth])):
        moved = _moved(_by_ending(left), free, folders_of(map(clip_parts, names)), folders_of(by_id))
        found |= {name: [match] for name, match in moved if not found[name]}
    return found


def _moved(
    names: Endings[str], truth: Endings[str], folders: Endings[None], true_folders: Endings[None]
) -> Iterator[tuple[str, str]]:
    """Pairs, one of them an absolute path, that are each other's only match though their folders differ."""
    for parts, name in names.entries:
        matches = truth.ending_in(local_parts(parts, true_folders))
        if len(matches) == 1 and (is_absolute(name) or is_absolute(matches[0])):
            rivals = names.ending_in(local_parts(clip_parts(matches[0]), folders))
            if rivals == [name]:
                yield name, matches[0]


def _by_ending(names: Iterable[str]) -> Endings[str]:
    return Endings([(clip_parts(name), name) for name in names])
