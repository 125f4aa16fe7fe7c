"""Our own recipe: the settings of results/best and results/compact. The defaults are for a GPU."""

import math
from typing import Any, ClassVar, Literal

from pydantic import Field, JsonValue, NonNegativeFloat, PositiveFloat, model_validator

from sedlib.config.limits import (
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
from sedlib.config.training import CommonAugmentation, Loop, SetShares


class SpectralAugmentation(CommonAugmentation):
    """Of stored features. Superposed clips overlap fully."""

    warp_limit: float = Field(1.16, ge=1)
    time_mask_seconds: Seconds = 0
    stretch: float = Field(1.5, ge=1, le=4)
    """The largest factor by which a clip is sped up or slowed down."""
    splicing: float = Field(0.5, ge=0, le=1)
    """The probability that another clip follows a clip's end, in place of its own start."""
    equaliser_db: float = Field(9, ge=0, le=60)
    reverb_seconds: Seconds = 0.6
    """The longest time in which an echo falls by 60 dB."""


class BiCrnnSizes(Section):
    patch: tuple[Width, Width] = (2, 2)
    """The frames and bands that the first convolution takes as one place. Scores are as much coarser."""
    contrast: bool = True
    """Whether the network also hears each band less its mean over the clip."""
    conv2d: Widths = Field((32, 48, 64, 96), min_length=2)
    """Each halves the bands, unless the next is as wide."""
    projection: Width = 160
    gru: Width = 128
    gru_layers: int = Field(1, ge=1, le=16)
    dropout: float = Field(0.1, ge=0, lt=1)


class OwnChoice(Section):
    """A class or function of the file that `code` names. Without options, its name alone will do."""

    name: str = Field(min_length=1)
    options: dict[str, JsonValue] = {}

    @model_validator(mode="before")
    @classmethod
    def from_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given


class SpectralRecipe(Loop):
    """What the loop needs to know to train on stored features."""

    trains_on: ClassVar[Literal["features"]] = "features"

    epochs: float = Field(200, gt=0, le=1e12)
    """Passes over the training windows, which make between `fewest_steps` and `steps`."""
    fewest_steps: Steps = 3000
    batch_size: BatchSize = 32
    learning_rate: PositiveFloat = 0.008
    warmup_share: float = Field(0.05, ge=0, le=1)
    schedule: Literal["drop", "cosine"] = "cosine"
    validations: Validations = 4
    optimiser: Literal["muon", "adam"] = "muon"
    weight_decay: NonNegativeFloat = 0.05
    augmentation: SpectralAugmentation = SpectralAugmentation()

    def steps_for(self, windows: int) -> int:
        wanted = math.ceil(self.epochs * windows / self.batch_size)
        return min(self.steps, max(self.fewest_steps, wanted))


class CompactSettings(SetShares, SpectralRecipe):
    repeats: dict[str, Part] = {"weak": 3, "unlabelled": 1, "synthetic": 1, "strong": 3}
    quotas: dict[str, Quota] = {}
    edge_weight: NonNegativeFloat = 15
    """How much more the loss counts in the two frames to each side of an onset or offset."""
    network: BiCrnnSizes = BiCrnnSizes()
    own_network: OwnChoice | None = None
    """Takes the place of `network`."""
    own_loss: OwnChoice | None = None
    """Takes the place of the cross-entropy."""


class BestSettings(CompactSettings):
    members: Members = 4
    rounds: Rounds = 3
    """Of self-training, after the training on true labels."""
    learning_rate: PositiveFloat = 0.004
    network: BiCrnnSizes = BiCrnnSizes(
        conv2d=(32, 64, 64, 128, 128, 256, 256), projection=384, gru=256, dropout=0.2
    )
