"""Where the audio and labels are."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from sedlib.config.classes import Covers
from sedlib.config.labels import LabelOptions
from sedlib.config.limits import MOST_SETS, Clips, PositiveSeconds
from sedlib.config.section import Section

Role = Literal["train", "validation", "eval"]
Kind = Literal["strong", "weak", "unlabelled"]
Origin = Literal["real", "synthetic"]
Labelled = Literal["all", "some"]
SetName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]


class SetSettings(Section):
    """One set of recordings. Paths are relative to `data.root`."""

    audio: Path
    labels: Path | tuple[Path, ...] | None = None
    """Label files, or folders of them."""
    role: Role = "train"
    kind: Kind = "strong"
    origin: Origin = "real"
    truth: Path | None = None
    """Withheld strong labels, used only to score this set's pseudo labels."""
    class_folders: Path | None = None
    """A folder whose subfolders are named after the class of their recordings."""
    background: bool | tuple[Path, ...] = False
    """Folders in which a recording without labels holds no event. `true` stands for all of `audio`."""
    exclude: tuple[Path, ...] = ()
    """Folders under `audio` to leave out."""
    labelled: Labelled | None = None
    covers: Covers | None = None
    """These two replace those of `data`."""

    @property
    def label_sources(self) -> tuple[Path, ...]:
        return (self.labels,) if isinstance(self.labels, Path) else self.labels or ()

    @model_validator(mode="after")
    def labels_fit_the_kind(self) -> Self:
        if self.kind == "unlabelled" and self.role != "train":
            raise ValueError(f"a set with role: {self.role} needs labels")
        if self.kind == "unlabelled" and self.background:
            raise ValueError("background recordings are labelled as empty; remove kind: unlabelled")
        if self.kind == "unlabelled" and (self.labelled or self.covers):
            raise ValueError("labelled and covers describe labels; remove them, or kind: unlabelled")
        if self.kind != "unlabelled" and not (self.labels or self.class_folders or self.background):
            raise ValueError("give labels, class_folders, background: true or kind: unlabelled")
        if self.class_folders and self.kind != "weak":
            raise ValueError("class_folders gives no times; set kind: weak")
        return self


class DataSettings(Section):
    root: Path | None = None
    sets: dict[SetName, SetSettings] = Field(default={}, max_length=MOST_SETS)
    """Found under `root` when empty. With no root either, the demo's sounds are generated."""
    skip_missing: bool = False
    validation_share: float = Field(default=0.2, gt=0, lt=1)
    """The share of labelled recordings or events to hold out when no set has the role validation."""
    labelled: Labelled | None = None
    """Whether every call is marked in the labelled recordings. Unless it is said, a first model checks."""
    covers: Covers | None = None
    """The classes that the labels speak of. By default all."""
    label_options: LabelOptions = LabelOptions()

    def locate(self, path: Path) -> Path:
        """The absolute form of a path that is relative to `root`."""
        root = (self.root or Path()).expanduser().resolve()
        return Path(os.path.normpath(root / path.expanduser()))


EventSeconds = Annotated[float, Field(ge=0.02, le=600)]


class DemoSettings(Section):
    """The generated corpus."""

    seconds: PositiveSeconds = 4.0
    event_seconds: tuple[EventSeconds, EventSeconds] = (0.45, 2.0)
    """The shortest and the longest event."""
    most_events: int = Field(3, ge=1, le=1000)
    """In one clip."""
    clips: dict[SetName, Clips] = {
        "synthetic": 100,
        "weak": 40,
        "unlabelled": 300,
        "validation": 120,
        "eval": 120,
    }
    extra_clips: dict[SetName, Clips] = {"strong": 100, "synthetic_validation": 60}
    """Sets that only the second paper's systems and the baseline use."""

    def of_sets(self, names: Iterable[str]) -> "DemoSettings":
        """The settings that generate just these sets, extra or not."""
        counts = self.extra_clips | self.clips
        return self.model_copy(update={"clips": {name: counts[name] for name in names}, "extra_clips": {}})
