"""How a system came about: its networks' histories, and what each round of training gained."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from safetensors import safe_open

from sedlib.config.section import Section
from sedlib.decoding.choices import Tuning

History = list[dict[str, float]]
"""The step, loss, validation figure and seconds so far, at each validation."""


class Round(Section):
    name: str
    networks: int
    pseudo_labels: bool


@dataclass(frozen=True)
class Stage:
    name: str
    histories: dict[str, History]
    """By member."""

    @property
    def seconds(self) -> float:
        return sum(history[-1]["seconds"] for history in self.histories.values())


def card_of(member: Path) -> dict:
    """Reads only the file's header, which needs no torch."""
    with safe_open(member, "numpy") as file:
        return json.loads(file.metadata()["about"])


def discarded_trainings(members: Iterable[Path]) -> list[str]:
    """A note on them, if there are any."""
    names = ", ".join(
        f"{path.parent.name}/{path.stem}" for path in members if card_of(path).get("kept_start")
    )
    return [f"Training did not improve validation for {names}, so the earlier weights were kept."] * bool(
        names
    )


def read_stages(members: Iterable[Path]) -> list[Stage]:
    """A member's folder is its stage."""
    stages: dict[str, dict[str, History]] = {}
    for path in members:
        if history := card_of(path)["history"]:
            stages.setdefault(path.parent.name, {})[path.stem] = history
    return [Stage(name, histories) for name, histories in stages.items()]


def validation_means(tuning: Tuning) -> dict[str, float]:
    """Each criterion's mean over the classes for which validation could measure it."""
    values = {criterion: [one.value for one in own.values()] for criterion, own in tuning.choices.items()}
    values["tag_f1"] = list(tuning.tag_f1.values())
    known = {criterion: [one for one in own if one is not None] for criterion, own in values.items()}
    return {criterion: fmean(own) for criterion, own in known.items() if own}
