"""Keeping sound below the band out of the features. Through the taper alone it leaks into the lowest bands.

So the audio passes a gentle high-pass before the transform, and the mel filters make up for its slope within
the band. That is known as pre-whitening.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

PASSES = 2  # each falls by 12 dB an octave
LEAST_RESPONSE = 0.003  # -50 dB; making up for more would raise the leakage of higher sounds


@dataclass(frozen=True)
class HighPass:
    """Subtracts a triangular moving average, which is built from three-point averages with these lags."""

    lags: tuple[int, ...]

    @classmethod
    def below(cls, hertz: float, rate: int, window: int) -> "HighPass":
        """Its corner is a few times `hertz`, but it stays short beside a `window` of the transform."""
        half_width = min(rate / (3 * hertz), window / 8) if hertz else 1
        return cls(tuple(2**n for n in range(int(math.log2(max(1, half_width))))))

    @property
    def reach(self) -> int:
        """The samples to each side on which an output depends."""
        return PASSES * sum(self.lags)

    def __call__(self, audio: Tensor) -> Tensor:
        """From (clips, samples) to (clips, samples - 2 * reach)."""
        trim = sum(self.lags)
        for _ in range(PASSES if trim else 0):
            total = audio
            for lag in self.lags:
                total = torch.add(total[:, 2 * lag :] + total[:, : -2 * lag], total[:, lag:-lag], alpha=2)
            audio = torch.add(audio[:, trim:-trim], total, alpha=-(0.25 ** len(self.lags)))
        return audio

    def response(self, fft: int) -> Tensor:
        """The factor on the amplitude of each bin, as far as it is made up for."""
        angles = torch.linspace(0, math.pi, fft // 2 + 1)
        if not self.lags:
            return torch.ones_like(angles)
        average = torch.stack([(angles * lag / 2).cos().square() for lag in self.lags]).prod(0)
        return ((1 - average) ** PASSES).clamp(min=LEAST_RESPONSE)
