"""The one front end, for training and detection alike: audio to normalised log-mel features."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.config.audio import FeatureSettings
from sedlib.config.section import Section
from sedlib.data.stores import Store
from sedlib.data.windows import FULL_SCALE

QUIET_PEAK = 0.01  # -40 dB of full scale
STEADY_RANGE = math.log(10**0.7)  # 7 dB


class Statistics(Section):
    """Of the training sets' features."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    quiet_peak: float
    """A window is faint below this peak: fainter than nearly all training audio, and than -40 dB."""

    @classmethod
    def of(cls, stores: Sequence[Store]) -> "Statistics":
        frames, total, squares = 0, np.zeros(1), np.zeros(1)
        for store in stores:
            for window in store:
                x = torch.from_numpy(window).double()
                frames, total, squares = (
                    frames + len(x),
                    total + x.sum(0).numpy(),
                    squares + (x * x).sum(0).numpy(),
                )
        mean = total / frames
        std = np.sqrt((squares / frames - mean**2).clip(0) + 1e-5)
        peaks = np.concatenate([store.index.peak for store in stores])
        quietest = np.quantile(peaks[peaks > 0], 0.01) if peaks.any() else 0
        return cls(mean=tuple(mean), std=tuple(std), quiet_peak=min(QUIET_PEAK, quietest / 2))


class FrontEnd(nn.Module):
    """Frame t covers samples [t * hop, (t + 1) * hop)."""

    taper: Tensor
    edges: Tensor
    bank: Tensor
    mean: Tensor
    std: Tensor

    def __init__(self, rate: int, settings: FeatureSettings, statistics: Statistics | None = None) -> None:
        super().__init__()
        self.rate, self.bands = rate, settings.bands
        self.hop, self.window = round(settings.hop_seconds * rate), round(settings.window_seconds * rate)
        self.fft = 1 << (self.window - 1).bit_length()
        low, high = (
            2595 * math.log10(1 + hz / 700) for hz in (settings.low_hz, settings.high_hz or rate / 2)
        )
        self.taper = nn.Buffer(torch.blackman_window(self.window) / FULL_SCALE)
        self.edges = nn.Buffer(torch.linspace(low, high, settings.bands + 2))  # in mel
        self.bank = nn.Buffer(self.filters(self.edges))
        if statistics:
            self.mean, self.std = (
                nn.Buffer(torch.tensor(statistics.mean)),
                nn.Buffer(torch.tensor(statistics.std)),
            )
            self.quiet_peak = statistics.quiet_peak

    def filters(self, edges: Tensor) -> Tensor:
        """Triangles (..., bins, bands) on `edges` in mel. Each sums to 1, with slopes at least a bin wide."""
        at = (700 * (10 ** (edges / 2595) - 1) * self.fft / self.rate)[..., None, :]
        widths = at.diff().clamp(min=1)
        distance = torch.arange(self.fft // 2 + 1, device=edges.device)[:, None] - at[..., 1:-1]
        triangles = (1 + torch.minimum(distance / widths[..., :-1], -distance / widths[..., 1:])).clamp(min=0)
        return triangles / triangles.sum(-2, keepdim=True).clamp(min=1e-6)

    def log_mel(self, audio: Tensor, edges: Tensor | None = None) -> Tensor:
        """From (clips, samples), scaled as int16, to (clips, frames, bands). `edges` warp the filters."""
        margin = self.window - self.hop
        audio = F.pad(audio, (margin // 2, margin - margin // 2 + -audio.shape[1] % self.hop))
        spectrum = torch.fft.rfft(audio.unfold(1, self.window, self.hop) * self.taper, self.fft)
        power = torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)
        return (power @ (self.bank if edges is None else self.filters(edges)) + 1e-12).log()

    def extract(self, samples: np.ndarray) -> np.ndarray:
        """One window's features as they are stored, so detection and the workflow see the same numbers."""
        return self.log_mel(torch.from_numpy(samples).to(self.bank)[None])[0].half().cpu().numpy()

    def normalise(self, log_mel: Tensor, frames: Tensor) -> Tensor:
        return ((log_mel - self.mean) / self.std).clamp(-6, 6) * valid(frames, log_mel.shape[1])[..., None]

    def is_blank(self, log_mel: np.ndarray, peak: float) -> bool:
        """Is this silence or faint, steady noise, which peak normalisation blows up to a loud sound?"""
        if peak > self.quiet_peak:
            return False
        power = torch.from_numpy(log_mel).float().exp()[None]
        level = F.avg_pool2d(power, (min(10, len(log_mel)), 4)).log()[0]
        return bool((level - level.median(0).values).max() < STEADY_RANGE)


def valid(frames: Tensor, length: int) -> Tensor:
    """(clips, length): which frames are not padding."""
    return torch.arange(length, device=frames.device) < frames[:, None]


def pad(windows: Iterable[np.ndarray], device: torch.device) -> tuple[Tensor, Tensor]:
    """Stack (frames, ...) arrays into a zero-padded batch, with their lengths."""
    tensors = [torch.from_numpy(window) for window in windows]
    frames = torch.tensor([len(tensor) for tensor in tensors], device=device)
    return nn.utils.rnn.pad_sequence(tensors, batch_first=True).to(device), frames
