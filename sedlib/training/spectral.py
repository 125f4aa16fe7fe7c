"""Augmentation of stored features. It is richer than that of audio, and it needs no transform a step."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.config.best import SpectralAugmentation
from sedlib.models.front_end import FrontEnd, valid
from sedlib.training.augment import BUCKETS, NOTHING, Batch, draw_masks, unmasked
from sedlib.training.clips import STRONG, UNKNOWN, UNLABELLED, Pool
from sedlib.training.disturbances import PER_DECIBEL, Disturbances
from sedlib.training.sampler import Sampler

EQUALISER_POINTS = 7
ECHO_LAGS = 1, 2, 4  # each doubles the length of the tail
LOUDEST_ECHO = 0.5


class SpectralDraw(NamedTuple):
    """A batch before augmentation. The clips past the batch's size are added to its first examples."""

    log_mel: Tensor  # (clips, frames, bands)
    labels: Tensor  # (clips, frames, classes)
    frames: Tensor  # (clips,)
    timing: Tensor  # (2, clips): the first frame and the speed
    sequels: Tensor  # (clips,) the clip that is read once this one ends
    levels: Tensor  # (clips, EQUALISER_POINTS) in ln(power)
    rooms: Tensor  # (2, clips): the echo's strength, and its decay in a frame
    warps: Tensor  # (clips,)
    masks: Tensor  # (4, masks, batch)
    noise: Tensor  # (batch,)
    soft_labels: Tensor = NOTHING  # (clips, frames, classes)
    embeddings: Tensor = NOTHING  # (clips, steps, width)
    disturbances: Tensor = NOTHING


