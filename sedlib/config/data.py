"""Where the audio and labels are."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt, StringConstraints

from sedlib.config.section import Section

Role = Literal["train", "validation", "eval"]
Kind = Literal["strong", "weak", "unlabelled"]
Origin = Literal["real", "synthetic"]
SetName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class SetSettings(Section):
    """One set of recordings. Paths are relative to `data.root`."""

    audio: Path
    labels: Path | None = None
    role: Role = "train"
    kind: Kind = "strong"
    origin: Origin = "real"
    truth: Path | None = None
    """Withheld strong labels, used only to score this set's pseudo labels."""


class DataSettings(Section):
    root: Path | None = None
    sets: dict[SetName, SetSettings] = {}
    """Found under `root` when empty. With no root either, the demo's sounds are generated."""
    skip_missing: bool = False
    validation_share: float = Field(0.2, gt=0, lt=1)


class DemoSettings(Section):
    """The generated corpus."""

    seconds: PositiveFloat = 4.0
    clips: dict[str, PositiveInt] = {
        "synthetic": 100,
        "weak": 100,
        "unlabelled": 300,
        "validation": 120,
        "eval": 120,
    }
