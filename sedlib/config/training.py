"""Networks and how they are trained. The defaults are the first paper's."""

from typing import ClassVar, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from sedlib.config.data import Kind
from sedlib.config.limits import (
    MOST_ITERATIONS,
    BatchSize,
    Members,
    Part,
    Quota,
    Rounds,
    Seconds,
    Steps,
    Validations,
    Width,
    Widths,
)
from sedlib.config.section import Section


class CommonAugmentation(Section):
    gain: float = Field(3.0, ge=1)
    """The largest factor, up or down."""
    superposition: float = Field(2 / 3, ge=0, le=1)
    """The probability of adding a second clip."""
    warp_limit: float = Field(1.3, ge=1)
    masks: int = Field(1, ge=0, le=16)
    """How many stripes are masked in time, and as many in frequency."""
    time_mask_seconds: Seconds = 1.4
    time_mask_share: float = Field(0.2, ge=0, le=1)
    frequency_mask_share: float = Field(20 / 128, ge=0, le=1)
    noise: NonNegativeFloat = 0.2
    level_jumps: float = Field(0, ge=0, le=1)
    """The probability that a stretch of an example is made up to 40 dB louder or softer."""
    clicks: float = Field(0, ge=0, le=1)
    """The probability of adding a click."""


class Augmentation(CommonAugmentation):
    """Of audio, as in the papers."""

    longest_mixture: float = Field(1.5, ge=1, le=2)
    """In clip lengths."""
    warp_sigma: NonNegativeFloat = 0.08


class CrnnSizes(Section):
    conv2d: Widths = (16, 16, 32, 32, 64, 64, 128, 128, 256)
    pool: Widths = (1, 2, 1, 2, 1, 2, 1, 2, 1)
    """Bands merged after each 2-d convolution."""
    conv1d: Widths = (256, 256, 256)
    gru: Width = 256
    gru_layers: int = Field(2, ge=1, le=16)
    classifier: Width = 256

    @model_validator(mode="after")
    def one_pool_per_convolution(self) -> Self:
        if len(self.pool) != len(self.conv2d):
            raise ValueError(
                f"pool has {len(self.pool)} entries and conv2d {len(self.conv2d)}; they must match"
            )
        return self


class TagConditionedSizes(CrnnSizes):
    transformer_blocks: int = Field(3, ge=1, le=64)
    heads: Width = 10
    head_size: Width = 32
    dropout: float = Field(0.1, ge=0, lt=1)


class Loop(Section):
    """What every system can set."""

    steps: Steps = 40_000
    batch_size: BatchSize = 16
    learning_rate: PositiveFloat = 5e-4
    warmup_share: float = Field(0.025, ge=0, le=1)
    ramp: Literal["linear", "exponential"] = "linear"
    """How the rate rises during the warm-up."""
    schedule: Literal["drop", "cosine"] = "drop"
    """How it falls: in one drop, or along a cosine to 0."""
    drop_share: float = Field(0.5, ge=0, le=1)
    """The share of the steps after which the schedule `drop` multiplies the rate by `drop_factor`."""
    drop_factor: float = Field(0.2, gt=0, le=1)
    optimiser: Literal["muon", "adam"] = "adam"
    weight_decay: NonNegativeFloat = 0
    validations: Validations = 40

    def steps_for(self, windows: int) -> int:
        """The length of a training on so many windows."""
        return self.steps


class Training(Loop):
    """What the papers' systems can set."""

    augmentation: Augmentation = Augmentation()


class Recipe(Training):
    """What the loop needs to know to train one of the papers' systems."""

    trains_on: ClassVar[Literal["audio"]] = "audio"

    composition: dict[Kind, Part] = {}
    """The parts of every batch, by kind of label. Without it, sets are drawn by repeats and quotas."""
    mixup: float = Field(0, ge=0, le=1)
    """The probability that a batch's labelled examples are blended with others of their kind."""
    mixup_alpha: PositiveFloat = 0.2


class SetShares(Section):
    """Sets are looked up by name, then by group: weak, unlabelled, synthetic or strong."""

    repeats: dict[str, Part] = {"weak": 20, "unlabelled": 2, "synthetic": 1, "strong": 10}
    """How often a set's clips come up, relative to other sets'. 0 leaves the set out."""
    quotas: dict[str, Quota] = {"weak": 6, "synthetic": 2}
    """The least number of examples in a batch of 16."""


class FbcrnnSettings(SetShares, Training):
    members: tuple[Members, ...] = Field((8, 4, 4, 4), min_length=1, max_length=MOST_ITERATIONS)
    """Ensemble size of each iteration. The last two make the final ensemble."""
    network: CrnnSizes = CrnnSizes()


class TcsedSettings(SetShares, Training):
    architectures: tuple[Literal["cnn", "crnn", "ctnn"], ...] = Field(
        ("cnn", "crnn", "ctnn"), min_length=1, max_length=100
    )
    relabellings: Rounds = 1
    network: TagConditionedSizes = TagConditionedSizes()