class SpectralAugmenter:
    def __init__(
        self,
        pool: Pool,
        sampler: Sampler,
        front_end: FrontEnd,
        settings: SpectralAugmentation,
        span: float = 1,
    ) -> None:
        """`span` is the number of frames to an embedding."""
        self.pool, self.sampler, self.front_end = pool, sampler, front_end
        self.settings, self.span = settings, span
        self.timed = bool(
            pool.soft_labels or (pool.kind == STRONG).all()
        )  # a tag may not hold for part of its clip
        self.lengths = np.ceil(np.linspace(0, pool.windows.lengths.max(), 2 * BUCKETS + 1)[1:]).astype(int)
        self.disturbances = Disturbances(settings, front_end, self.lengths[-1])

    def draw(self, rng: np.random.Generator, step: int) -> tuple[SpectralDraw, int]:
        """All of a step's random choices but the noise itself, and the batch's length in frames."""
        settings, pool, size = self.settings, self.pool, self.sampler.batch_size
        used = np.arange(2 * size).reshape(2, size) < round(size * (1 + settings.superposition))
        clips = self.sampler.draw(rng, step, used)[used]
        frames, count, every = pool.windows.lengths[clips], len(clips), np.ones(len(clips), bool)
        labels = pool.labels(clips, frames, self.lengths[-1])
        labels[torch.from_numpy(pool.kind[clips] == UNLABELLED)] = UNKNOWN

        def spread(limit: float, *shape: int) -> np.ndarray:
            return rng.uniform(-limit, limit, (count, *shape))

        def floats(*rows: np.ndarray) -> Tensor:
            return torch.from_numpy(np.stack(rows) if len(rows) > 1 else rows[0]).float()

        spliced = rng.random(count) < settings.splicing if self.timed else 0
        equaliser = spread(settings.equaliser_db * PER_DECIBEL, EQUALISER_POINTS)
        hop = self.front_end.hop / self.front_end.rate
        reverberation = np.maximum(settings.reverb_seconds * rng.uniform(1 / 6, 1, count), 1e-9)
        return SpectralDraw(
            log_mel=pool.windows.take(clips, every),
            labels=labels,
            frames=torch.from_numpy(frames),
            timing=floats(rng.random(count) * frames, np.exp(spread(math.log(settings.stretch)))),
            sequels=torch.from_numpy((np.arange(count) + spliced) % count),
            levels=floats(spread(2 * math.log(settings.gain), 1) + equaliser),
            rooms=floats(rng.uniform(0, LOUDEST_ECHO, count), 1e-6 ** (hop / reverberation)),
            warps=floats(np.exp(spread(math.log(settings.warp_limit)))),
            masks=torch.from_numpy(draw_masks(rng, settings, frames[:size], self.front_end)),
            noise=floats(rng.uniform(0, settings.noise, size)),
            soft_labels=pool.soft_labels.take(clips, every) if pool.soft_labels else NOTHING,
            embeddings=pool.embeddings.take(clips, every) if pool.embeddings else NOTHING,
            disturbances=self.disturbances.draw(rng, frames[:size]),
        ), int(self.lengths[self.lengths.searchsorted(frames.max())])

    def apply(self, draw: SpectralDraw, length: int) -> Batch:
        front_end, size, (first, speed) = self.front_end, len(draw.noise), draw.timing[..., None]
        steps = torch.arange(length, device=first.device)
        place, own = (first + speed * steps).long(), torch.arange(len(first), device=first.device)[:, None]
        ended = place >= draw.frames[:, None]
        clip = torch.where(ended, draw.sequels[:, None], own)
        source = (place - ended * draw.frames[:, None]) % draw.frames[clip]
        inside = valid(draw.frames, length)[..., None]

        curves = F.interpolate(draw.levels[:, None], front_end.bands, mode="linear", align_corners=True)
        power = (pick(draw.log_mel, clip, source) + curves).exp_().mul_(inside)
        if self.settings.reverb_seconds:
            power = reverberate(power, *draw.rooms[..., None, None])
        power = join(power @ warping(draw.warps, front_end.bands), size, torch.add)
        power = self.disturbances.apply(power, draw.disturbances)

        frames = join(draw.frames, size, torch.maximum)
        unpadded = valid(frames, length)
        times = unpadded & unmasked(draw.masks[:2], length)
        features = front_end.normalise(power.add_(front_end.least_power).log_(), frames)
        features.mul_(times[..., None]).mul_(unmasked(draw.masks[2:], front_end.bands)[:, None])
        if self.settings.noise:
            features.addcmul_((draw.noise[:, None] * unpadded)[..., None], torch.randn_like(features))

        labels, soft_labels, embeddings = pick(draw.labels, clip, source) * inside, None, None
        if self.pool.soft_labels:
            rows = source.clamp(max=draw.soft_labels.shape[1] - 1)  # longer clips have true labels
            soft_labels = join(
                pick(draw.soft_labels, clip, rows).float() * (labels == UNKNOWN), size, torch.maximum
            )
        if self.pool.embeddings:
            at = ((torch.arange(math.ceil(length / self.span), device=first.device) + 0.5) * self.span).long()
            at = at.clamp(max=length - 1)
            parts = (
                pick(draw.embeddings, clip[:, at], (source[:, at] / self.span).long()).float() * inside[:, at]
            )
            counts = join(inside[:, at].float(), size, torch.add).clamp(min=1)
            embeddings = join(parts, size, torch.add) / counts * times[:, at, None]
        labels = self.disturbances.silence_hiss(join(labels, size, torch.maximum), draw.disturbances)
        soft_labels, embeddings = (
            None if one is None else self.disturbances.silence_hiss(one, draw.disturbances)
            for one in (soft_labels, embeddings)
        )
        return Batch(features, frames, labels, soft_labels=soft_labels, embeddings=embeddings)


def pick(x: Tensor, clips: Tensor, rows: Tensor) -> Tensor:
    """x[clips, rows] of (clips, rows, width), which is faster this way."""
    return x.flatten(0, 1).index_select(0, (clips * x.shape[1] + rows).flatten()).unflatten(0, rows.shape)


def join(x: Tensor, size: int, operation: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """The first `size` clips, with the others laid over the first of them."""
    return torch.cat([operation(x[: len(x) - size], x[size:]), x[len(x) - size : size]])


def reverberate(power: Tensor, strength: Tensor, decay: Tensor) -> Tensor:
    """Add to each frame the eight before it, weighted by `strength * decay ** lag`."""
    tail = power.clone()
    for lag in ECHO_LAGS:
        tail[:, lag:] += tail[:, :-lag] * decay**lag
    power[:, 1:].addcmul_(tail[:, :-1], strength * decay)
    return power


def warping(factors: Tensor, bands: int) -> Tensor:
    """(clips, bands, bands): each band's output is read at `factor` times its place."""
    places = torch.arange(bands, device=factors.device)
    read = (places * factors[:, None]).clamp(max=bands - 1)
    return (1 - (places[:, None] - read[:, None]).abs()).clamp(min=0)
