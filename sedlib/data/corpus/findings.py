"""What a check of the data found."""

from collections import Counter
from dataclasses import dataclass, field

from sedlib.util.errors import InputError

SHOWN_ERRORS = 20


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
