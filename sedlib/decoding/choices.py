"""What tuning chose for each class and criterion: the content of tuning.json."""

import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationError

from sedlib.config.section import Section
from sedlib.data.records import Labels
from sedlib.decoding.bands import class_bands
from sedlib.decoding.filters import even_frames, median_filter, odd_frames, span_filter, without_short_runs
from sedlib.decoding.sebb import sebb_filter, sebb_margin
from sedlib.metrics.curves import DEFAULT_THRESHOLD
from sedlib.util.errors import InputError
from sedlib.util.files import write_json

DETECTION = "collar_f1"
"""The criterion whose decoding a detector uses."""

Mask = Literal["none", "hard", "soft"]
"""Scores are multiplied by nothing, by whether the class is tagged, or by its tag score."""
Hertz = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Median(Section):
    kind: Literal["median"] = "median"
    seconds: NonNegativeFloat
    shortest_seconds: NonNegativeFloat = 0.0
    """Shorter events are dropped."""

    def __call__(self, values: np.ndarray, starts: np.ndarray, hop: float) -> np.ndarray:
        filtered = median_filter(np.ascontiguousarray(values), starts, odd_frames(self.seconds, hop))
        shortest = odd_frames(self.shortest_seconds, hop)
        return without_short_runs(filtered, starts, shortest) if shortest > 1 else filtered

    def margin(self, hop: float) -> int:
        """The frames to each side on which a filtered score depends."""
        return odd_frames(self.seconds, hop) // 2 + odd_frames(self.shortest_seconds, hop) - 1


class Sebb(Section):
    """Gives whole events one score each, and the time between them -inf."""

    kind: Literal["csebb"] = "csebb"
    seconds: PositiveFloat
    """The length of the step filter."""
    difference: NonNegativeFloat = 0.0
    ratio: float = Field(default=1.0, ge=1)
    """Two events merge if both peaks are under `ratio` times the lowest score between, plus `difference`."""
    reach_seconds: PositiveFloat = 10.0

    def __call__(self, values: np.ndarray, starts: np.ndarray, hop: float) -> np.ndarray:
        half, reach = self._frames(hop)
        return sebb_filter(np.ascontiguousarray(values), starts, half, self.difference, self.ratio, reach)

    def margin(self, hop: float) -> int:
        return sebb_margin(*self._frames(hop))

    def _frames(self, hop: float) -> tuple[int, int]:
        return max(even_frames(self.seconds, hop) // 2, 1), math.ceil(round(self.reach_seconds / hop, 6))


class Step(Section):
    """Finds one span in a clip, from the first onset to the last offset."""

    kind: Literal["step"] = "step"
    seconds: NonNegativeFloat

    def __call__(self, values: np.ndarray, starts: np.ndarray, hop: float) -> np.ndarray:
        return span_filter(values, starts, even_frames(self.seconds, hop))


class OperatingPoint(Section):
    """What a threshold gave on validation."""

    threshold: float
    false_alarms_per_hour: float
    recall: float


class Choice(Section):
    """How one class is decoded for one criterion. The fields apply in their order."""

    score_type: str = Field(alias="view")
    filter: Median | Sebb | Step = Field(discriminator="kind")
    mask: Mask = "none"
    knots: tuple[float, ...] = ()
    """The score transform: rising scores that are mapped to equal steps between 0 and 1."""
    threshold: float = DEFAULT_THRESHOLD
    onset_bias: float = 0.0
    offset_bias: float = 0.0
    """Seconds by which pseudo boundaries were late on validation."""
    value: float | None = None
    """The criterion on validation; None where the labels could not measure it."""
    operating_points: tuple[OperatingPoint, ...] = ()


class Tuning(Section):
    version: Literal[1, 2, 3] = 3
    """Version 1 lacks `median_choices`, and version 2 `bands`."""
    hop_seconds: PositiveFloat
    tag_thresholds: dict[str, float]
    tag_f1: dict[str, float | None]
    choices: dict[str, dict[str, Choice]]
    """By criterion, then class."""
    median_choices: dict[str, Choice] = {}
    """For each class that detection decodes by cSEBB, the best choice with a median filter."""
    bands: dict[str, tuple[Hertz, Hertz]] = {}
    """For each class whose labels have boxes, the lowest and highest frequency of its detections."""

    def of(self, criterion: str) -> dict[str, Choice]:
        if criterion not in self.choices:
            raise InputError(f"not tuned for {criterion!r}, only for: {', '.join(self.choices) or 'tags'}")
        return self.choices[criterion]

    def score_types(self, criterion: str) -> set[str]:
        """The score types that decoding for `criterion` reads. Tags are always among them."""
        return (
            {"tags"}
            if criterion == "tags"
            else {"tags"} | {one.score_type for one in self.of(criterion).values()}
        )

    def thresholds(self, criterion: str) -> dict[str, float]:
        return {label: choice.threshold for label, choice in self.of(criterion).items()}

    @property
    def csebb_classes(self) -> list[str]:
        return [label for label, choice in self.of(DETECTION).items() if isinstance(choice.filter, Sebb)]

    def with_medians(self) -> "Tuning":
        """The tuning that detects by median filters alone.

        Where none was tuned, a median as long as cSEBB's step filter takes its place, at the usual threshold.
        """
        choices = dict(self.of(DETECTION))
        for label in self.csebb_classes:
            boxes = choices[label]
            median = Median(seconds=boxes.filter.seconds)
            untuned = Choice(score_type=boxes.score_type, filter=median, mask=boxes.mask)
            choices[label] = self.median_choices.get(label, untuned)
        return self.model_copy(update={"choices": self.choices | {DETECTION: choices}, "median_choices": {}})

    def with_bands(self, sets: Iterable[Labels]) -> "Tuning":
        """With the bands of the boxes in these labels."""
        return self.model_copy(update={"bands": class_bands(sets, self.tag_thresholds)})

    def save(self, path: str | os.PathLike) -> None:
        write_json(Path(path), self.model_dump())

    @classmethod
    def load(cls, path: str | os.PathLike) -> "Tuning":
        path = Path(path)
        if not path.is_file():
            raise InputError(f"{path}: there is no such tuning file")
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["loc"] == ("version",):
                raise InputError(
                    f"{path}: written by another version of sedlib; upgrade to read it"
                ) from None
            place = ".".join(map(str, fault["loc"])) or "not a tuning file"
            raise InputError(f"{path}: {place}: {fault['msg']}") from None
