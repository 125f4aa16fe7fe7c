"""How audio is cut and turned into features. The defaults are the first paper's."""

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from sedlib.config.section import Section


class AudioSettings(Section):
    sample_rate: int = Field(16_000, ge=50, le=1_000_000)
    channel: PositiveInt | None = None
    """Counted from 1. By default the channels are averaged."""
    clip_seconds: PositiveFloat = 10.0
    """Longer recordings are cut into windows of this length."""
    overlap: float = Field(0.5, ge=0, le=0.9)


class FeatureSettings(Section):
    window_seconds: PositiveFloat = 0.06
    hop_seconds: PositiveFloat = 0.02
    bands: int = Field(128, ge=8, le=1024)
    low_hz: NonNegativeFloat = 50.0
    high_hz: PositiveFloat | None = None
    """By default half the sample rate."""
