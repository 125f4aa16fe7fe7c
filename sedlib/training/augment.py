"""The papers' augmentations. A few numbers are drawn on the host; all the work is batched tensor code."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.config.training import CommonAugmentation, Recipe
from sedlib.models.front_end import FrontEnd, valid
from sedlib.training.clips import STRONG, WEAK, Pool
from sedlib.training.disturbances import Disturbances
from sedlib.training.sampler import KindSampler, Sampler

BUCKETS = 4  # batch lengths beyond one clip's; each is a fixed shape, and on a GPU a graph
NOTHING = torch.empty(0)


class Draw(NamedTuple):
    """A batch before augmentation. With superposition an example has two parts; the second may be empty."""

    audio: Tensor  # (parts, batch, samples) int16
    labels: Tensor  # (parts, batch, frames, classes)
    samples: Tensor  # (parts, batch)
    shifts: Tensor  # (parts, batch) frames
    gains: Tensor  # (parts, batch)
    warps: Tensor  # (2, batch): the factor and the knee's ratio
    masks: Tensor  # (4, masks, batch): first and end frame, first and end band
    noise: Tensor  # (batch,) standard deviation
    kinds: Tensor = NOTHING  # (batch,)
    partners: Tensor = NOTHING  # (batch,) the example that mixup blends in
    shares: Tensor = NOTHING  # (batch,) the partner's share
    embeddings: Tensor = NOTHING  # (parts, batch, steps, width)
    disturbances: Tensor = NOTHING


@dataclass(frozen=True)
class Batch:
    features: Tensor  # (batch, frames, bands)
    frames: Tensor  # (batch,)
    labels: Tensor  # (batch, frames, classes), before mixup
    kinds: Tensor = NOTHING
    partners: Tensor = NOTHING
    shares: Tensor = NOTHING
    visible: Tensor | None = None  # (batch, frames, bands): neither masked nor padding
    embeddings: Tensor | None = None  # (batch, steps, width)
    soft_labels: Tensor | None = (
        None  # (batch, frames, classes): a teacher's probabilities for unknown labels
    )

    def mixed(self, targets: Tensor) -> Tensor:
        """Blend (batch, ...) as mixup blended the features."""
        return blend(targets.float(), self.partners, self.shares)


class Augmenter:
    def __init__(
        self, pool: Pool, sampler: Sampler | KindSampler, front_end: FrontEnd, recipe: Recipe, span: float = 1
    ) -> None:
        """`span` is the number of frames to an embedding. Shifts are whole numbers of those."""
        self.pool, self.sampler, self.front_end, self.span = pool, sampler, front_end, span
        self.recipe, self.settings = recipe, recipe.augmentation
        self.gains = window_gains(pool, front_end)
        self.clip_frames = -(-pool.length // front_end.hop)
        self.disturbances = Disturbances(self.settings, front_end, self.clip_frames)
        self.longest = round(self.clip_frames * self.settings.longest_mixture)
        short = np.linspace(0, self.clip_frames, 2 * BUCKETS + 1)[1:]
        long = np.linspace(self.clip_frames, self.longest, BUCKETS + 1)
        self.lengths = np.ceil([*short, *long]).astype(int)

    def draw(self, rng: np.random.Generator, step: int) -> tuple[Draw, int]:
        """All of a step's random choices but the noise itself, and the batch's length in frames."""
        settings, front_end, pool, size = self.settings, self.front_end, self.pool, self.sampler.batch_size
        used = np.stack([np.ones(size, bool), rng.random(size) < settings.superposition])
        clips = self.sampler.draw(rng, step, used)
        samples = pool.windows.lengths[clips] * used
        frames = -(-samples // front_end.hop)
        shifts = np.rint(draw_shifts(rng, frames, self.longest) // self.span * self.span).astype(int)
        total = (shifts + frames).max(0)
        gains = np.exp(truncated_normal(rng, 1, math.log(settings.gain), (2, size)))
        factors = np.exp(truncated_normal(rng, settings.warp_sigma, math.log(settings.warp_limit), size))
        ratios = -0.5 * np.log1p(rng.random(size) * math.expm1(-5 / 0.5))  # exponential, scale 0.5, cut at 5
        masks = draw_masks(rng, settings, total, front_end)
        noise, kinds = rng.uniform(0, settings.noise, size), pool.kind[clips[0]]
        partners, shares = draw_mixup(rng, kinds, self.recipe.mixup, self.recipe.mixup_alpha)
        parts = slice(2 if settings.superposition else 1)
        return Draw(
            audio=pool.windows.take(clips[parts], used[parts]),
            labels=pool.labels(clips[parts], frames[parts], self.clip_frames),
            samples=torch.from_numpy(samples[parts]),
            shifts=torch.from_numpy(shifts[parts]),
            gains=torch.from_numpy((gains * self.gains[clips])[parts]).float(),
            warps=torch.from_numpy(np.stack([factors, ratios])).float(),
            masks=torch.from_numpy(masks),
            noise=torch.from_numpy(noise).float(),
            kinds=torch.from_numpy(kinds),
            partners=torch.from_numpy(partners),
            shares=torch.from_numpy(shares).float(),
            embeddings=pool.embeddings.take(clips[parts], used[parts]) if pool.embeddings else NOTHING,
            disturbances=self.disturbances.draw(rng, total),
        ), int(self.lengths[self.lengths.searchsorted(total.max())])

    def apply(self, draw: Draw, length: int) -> Batch:
        front_end, settings = self.front_end, self.settings
        audio, labels, frames = superpose(draw, length, front_end.hop, front_end.window)
        mel = front_end.mel(audio, warp(front_end.edges, *draw.warps) if settings.warp_sigma else None)
        if self.disturbances.in_use:  # before mixup, which blends their labels too
            power = self.disturbances.apply(front_end.power(mel), draw.disturbances)
            mel = power.sqrt() if front_end.settings.magnitude else power
        if self.recipe.mixup:
            mel, frames = blend(mel, draw.partners, draw.shares), frames.maximum(frames[draw.partners])
        unpadded = valid(frames, length)
        times, bands = unpadded & unmasked(draw.masks[:2], length), unmasked(draw.masks[2:], front_end.bands)
        visible = times[:, :, None] & bands[:, None]
        features = front_end.normalise(front_end.log(front_end.power(mel)), frames) * visible
        if settings.noise:
            features = features.addcmul(
                (draw.noise[:, None] * unpadded)[..., None], torch.randn_like(features)
            )
        labels, embeddings = self.disturbances.silence_hiss(labels, draw.disturbances), None
        if self.pool.embeddings:
            embeddings = self.disturbances.silence_hiss(follow(draw, times, self.span), draw.disturbances)
        return Batch(features, frames, labels, draw.kinds, draw.partners, draw.shares, visible, embeddings)


def window_gains(pool: Pool, front_end: FrontEnd) -> np.ndarray:
    """What brings each window to its level, before it is mixed with another."""
    device, peaks = front_end.bank.device, torch.from_numpy(pool.peak)
    if not front_end.by_noise_floor:
        return front_end.gain(NOTHING, peaks).numpy()
    gains = torch.empty(len(peaks), device=device)
    for clip in range(len(peaks)):
        audio = torch.from_numpy(pool.windows.read(clip)).to(device, non_blocking=True).float()
        gains[clip] = front_end.gain(audio[None], peaks[clip, None])[0]
    return gains.cpu().numpy()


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


def draw_masks(
    rng: np.random.Generator, settings: CommonAugmentation, frames: np.ndarray, front_end: FrontEnd
) -> np.ndarray:
    """(4, masks, batch): the first and end frame, and the first and end band."""
    shape, bands = (settings.masks, len(frames)), front_end.bands
    widest = np.minimum(
        settings.time_mask_seconds * front_end.rate / front_end.hop, settings.time_mask_share * frames
    )
    times = draw_stripes(rng, shape, frames, widest)
    return np.vstack([times, draw_stripes(rng, shape, bands, settings.frequency_mask_share * bands)])


def draw_stripes(
    rng: np.random.Generator, shape: tuple[int, ...], sizes: np.ndarray | int, widest: np.ndarray | float
) -> np.ndarray:
    widths = rng.integers(0, np.broadcast_to(widest + 1e-6, shape).astype(int), endpoint=True)
    first = rng.integers(0, sizes - widths, endpoint=True)
    return np.stack([first, first + widths])


def unmasked(stripes: Tensor, size: int) -> Tensor:
    """(batch, size): the places outside all of the (2, masks, batch) stripes."""
    place = torch.arange(size, device=stripes.device)
    return ((place < stripes[0, ..., None]) | (place >= stripes[1, ..., None])).all(0)


def draw_mixup(
    rng: np.random.Generator, kinds: np.ndarray, probability: float, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each example's partner and its share, which is one number for each kind of label."""
    partners, shares = np.arange(len(kinds)), np.zeros(len(kinds))
    if rng.random() < probability:
        for group in kinds == STRONG, kinds == WEAK:
            partners[group], shares[group] = rng.permutation(partners[group]), rng.beta(alpha, alpha)
    return partners, shares


