"""Choose the whole recordings that are held out for validation."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

SLACK = 1.25
"""How far chance may take the held-out share from the one asked for."""
FEWEST_DAYS = 3
_MONTH, _DAY = r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_UP_TO_DATE = re.compile(
    rf".*(?<!\d)(?:(?:19|20)\d\d([-_./]?){_MONTH}\1{_DAY}(?=(?:\d{{4}}|\d{{6}})?(?!\d))"  # 2024-05-10
    rf"|\d\d{_MONTH}{_DAY}(?=[-_]?\d{{6}}(?!\d)))"  # 240510053000
)


def hold_out(
    names: Mapping[Path, str], tags: Mapping[Path, Collection[str]], share: float, keep: float = 0
) -> set[Path]:
    """Pick about `share` of the recordings, by a hash of their names, so that new files move few old ones.

    Every class keeps a recording for training, and gets one for validation where that allows. If `tags` has
    a class once for each event, it also keeps the share `keep` of these.
    """
    draws = {path: _draw(names[path]) for path in tags}
    order = sorted(tags, key=lambda path: (draws[path], path))
    total = Counter(label for labels in tags.values() for label in labels)
    left, chosen = total.copy(), set()

    def take(path: Path) -> bool:
        own = Counter(tags[path])
        if path in chosen or any(left[label] - own[label] < max(1, keep * total[label]) for label in own):
            return False
        chosen.add(path)
        left.subtract(own)
        return True

    for label in sorted(total, key=lambda label: (total[label], label)):
        if left[label] == total[label]:
            any(take(path) for path in order if label in tags[path])
    for path in order:
        if len(chosen) + 1 <= share * len(tags) * (SLACK if draws[path] < share else 1):
            take(path)
    return chosen


def site_days(names: Mapping[Path, str]) -> dict[Path, list[Path]]:
    """The recordings by their path up to its last date, such as north/SM4_20240510, if that groups them.

    `names` are their paths in the set's folder. A recording without a date is a group of its own.
    """
    days, dated = defaultdict(list), 0
    for path, name in names.items():
        match = _UP_TO_DATE.match(name)
        days[Path(match[0] if match else name)].append(path)
        dated += bool(match)
    return days if 2 * dated >= len(names) and FEWEST_DAYS <= len(days) < len(names) else {}


def hold_out_days(
    days: Mapping[Path, list[Path]], tags: Mapping[Path, Collection[str]], share: float, keep: float
) -> set[Path]:
    of_days = {day: [label for path in paths for label in tags[path]] for day, paths in days.items()}
    held = hold_out({day: day.as_posix() for day in days}, of_days, share, keep)
    return {path for day in held for path in days[day]}


def _draw(name: str) -> float:
    """A number in [0, 1) that depends on the name alone."""
    return int.from_bytes(hashlib.sha256(name.encode(errors="replace")).digest()[:6]) / 2**48
