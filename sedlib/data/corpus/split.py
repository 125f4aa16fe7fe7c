"""Choose the recordings that are held out for validation."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

SLACK = 1.25
"""How far chance may take the held-out share from the one asked for."""


def hold_out(names: Mapping[Path, str], tags: Mapping[Path, frozenset[str]], share: float) -> set[Path]:
    """Pick about `share` of the recordings, by a hash of their names, so that new files move few old ones.

    Every class keeps a recording for training, and gets one for validation where that allows.
    """
    draws = {path: _draw(names[path]) for path in tags}
    order = sorted(tags, key=lambda path: (draws[path], path))
    total = Counter(label for labels in tags.values() for label in labels)
    left, chosen = total.copy(), set()

    def take(path: Path) -> bool:
        if spare := path not in chosen and all(left[label] > 1 for label in tags[path]):
            chosen.add(path)
            left.subtract(tags[path])
        return spare

    for label in sorted(total, key=lambda label: (total[label], label)):
        if left[label] == total[label]:
            any(take(path) for path in order if label in tags[path])
    for path in order:
        if len(chosen) + 1 <= share * len(tags) * (SLACK if draws[path] < share else 1):
            take(path)
    return chosen


def _draw(name: str) -> float:
    """A number in [0, 1) that depends on the name alone."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:6]) / 2**48
