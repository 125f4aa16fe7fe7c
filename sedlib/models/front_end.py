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
from sedlib.data.windows import FULL_SCALE, PEAK_MARGIN
from sedlib.models.blank import is_hiss, is_steady, patch_degrees
from sedlib.models.levels import noise_floor
from sedlib.models.rumble import HighPass

UNDER_NOISE_FLOOR = 1e-3  # -30 dB: all that is fainter sounds alike
SILENT_PEAK = 2.5 / 32768  # the last bits of 16-bit audio, which a muted input still flips
QUIET_PEAK = 0.01  # -40 dB of full scale
TAPERS = {"blackman": torch.blackman_window, "hann": torch.hann_window, "hamming": torch.hamming_window}
SLANEY_STEP = math.log(6.4) / 27  # his scale is linear up to 1 kHz, which is 15 mel, and logarithmic above


class Statistics(Section):
    """Of the training sets' features."""

    mean: tuple[float, ...]
    std: tuple[float, ...]
    quiet_peak: float
    """A window is faint below this peak: fainter than nearly all training audio, and than -40 dB."""

    @classmethod
    def of_levels(cls, stores: Sequence[Store]) -> "Statistics":
        """For front ends that use no band statistics. Stores of audio will do."""
        peaks = np.concatenate([store.index.peak for store in stores])
        quietest = np.quantile(peaks[peaks > 0], 0.01) if peaks.any() else 0
        return cls(mean=(), std=(), quiet_peak=min(QUIET_PEAK, quietest / 2))

    @classmethod
    def of(cls, stores: Sequence[Store]) -> "Statistics":
        """Digital silence is left out, as its logarithm lies far below all sound."""
        frames, total, squares = 0, np.zeros(1), np.zeros(1)
        all_silent = not any(store.index.peak.any() for store in stores)
        for store in stores:
            for window in np.flatnonzero((store.index.peak > 0) | all_silent).tolist():
                x = torch.from_numpy(store[window]).double()
                frames, total, squares = (
                    frames + len(x),
                    total + x.sum(0).numpy(),
                    squares + (x * x).sum(0).numpy(),
                )
        mean = total / frames
        std = np.sqrt((squares / frames - mean**2).clip(0) + 1e-5)
        return cls(mean=tuple(mean), std=tuple(std), quiet_peak=cls.of_levels(stores).quiet_peak)