def blend(x: Tensor, partners: Tensor, shares: Tensor) -> Tensor:
    return x.lerp(x[partners], shares.view(-1, *[1] * (x.dim() - 1)))


def follow(draw: Draw, times: Tensor, span: float) -> Tensor:
    """Shift, join, blend and mask the embeddings as the features were. `times` are the visible frames."""
    steps = math.ceil(times.shape[1] / span)
    parts = shift(draw.embeddings, (draw.shifts / span).round().long(), steps).float()
    joined = parts.sum(0) / parts.any(3, keepdim=True).sum(0).clamp(min=1)
    firsts = (torch.arange(steps, device=times.device) * span).long().clamp(max=times.shape[1] - 1)
    return blend(joined, draw.partners, draw.shares) * times[:, firsts, None]


def superpose(draw: Draw, length: int, hop: int, fade: int) -> tuple[Tensor, Tensor, Tensor]:
    """Scale, shift and add each example's clips. Returns the audio, the united labels and the frames."""
    ends = draw.shifts * hop + draw.samples
    room = -(-max(draw.audio.shape[2], fade) // hop) * hop
    audio = F.pad(draw.audio, (0, room - draw.audio.shape[2])).float().mul_(draw.gains[..., None])
    steps = torch.arange(fade, device=audio.device)
    ramp = 0.5 - 0.5 * torch.cos(torch.pi * (steps + 0.5) / fade)
    audio[..., :fade] *= torch.where((draw.shifts > 0)[..., None], ramp, 1)
    tail = (draw.samples[..., None] - 1 - steps).clamp(min=0)
    audio.scatter_reduce_(2, tail, torch.where((ends < ends.amax(0))[..., None], ramp, 1), "prod")
    audio = shift(audio.unflatten(2, (-1, hop)), draw.shifts, length).sum(0).flatten(1)
    return audio, shift(draw.labels, draw.shifts, length).amax(0), -(-ends.amax(0) // hop)


def shift(x: Tensor, shifts: Tensor, length: int) -> Tensor:
    """Delay each of the (parts, batch, frames, width) clips, within `length` frames of zeros."""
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
