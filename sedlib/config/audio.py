"""How audio is cut and turned into features. The defaults are the first paper's."""

from typing import Literal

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
    taper: Literal["blackman", "hann", "hamming"] = "blackman"
    centred: bool = False
    """Centre each window on its frame's first sample, and mirror the audio at its ends."""
    filters: Literal["unit_sum", "htk", "slaney"] = "unit_sum"
    """Triangles on the HTK scale that sum to 1, or peak at 1; or on Slaney's scale, of unit area."""
    magnitude: bool = False
    """Filter the spectrum's magnitude, not its power."""
    floor_db: float | None = Field(None, ge=-300, le=100)
    level: Literal["peak", "noise_floor"] = "peak"
    """What each window is scaled by: its highest sample, or its background within the band."""
    recorded_level: bool = False
    """Keep the audio's level, in place of scaling each window."""
    scaling: Literal["standard", "decibels", "range"] = "standard"
    """To each band's training statistics; not at all; or each clip to between -1 and 1."""
