"""The sets as a recipe sees them: their names, roles and kinds, without their content."""

from collections.abc import Iterable
from dataclasses import dataclass

from sedlib.config.data import Kind, Origin, Role
from sedlib.config.method import Share
from sedlib.config.training import SetShares
from sedlib.util.errors import InputError

GROUPS = {"weak", "unlabelled", "synthetic", "strong"}
PRESET_SETS = {"synthetic20", "strong_label_real"}  # DESED's, which presets name whatever the data


@dataclass(frozen=True)
class SetInfo:
    name: str
    role: Role
    kind: Kind
    origin: Origin
    partial: bool = False
    """Whether its labels may leave stretches not known."""

    @property
    def needs_teacher(self) -> bool:
        return self.kind != "strong" or self.partial

    @property
    def group(self) -> str:
        return "synthetic" if (self.kind, self.origin) == ("strong", "synthetic") else self.kind


class Sets(dict[str, SetInfo]):
    """By name, in alphabetical order."""

    def __init__(self, sets: Iterable[SetInfo], extras: Iterable[str] = (), are_scarce: bool = False) -> None:
        super().__init__((one.name, one) for one in sorted(sets, key=lambda one: one.name))
        self.extras = frozenset(extras)
        """The demo's sets that only the second paper asks for."""
        self.are_scarce = are_scarce
        """Whether the training labels are so few that those split off for validation are missed."""

    def with_role(self, role: Role) -> list[SetInfo]:
        return [one for one in self.values() if one.role == role and one.name not in self.extras]

    @property
    def validation(self) -> SetInfo:
        """The set that selects checkpoints and tunes: strong if there is such a one, and real if possible."""
        if not (candidates := self.with_role("validation")):
            raise InputError("no set has the role validation")
        return min(
            candidates, key=lambda one: (one.kind != "strong", one.origin != "real", one.name != "validation")
        )

    @property
    def reported(self) -> list[str]:
        return [one.name for one in self.with_role("validation") + self.with_role("eval")]

    @property
    def criteria(self) -> tuple[str, ...]:
        """The metrics for which decoding can be tuned."""
        return ("collar_f1", "psds1", "psds2") if self.validation.kind == "strong" else ("collar_f1",)

    def is_timed(self, name: str) -> bool:
        """Can this set be scored on when things sound?"""
        return self[name].kind == self.validation.kind == "strong"

    def require(self, names: Iterable[str], key: str) -> None:
        if unknown := set(names) - self.keys() - PRESET_SETS:
            raise InputError(f"{key} name {min(unknown)!r}, but the sets are {', '.join(self)}")

    def shares(self, settings: SetShares, with_validation: bool = False) -> dict[str, Share]:
        """The training sets that `settings` do not leave out."""
        self.require((settings.repeats | settings.quotas).keys() - GROUPS, "repeats or quotas")
        shares = {
            one.name: Share(
                repeats=settings.repeats.get(one.name, settings.repeats.get(one.group, 1)),
                quota=settings.quotas.get(one.name, settings.quotas.get(one.group, 0)),
                pseudo=one.kind == "unlabelled",
            )
            for one in self.with_role("train") + [self.validation] * with_validation
        }
        shares = {name: share for name, share in shares.items() if share.repeats}
        if all(share.pseudo for share in shares.values()):
            raise InputError("there is no labelled training set with repeats above 0")
        return shares
