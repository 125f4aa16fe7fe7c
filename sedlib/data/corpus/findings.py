"""What a check of the data found."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from sedlib.util.errors import InputError

SHOWN_ERRORS = SHOWN_FILES = 20
NOT_READ = ": not read: "
MERGED = "is merged with another that it overlaps or touches"
CLIPPED = "is clipped to the end of"
UNTRAINED = "but in no training set, so it cannot be detected"
RARE = "is rare; is it a slip for"
ALIKE = "look like one class, but are trained as several"
REPEATED = {MERGED: 1, CLIPPED: 1, UNTRAINED: 3, RARE: 5, ALIKE: 5}
"""The words of warnings that come in numbers, and how many of each are shown."""


@dataclass(frozen=True)
class Findings:
    """Each message starts with its file and, where known, its line. Findings add up with `+`."""

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """How many recordings were `missing`, and how many events `merged` or `clipped`."""

    def __add__(self, other: "Findings") -> "Findings":
        counts = Counter(self.counts)
        counts.update(other.counts)
        return Findings(self.errors + other.errors, self.warnings + other.warnings, dict(counts))

    def raise_errors(self) -> None:
        if self.errors:
            hidden = len(self.errors) - SHOWN_ERRORS
            rest = [f"and {hidden} more; `sedlib check` lists them all"] if hidden > 0 else []
            raise InputError("\n".join(self.errors[:SHOWN_ERRORS] + rest))


def condensed(warnings: Iterable[str]) -> list[str]:
    """Unread files by their cause, and of other repeats the first few with a count."""
    unread, kinds = defaultdict(list), defaultdict(list)
    for warning in dict.fromkeys(warnings):
        file, is_unread, cause = warning.rpartition(NOT_READ)
        if is_unread:
            unread[cause].append(file)
        else:
            kinds[next((words for words in REPEATED if words in warning), warning)].append(warning)
    lines = [
        ", ".join(files[:SHOWN_FILES]) + _more(len(files) - SHOWN_FILES) + NOT_READ + cause
        for cause, files in unread.items()
    ]
    for kind, repeats in kinds.items():
        *first, last = shown = repeats[: REPEATED.get(kind, 1)]
        lines += [*first, last + _more(len(repeats) - len(shown))]
    return lines


def _more(count: int) -> str:
    return f" (and {count:,} more; `sedlib check --all` lists them)" if count > 0 else ""
