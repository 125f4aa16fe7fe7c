"""The official baseline and the second paper's systems, as published, and pretrained networks."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from sedlib.config.audio import FeatureSettings
from sedlib.config.data import Kind, Origin
from sedlib.config.limits import (
    MOST_SETS,
    BatchSize,
    Members,
    Part,
    PositiveSeconds,
    Seconds,
    Steps,
    Width,
    Widths,
)
from sedlib.config.section import Section
from sedlib.config.training import Augmentation, Recipe

CNN14_RATE, CNN14_WIDTHS = 16_000, (64, 128, 256, 512, 1024, 2048)
CNN14_FEATURES = FeatureSettings(
    window_seconds=0.032,
    hop_seconds=0.01,
    bands=64,
    taper="hann",
    centred=True,
    filters="slaney",
    floor_db=-100,
    recorded_level=True,
    scaling="decibels",
)
BASELINE_FEATURES = FeatureSettings(
    window_seconds=0.128,
    hop_seconds=0.016,
    low_hz=0,
    taper="hamming",
    centred=True,
    filters="htk",
    magnitude=True,
    floor_db=-50,
    recorded_level=True,
    scaling="range",
)
NO_AUGMENTATION = Augmentation(gain=1, superposition=0, longest_mixture=1, warp_sigma=0, masks=0, noise=0)
SPEC_AUGMENT = NO_AUGMENTATION.model_copy(
    update={"masks": 2, "time_mask_seconds": 0.63, "frequency_mask_share": 7 / 64}
)


class BaselineSizes(Section):
    conv2d: Widths = (16, 32, 64, 128, 128, 128, 128)
    """Each halves the bands."""
    time_poolings: int = Field(2, ge=0, le=8)
    """How many of them, from the first on, also halve the frames."""
    gru: Width = 128
    gru_layers: int = Field(2, ge=1, le=16)
    dropout: float = Field(0.5, ge=0, lt=1)


class Cnn14Sizes(Section):
    blocks: tuple[Width, ...] = Field(CNN14_WIDTHS, min_length=1, max_length=8)
    dropout: float = Field(0.2, ge=0, lt=1)


class CbamSizes(Cnn14Sizes):
    blocks: tuple[Width, ...] = Field(CNN14_WIDTHS[:3], min_length=1, max_length=5)
    """CNN14's first blocks. Each halves the frames and the bands."""
    residual: Widths = (128, 128, 128)
    gru: Width = 128
    gru_layers: int = Field(2, ge=1, le=16)


class OneStageSettings(Recipe):
    """A system that trains once, on true labels."""

    members: Members = 1
    features: FeatureSettings = CNN14_FEATURES
    strong_labels: Origin | Literal["all"] = "synthetic"
    """The origin of the strongly labelled sets to train on."""
    selects_on: Origin = "synthetic"
    """The origin of the validation set that picks the checkpoint."""
    leave_out: tuple[str, ...] = Field((), max_length=MOST_SETS)
    """Training sets, by name."""
    drop_factor: float = Field(1, gt=0, le=1)
    mixup: float = Field(0.5, ge=0, le=1)
    augmentation: Augmentation = SPEC_AUGMENT

    @model_validator(mode="after")
    def batches_hold_labels(self) -> Self:
        if not (self.composition.get("strong") or self.composition.get("weak")):
            raise ValueError("composition must give a part to strong or weak clips")
        if self.augmentation.longest_mixture != 1:
            raise ValueError("augmentation.longest_mixture must be 1, as these networks train on whole clips")
        return self


class MeanTeacherSettings(OneStageSettings):
    steps: Steps = 23_600
    """200 epochs of the official recipe on DESED."""
    batch_size: BatchSize = Field(48, ge=3)
    composition: dict[Kind, Part] = {"strong": 1, "weak": 1, "unlabelled": 2}
    learning_rate: PositiveFloat = 1e-3
    ramp: Literal["linear", "exponential"] = "exponential"
    consistency: NonNegativeFloat = 2.0
    """The weight of the consistency loss after the warm-up."""
    teacher_decay: float = Field(0.999, ge=0, lt=1)
    published_median_seconds: Seconds = 0.56


class BaselineSettings(MeanTeacherSettings):
    features: FeatureSettings = BASELINE_FEATURES
    network: BaselineSizes = BaselineSizes()
    warmup_share: float = Field(0.25, ge=0, le=1)
    published_median_seconds: Seconds = 0.448
    augmentation: Augmentation = NO_AUGMENTATION


class CbamSettings(MeanTeacherSettings):
    network: CbamSizes = CbamSizes()
    warmup_share: float = Field(0.125, ge=0, le=1)


class Cnn14Settings(OneStageSettings):
    members: Members = 2
    network: Cnn14Sizes = Cnn14Sizes()
    strong_labels: Origin | Literal["all"] = "real"
    steps: Steps = 15_775
    """100 epochs on DESED."""
    batch_size: BatchSize = 32
    composition: dict[Kind, Part] = {"strong": 2, "weak": 1}
    learning_rate: PositiveFloat = 1e-4
    warmup_share: float = Field(0, ge=0, le=1)

    @model_validator(mode="after")
    def all_clips_have_tags(self) -> Self:
        if self.composition.get("unlabelled"):
            raise ValueError("composition: a tagger cannot learn from unlabelled clips")
        return self


class Cnn14Weights(Section):
    weights: Literal["official", "random"] | Path = Field("official", union_mode="left_to_right")
    """The official checkpoint, which is downloaded once; a checkpoint file; or no pretraining."""
    url: str = "https://zenodo.org/record/3987831/files/Cnn14_16k_mAP%3D0.438.pth"
    """Where the official checkpoint is fetched from. Its hash is checked, so any mirror will do."""


class EncoderSettings(Section):
    """A frozen pretrained network whose embeddings join the features."""

    feeds: tuple[Literal["best", "tcsed", "baseline", "xie_system1", "xie_system3"], ...] = ()
    name: str = Field("MIT/ast-finetuned-audioset-10-10-0.4593", min_length=1)
    """An AST, Whisper or wav2vec2 model: its name on Hugging Face, or its folder."""
    revision: str = Field("main", min_length=1)
    """Its branch, tag or commit on Hugging Face."""
    layers: PositiveInt | None = None
    """Keep only this many of its first layers. By default all."""
    hop_seconds: PositiveSeconds = 0.08
    """The time that each stored embedding covers."""
