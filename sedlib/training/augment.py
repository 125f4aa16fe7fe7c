"""The five augmentations. A few numbers are drawn on the host; all the work is batched tensor code."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.config.training import Augmentation
from sedlib.features import FrontEnd, valid
from sedlib.training.clips import Pool
from sedlib.training.sampler import Sampler

BUCKETS = 4  # batch lengths beyond one clip's; each is a fixed shape, and on a GPU a graph


class Draw(NamedTuple):
    """A batch before augmentation. An example has two clips; the second has no samples if it is not used."""

    audio: Tensor  # (2, batch, samples) int16
    labels: Tensor  # (2, batch, frames, classes)
    samples: Tensor  # (2, batch)
    shifts: Tensor  # (2, batch) frames
    gains: Tensor  # (2, batch)
    warps: Tensor  # (2, batch): the factor and the knee's ratio
    masks: Tensor  # (4, batch): first and end frame, first and end band
    noise: Tensor  # (batch,) standard deviation


@dataclass(frozen=True)
class Batch:
    features: Tensor  # (batch, frames, bands)
    frames: Tensor  # (batch,)
    labels: Tensor  # (batch, frames, classes)


class Augmenter:
    def __init__(self, pool: Pool, sampler: Sampler, front_end: FrontEnd, settings: Augmentation) -> None:
        self.pool, self.sampler, self.front_end, self.settings = pool, sampler, front_end, settings
        self.clip_frames = -(-pool.length // front_end.hop)
        self.longest = round(self.clip_frames * settings.longest_mixture)
        short = np.linspace(0, self.clip_frames, 2 * BUCKETS + 1)[1:]
        self.lengths = np.ceil([*short, *np.linspace(self.clip_frames, self.longest, BUCKETS + 1)]).astype(
            int
        )

    def draw(self, rng: np.random.Generator, step: int) -> tuple[Draw, int]:
        """All of a step's random choices but the noise itself, and the batch's length in frames."""
        settings, front_end, size = self.settings, self.front_end, self.sampler.batch_size
        used = np.stack([np.ones(size, bool), rng.random(size) < settings.superposition])
        clips = self.sampler.draw(rng, step, used)
        samples = self.pool.samples[clips] * used
        frames = -(-samples // front_end.hop)
        shifts = draw_shifts(rng, frames, self.longest)
        total = (shifts + frames).max(0)
        widest = np.minimum(
            settings.time_mask_seconds * front_end.rate / front_end.hop, settings.time_mask_share * total
        )
        bands = np.full(size, front_end.bands)
        gains = np.exp(truncated_normal(rng, 1, math.log(settings.gain), (2, size)))
        factors = np.exp(truncated_normal(rng, settings.warp_sigma, math.log(settings.warp_limit), size))
        ratios = -0.5 * np.log1p(rng.random(size) * math.expm1(-5 / 0.5))  # exponential, scale 0.5, cut at 5
        return Draw(
            audio=self.pool.audio(clips, samples),
            labels=self.pool.labels(clips, frames, self.clip_frames),
            samples=torch.from_numpy(samples),
            shifts=torch.from_numpy(shifts),
            gains=torch.from_numpy(gains).float(),
            warps=torch.from_numpy(np.stack([factors, ratios])).float(),
            masks=torch.from_numpy(
                np.vstack(
                    [
                        draw_stripe(rng, total, widest),
                        draw_stripe(rng, bands, settings.frequency_mask_share * bands),
                    ]
                )
            ),
            noise=torch.from_numpy(rng.uniform(0, settings.noise, size)).float(),
        ), int(self.lengths[self.lengths.searchsorted(total.max())])

    def apply(self, draw: Draw, length: int) -> Batch:
        front_end = self.front_end
        audio, labels, frames = superpose(draw, length, front_end.hop, front_end.window)
        log_mel = front_end.log_mel(audio, warp(front_end.edges, *draw.warps))
        times, bands = (
            valid(first, size) | ~valid(end, size)
            for (first, end), size in zip(draw.masks.chunk(2), log_mel.shape[1:], strict=True)
        )
        features = front_end.normalise(log_mel, frames) * (times[:, :, None] & bands[:, None])
        noise = (draw.noise[:, None] * valid(frames, length))[..., None]
        return Batch(torch.addcmul(features, noise, torch.randn_like(features)), frames, labels)


def truncated_normal(
    rng: np.random.Generator, sigma: float, limit: float, shape: int | tuple[int, ...]
) -> np.ndarray:
    mass = math.erf(limit / sigma / math.sqrt(2)) if sigma else 0
    return sigma * math.sqrt(2) * torch.from_numpy(rng.uniform(-mass, mass, shape)).erfinv().numpy()


def draw_shifts(rng: np.random.Generator, frames: np.ndarray, longest: int) -> np.ndarray:
    """Where each example's two clips start: uniformly apart, while they still meet and fit in `longest`.

    A batch draws its distances from one bucket, so that little of it is padding.
    """
    first, second = frames
    distance = (rng.integers(BUCKETS) + rng.random(len(first))) / BUCKETS * rng.choice([-1, 1], len(first))
    middle = (first + second) / 2
    lag = np.rint((first - second) / 2 + distance * np.minimum(longest - middle, middle)).astype(int) * (
        second > 0
    )
    return np.stack([-lag, lag]).clip(0)


def draw_stripe(rng: np.random.Generator, sizes: np.ndarray, widest: np.ndarray) -> np.ndarray:
    widths = rng.integers(0, (widest + 1e-6).astype(int), endpoint=True)
    first = rng.integers(0, sizes - widths, endpoint=True)
    return np.stack([first, first + widths])


def superpose(draw: Draw, length: int, hop: int, fade: int) -> tuple[Tensor, Tensor, Tensor]:
    """Scale, shift and add each example's clips. Returns the audio, the united labels and the frames."""
    ends = draw.shifts * hop + draw.samples
    audio = F.pad(draw.audio, (0, -draw.audio.shape[2] % hop)) * draw.gains[..., None]
    steps = torch.arange(fade, device=audio.device)
    ramp = 0.5 - 0.5 * torch.cos(torch.pi * (steps + 0.5) / fade)
    audio[..., :fade] *= torch.where((draw.shifts > 0)[..., None], ramp, 1)
    tail = (draw.samples[..., None] - 1 - steps).clamp(min=0)
    audio.scatter_reduce_(2, tail, torch.where((ends < ends.amax(0))[..., None], ramp, 1), "prod")
    audio = shift(audio.unflatten(2, (-1, hop)), draw.shifts, length).sum(0).flatten(1)
    return audio, shift(draw.labels, draw.shifts, length).amax(0), -(-ends.amax(0) // hop)


def shift(x: Tensor, shifts: Tensor, length: int) -> Tensor:
    """Delay each of the (2, batch, frames, width) clips, within `length` frames of zeros."""
    source = torch.arange(length, device=x.device) - shifts[..., None]
    inside = (source >= 0) & (source < x.shape[2])
    first_rows = x.shape[2] * torch.arange(shifts.numel(), device=x.device).view(*shifts.shape, 1)
    rows = x.flatten(0, 2).index_select(0, (source * inside + first_rows).flatten())
    return rows.unflatten(0, source.shape).mul_(inside[..., None])


def warp(edges: Tensor, factors: Tensor, ratios: Tensor) -> Tensor:
    """Each example's filter edges: scaled up to a knee, and from there led back to the top."""
    top, factors = edges[-1], factors[:, None]
    knee = ratios[:, None] * top * factors.clamp(max=1) / factors
    bends = (edges > knee) & (torch.maximum(knee, factors * knee) < top)
    return torch.where(bends, top - (top - factors * knee) * (top - edges) / (top - knee), factors * edges)