class FrontEnd(nn.Module):
    """Frame t covers samples [t * hop, (t + 1) * hop). Whatever the settings, log-mels are ln(power)."""

    taper: Tensor
    edges: Tensor
    bank: Tensor
    make_up: Tensor
    silence: Tensor
    degrees: Tensor
    mean: Tensor
    std: Tensor

    def __init__(self, rate: int, settings: FeatureSettings, statistics: Statistics | None = None) -> None:
        super().__init__()
        self.rate, self.settings, self.bands = rate, settings, settings.bands
        self.hop, self.window = round(settings.hop_seconds * rate), round(settings.window_seconds * rate)
        self.fft = 1 << (self.window - 1).bit_length()
        low, high = (to_mel(hz, settings.filters) for hz in (settings.low_hz, settings.high_hz or rate / 2))
        self.taper = nn.Buffer(TAPERS[settings.taper](self.window) / FULL_SCALE)
        self.edges = nn.Buffer(torch.linspace(low, high, settings.bands + 2))  # in mel
        self.by_noise_floor = settings.level == "noise_floor" and not settings.recorded_level
        self.high_pass = HighPass.below(settings.low_hz * self.by_noise_floor, rate, self.window)
        self.make_up = nn.Buffer(self.high_pass.response(self.fft)[:, None] ** (settings.magnitude - 2))
        triangles = self.filters(self.edges)
        self.bank = nn.Buffer(triangles * self.make_up)
        self.least_power = UNDER_NOISE_FLOOR if self.by_noise_floor else 1e-12
        rounding = self.taper.square().sum() / 12 * triangles.sum(0).median() ** (1 + settings.magnitude)
        self.silence = nn.Buffer(rounding / 100)  # far under the noise of rounding to int16
        self.degrees = nn.Buffer(patch_degrees(triangles, self.taper, self.fft, self.hop))
        if statistics:
            self.mean, self.std = (
                nn.Buffer(torch.tensor(statistics.mean)),
                nn.Buffer(torch.tensor(statistics.std)),
            )
            self.quiet_peak = statistics.quiet_peak

    def filters(self, edges: Tensor) -> Tensor:
        """Triangles (..., bins, bands) on `edges` in mel. Those of unit sum have slopes of a bin or more."""
        style = self.settings.filters
        at = (to_hertz(edges, style) * self.fft / self.rate)[..., None, :]
        widths = at.diff().clamp(min=1 if style == "unit_sum" else 1e-6)
        distance = torch.arange(self.fft // 2 + 1, device=edges.device)[:, None] - at[..., 1:-1]
        triangles = (1 + torch.minimum(distance / widths[..., :-1], -distance / widths[..., 1:])).clamp(min=0)
        if style == "slaney":
            return triangles * (2 * self.fft / self.rate) / (widths[..., :-1] + widths[..., 1:])
        return triangles if style == "htk" else triangles / triangles.sum(-2, keepdim=True).clamp(min=1e-6)

    def gain(self, audio: Tensor, peak: Tensor) -> Tensor:
        """What brings each of (windows, samples) to its level. The samples were divided by `peak`."""
        if self.by_noise_floor:
            return noise_floor(self.power(self.mel(audio)), self.silence).rsqrt()
        return peak + PEAK_MARGIN if self.settings.recorded_level else torch.ones_like(peak)

    def levelled(self, audio: Tensor, peak: Tensor) -> Tensor:
        """The log-mels of the audio times its `gain`, by one transform, and rounded as they are stored."""
        if not self.by_noise_floor:
            return self.log_mel(audio * self.gain(audio, peak)[:, None].float()).half()
        power = self.power(self.mel(audio))
        return self.log(power / noise_floor(power, self.silence)[:, None, None]).half()

    def mel(self, audio: Tensor, edges: Tensor | None = None) -> Tensor:
        """From (clips, samples), scaled as int16, to (clips, frames, bands). `edges` warp the filters."""
        samples, margin = audio.shape[1], self.window - self.hop
        before = self.window // 2 if self.settings.centred else margin // 2
        after = margin - before + -samples % self.hop
        mirrors = self.settings.centred and samples > max(before, after)
        audio = F.pad(audio, (before, max(0, after)), "reflect" if mirrors else "constant")
        if reach := self.high_pass.reach:
            audio = self.high_pass(F.pad(audio, (reach, reach)))
        spare = 0, self.fft - self.window  # tapered to zero, which saves the transform a padded copy
        windows = F.pad(audio, spare).unfold(1, self.fft, self.hop)[:, : -(-samples // self.hop)]
        spectrum = torch.fft.rfft(windows * F.pad(self.taper, spare))
        power = torch.addcmul(spectrum.real.square(), spectrum.imag, spectrum.imag)
        bank = self.bank if edges is None else self.filters(edges) * self.make_up
        mel = (power.sqrt_() if self.settings.magnitude else power) @ bank
        return self.without_padding(mel, samples, before) if self.by_noise_floor else mel

    def without_padding(self, mel: Tensor, samples: int, before: int) -> Tensor:
        """A rumble that ends in padding clicks. So the frames that reach into it repeat their neighbour."""
        reach, count = self.high_pass.reach, mel.shape[1]
        first = torch.sym_min(-(-(before + reach) // self.hop), count // 2)
        last = torch.sym_max((samples + before - reach - self.window) // self.hop, first)
        return mel.index_select(1, torch.arange(count, device=mel.device).clamp(first, last))

    def power(self, mel: Tensor) -> Tensor:
        return mel.square() if self.settings.magnitude else mel

    def log(self, power: Tensor) -> Tensor:
        floor = self.settings.floor_db
        return (power + self.least_power if floor is None else power.clamp(min=10 ** (floor / 10))).log()

    def log_mel(self, audio: Tensor, edges: Tensor | None = None) -> Tensor:
        return self.log(self.power(self.mel(audio, edges)))

    def extract(self, samples: np.ndarray, peak: float = 1 - PEAK_MARGIN) -> np.ndarray:
        """One window's features as they are stored, so detection and the workflow see the same numbers."""
        audio = torch.from_numpy(samples).to(self.bank)[None]
        return self.levelled(audio, audio.new_tensor([peak]))[0].cpu().numpy()

    def normalise(self, log_mel: Tensor, frames: Tensor) -> Tensor:
        x, unpadded = log_mel.float(), valid(frames, log_mel.shape[1])[..., None]
        if self.settings.scaling == "standard":
            return ((x - self.mean) / self.std).clamp(-6, 6) * unpadded
        if self.settings.scaling == "decibels":
            return x * (10 / math.log(10)) * unpadded
        low, high = x.where(unpadded, x[:, :1]).flatten(1).aminmax(dim=1)
        return (2 * (x - low[:, None, None]) / (high - low + 1e-8)[:, None, None] - 1) * unpadded

    def blank(self, log_mel: Tensor, peak: Tensor) -> Tensor:
        """Which of the windows score 0: those of silence, or of nothing but faint noise."""
        faint = peak <= self.quiet_peak
        if self.by_noise_floor:
            return faint & ((peak <= SILENT_PEAK) | is_hiss(log_mel, self.degrees.to(log_mel.device)))
        return faint & is_steady(log_mel)

    def is_blank(self, log_mel: np.ndarray, peak: float) -> bool:
        """`blank` for one window, which is quick for those that are not faint."""
        faint = peak <= self.quiet_peak
        return bool(faint and self.blank(torch.from_numpy(log_mel)[None], torch.tensor([peak])))


def to_mel(hertz: float, filters: str) -> float:
    if filters != "slaney":
        return 2595 * math.log10(1 + hertz / 700)
    return 0.015 * hertz if hertz < 1000 else 15 + math.log(hertz / 1000) / SLANEY_STEP


def to_hertz(mel: Tensor, filters: str) -> Tensor:
    if filters != "slaney":
        return 700 * (10 ** (mel / 2595) - 1)
    return torch.where(mel < 15, mel / 0.015, 1000 * ((mel - 15) * SLANEY_STEP).exp())


def valid(frames: Tensor, length: int) -> Tensor:
    """(clips, length): which frames are not padding."""
    return torch.arange(length, device=frames.device) < frames[:, None]


def pad(windows: Iterable[np.ndarray], device: torch.device) -> tuple[Tensor, Tensor]:
    """Stack (frames, ...) arrays into a zero-padded batch, with their lengths."""
    tensors = [torch.from_numpy(window) for window in windows]
    frames = torch.tensor([len(tensor) for tensor in tensors], device=device)
    return nn.utils.rnn.pad_sequence(tensors, batch_first=True).to(device), frames
