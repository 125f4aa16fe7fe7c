"""Everything that config.yaml can hold."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator, model_validator

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.config.best import BestSettings, CompactSettings
from sedlib.config.classes import Classes
from sedlib.config.data import DataSettings, DemoSettings
from sedlib.config.limits import LONGEST_NAME, MOST_EXPERIMENTS, MOST_RUNS, Seeds
from sedlib.config.section import Section
from sedlib.config.systems import BaselineSettings, CbamSettings, Cnn14Settings, Cnn14Weights, EncoderSettings
from sedlib.config.training import FbcrnnSettings, TcsedSettings
from sedlib.config.tuning import Grid, PseudoLabelGrid

Preset = Literal["demo", "paper", "laptop", "best"]
MOST_FRAMES = 20_000


class Compute(Section):
    """How the work is spread and computed. Like a change of hardware, changing it reruns nothing."""

    cluster: bool = False
    """Whether jobs run on other machines. The SLURM profile sets it."""
    gpus: NonNegativeInt | None = None
    """GPUs to plan for. By default those that are visible."""
    pack: PositiveInt | None = None
    """Members trained side by side in one job. By default as many as keep every GPU busy."""
    fast: bool = True
    """False runs the networks in plain float32 PyTorch, on any device."""
    precision: Literal["auto", "float32"] = "auto"
    """By default bfloat16 where the hardware has it."""


class Config(Section):
    preset: Preset = "demo"
    seed: NonNegativeInt = 0
    code: Path | None = None
    """The Python file that holds the networks and losses that `own_network` and `own_loss` name."""
    classes: Classes | None = None
    """The classes to detect, with their other names. By default every label is one."""
    data: DataSettings = DataSettings()
    demo: DemoSettings = DemoSettings()
    audio: AudioSettings = AudioSettings()
    features: FeatureSettings = FeatureSettings()
    best: BestSettings = BestSettings()
    compact: CompactSettings = CompactSettings()
    fbcrnn: FbcrnnSettings = FbcrnnSettings()
    tcsed: TcsedSettings = TcsedSettings()
    baseline: BaselineSettings = BaselineSettings()
    xie_system1: CbamSettings = CbamSettings(members=9, strong_labels="real", learning_rate=8e-4)
    xie_system2: Cnn14Settings = Cnn14Settings()
    xie_system3: CbamSettings = CbamSettings()
    cnn14: Cnn14Weights = Cnn14Weights()
    encoder: EncoderSettings = EncoderSettings()
    pseudo_labels: PseudoLabelGrid = PseudoLabelGrid()
    tuning: Grid = Grid()
    compute: Compute = Compute()
    experiments: dict[str, dict[str, Any] | None] = Field({}, max_length=MOST_EXPERIMENTS)
    """For results/comparison: by name, overrides of these settings, and perhaps the `system` to score."""
    seeds: Seeds | None = None
    """How many each experiment is trained with, counting on from `seed`. By default 3, or 1 without any."""

    @property
    def seed_count(self) -> int:
        return self.seeds or (3 if self.experiments else 1)

    @field_validator("experiments", mode="before")
    @classmethod
    def names_are_text(cls, experiments: Any) -> Any:
        for name in experiments if isinstance(experiments, dict) else ():
            if not isinstance(name, str):
                raise ValueError(f"a name was read as {name!r}, which is no text; put it in quotes")
            if not (name.strip() and name.isprintable() and len(name) <= LONGEST_NAME):
                raise ValueError(
                    f"a name must be one line of 1 to {LONGEST_NAME} characters, not {name!r:.60}"
                )
        return experiments

    @model_validator(mode="after")
    def comparison_is_bounded(self) -> Self:
        if (runs := len(self.experiments) * self.seed_count) > MOST_RUNS:
            raise ValueError(f"experiments times seeds make {runs:,} runs; there may be at most {MOST_RUNS}")
        return self

    @model_validator(mode="after")
    def features_fit_the_audio(self) -> Self:
        if fault := misfit(self.audio, self.features, "features"):
            raise ValueError(fault)
        return self


def misfit(audio: AudioSettings, features: FeatureSettings, key: str) -> str | None:
    """Why the features under `key` cannot be computed from this audio, if they cannot."""
    nyquist, frames = audio.sample_rate / 2, audio.clip_seconds / features.hop_seconds
    if not features.low_hz < (features.high_hz or nyquist) <= nyquist:
        return f"{key}.low_hz and high_hz must rise, and stay within {nyquist:g} Hz"
    if not 1 / audio.sample_rate <= features.hop_seconds <= features.window_seconds <= audio.clip_seconds:
        return f"{key}.hop_seconds, {key}.window_seconds and audio.clip_seconds must rise"
    if not 10 <= frames <= MOST_FRAMES:
        return (
            f"audio.clip_seconds / {key}.hop_seconds gives {frames:.0f} frames a clip; "
            f"it must be 10 to {MOST_FRAMES:,}"
        )
    return None
