"""The papers' augmentations. A few numbers are drawn on the host; all the work is batched tensor code."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sedlib.config.training import Augmentation, Recipe
from sedlib.models.front_end import FrontEnd
from sedlib.training.batch import NOTHING, Batch, blend
from sedlib.training.buckets import bucket_lengths, padded_length
from sedlib.training.clips import STRONG, WEAK, Pool
from sedlib.training.disturbances import Disturbances
from sedlib.training.masking import Masking
from sedlib.training.sampler import KindSampler, Sampler
from sedlib.training.superposition import draw_shifts, shift, superpose

KNEE_SCALE, KNEE_LIMIT = 0.5, 5  # of the truncated exponential from which a warp's knee is drawn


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


class Augmenter:
    def __init__(
        self, pool: Pool, sampler: Sampler | KindSampler, front_end: FrontEnd, recipe: Recipe, span: float = 1
    ) -> None:
        """`span` is the number of frames to an embedding. Shifts are whole numbers of those."""
        self.pool, self.sampler, self.front_end, self.span = pool, sampler, front_end, span
        self.recipe, self.settings = recipe, recipe.augmentation
        self.gains = window_gains(pool, front_end)
        self.clip_frames = -(-pool.length // front_end.hop)
        self.longest = round(self.clip_frames * self.settings.longest_mixture)
        self.lengths = bucket_lengths(self.clip_frames, self.longest)
        self.masking = Masking(self.settings, front_end)
        self.disturbances = Disturbances(self.settings, front_end)

    def draw(self, rng: np.random.Generator, step: int) -> tuple[Draw, int]:
        """All of a step's random choices but the noise itself, and the batch's length in frames."""
        settings, pool, size = self.settings, self.pool, self.sampler.batch_size
        superposed = rng.random(size) < settings.superposition
        used = np.stack([np.ones(size, bool), superposed])
        clips = self.sampler.draw(rng, step, used)
        kinds = pool.kind[clips[0]]
        samples = pool.windows.lengths[clips] * used
        frames = -(-samples // self.front_end.hop)

        shifts = draw_shifts(rng, frames, self.longest)
        shifts = np.rint(shifts // self.span * self.span).astype(int)
        example_frames = (shifts + frames).max(0)
        gains = np.exp(truncated_normal(rng, 1, math.log(settings.gain), (2, size))) * self.gains[clips]
        warps = draw_warps(rng, settings, size)
        masks, noise = self.masking.draw(rng, example_frames)
        partners, shares = draw_mixup(rng, kinds, self.recipe.mixup, self.recipe.mixup_alpha)
        disturbances = self.disturbances.draw(rng, example_frames)

        parts = slice(2 if settings.superposition else 1)
        draw = Draw(
            audio=pool.windows.take(clips[parts], used[parts]),
            labels=pool.labels(clips[parts], frames[parts], self.clip_frames),
            samples=torch.from_numpy(samples[parts]),
            shifts=torch.from_numpy(shifts[parts]),
            gains=torch.from_numpy(gains[parts]).float(),
            warps=torch.from_numpy(warps).float(),
            masks=masks,
            noise=noise,
            kinds=torch.from_numpy(kinds),
            partners=torch.from_numpy(partners),
            shares=torch.from_numpy(shares).float(),
            embeddings=pool.embeddings.take(clips[parts], used[parts]) if pool.embeddings else NOTHING,
            disturbances=disturbances,
        )
        return draw, padded_length(self.lengths, example_frames)

    def apply(self, draw: Draw, length: int) -> Batch:
        front_end = self.front_end
        mel, frames = self.mel(draw, length)
        features = front_end.normalise(front_end.log(front_end.power(mel)), frames)
        features, visible_frames, visible_bands = self.masking.apply(features, frames, draw.masks, draw.noise)
        visible = visible_frames[:, :, None] & visible_bands[:, None]
        labels = shift(draw.labels, draw.shifts, length).amax(0)
        embeddings = self.embeddings(draw, visible_frames) if self.pool.embeddings else None
        return Batch(features, frames, labels, draw.kinds, draw.partners, draw.shares, visible, embeddings)

    def mel(self, draw: Draw, length: int) -> tuple[Tensor, Tensor]:
        """The examples' mel spectrograms: superposed, warped, disturbed and mixed up. Also their frames."""
        front_end = self.front_end
        audio, frames = superpose(
            draw.audio,
            draw.samples,
            draw.shifts,
            draw.gains,
            length=length,
            hop=front_end.hop,
            fade=front_end.window,
        )
        edges = warp(front_end.edges, *draw.warps) if self.settings.warp_sigma else None
        mel = front_end.mel(audio, edges)
        if self.disturbances.in_use:
            power = self.disturbances.apply(front_end.power(mel), draw.disturbances)
            mel = power.sqrt() if front_end.settings.magnitude else power
        if self.recipe.mixup:
            mel = blend(mel, draw.partners, draw.shares)
            frames = frames.maximum(frames[draw.partners])
        return mel, frames

    def embeddings(self, draw: Draw, visible_frames: Tensor) -> Tensor:
        """The embeddings: shifted, joined, mixed up and masked as the features were."""
        length = visible_frames.shape[1]
        steps = math.ceil(length / self.span)
        parts = shift(draw.embeddings, (draw.shifts / self.span).round().long(), steps).float()
        sounding = parts.any(3, keepdim=True).sum(0)
        joined = parts.sum(0) / sounding.clamp(min=1)
        first_frames = (torch.arange(steps, device=parts.device) * self.span).long().clamp(max=length - 1)
        return blend(joined, draw.partners, draw.shares) * visible_frames[:, first_frames, None]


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


def draw_mixup(
    rng: np.random.Generator, kinds: np.ndarray, probability: float, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each example's partner and its share, which is one number for each kind of label."""
    partners, shares = np.arange(len(kinds)), np.zeros(len(kinds))
    if rng.random() < probability:
        for group in kinds == STRONG, kinds == WEAK:
            partners[group], shares[group] = rng.permutation(partners[group]), rng.beta(alpha, alpha)
    return partners, shares


def draw_warps(rng: np.random.Generator, settings: Augmentation, size: int) -> np.ndarray:
    """(2, batch): the factors, which are log-normal, and the knees' ratios."""
    factors = np.exp(truncated_normal(rng, settings.warp_sigma, math.log(settings.warp_limit), size))
    ratios = -KNEE_SCALE * np.log1p(rng.random(size) * math.expm1(-KNEE_LIMIT / KNEE_SCALE))
    return np.stack([factors, ratios])


def warp(edges: Tensor, factors: Tensor, ratios: Tensor) -> Tensor:
    """Each example's filter edges: scaled up to a knee, and from there led back to the top."""
    top, factors = edges[-1], factors[:, None]
    knee = ratios[:, None] * top * factors.clamp(max=1) / factors
    warped_knee = factors * knee
    led_back = top - (top - warped_knee) * (top - edges) / (top - knee)
    past_knee = (edges > knee) & (torch.maximum(knee, warped_knee) < top)
    return torch.where(past_knee, led_back, factors * edges)
