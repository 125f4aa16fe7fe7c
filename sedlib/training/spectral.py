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
from sedlib.training.batch import NOTHING, Batch
from sedlib.training.buckets import bucket_lengths, padded_length
from sedlib.training.clips import STRONG, UNLABELLED, Pool
from sedlib.training.disturbances import Disturbances
from sedlib.training.masking import Masking
from sedlib.training.sampler import Sampler
from sedlib.training.targets import UNKNOWN, is_open

PER_DECIBEL = math.log(10) / 10  # of ln(power)
EQUALISER_POINTS = 7
ECHO_LAGS = 1, 2, 4  # each doubles the length of the tail
LOUDEST_ECHO = 0.5
DRIEST_ROOM = 1 / 6  # its reverberation time, as a share of the longest
SIXTY_DB = 1e-6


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


class Playback(NamedTuple):
    """Where each frame of the shifted, stretched and spliced clips is read. All are (clips, frames)."""

    clip: Tensor
    frame: Tensor
    unpadded: Tensor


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
        # A tag may not hold for part of its clip, so splicing needs labels with times.
        self.can_splice = bool(pool.soft_labels or (pool.kind == STRONG).all())
        self.clip_frames = int(pool.windows.lengths.max())
        self.lengths = bucket_lengths(self.clip_frames, self.clip_frames)
        self.masking = Masking(settings, front_end)
        self.disturbances = Disturbances(settings, front_end)

    def draw(self, rng: np.random.Generator, step: int) -> tuple[SpectralDraw, int]:
        """All of a step's random choices but the noise itself, and the batch's length in frames."""
        settings, pool, size = self.settings, self.pool, self.sampler.batch_size
        count = round(size * (1 + settings.superposition))
        used = np.arange(2 * size).reshape(2, size) < count
        clips = self.sampler.draw(rng, step, used)[used]
        frames = pool.windows.lengths[clips]
        labels = pool.labels(clips, frames, self.clip_frames)
        labels[torch.from_numpy(pool.kind[clips] == UNLABELLED)] = UNKNOWN

        # The order of these draws is part of what a seed means.
        spliced = rng.random(count) < settings.splicing if self.can_splice else 0
        equalisers = plus_or_minus(rng, settings.equaliser_db * PER_DECIBEL, count, EQUALISER_POINTS)
        reverb_seconds = np.maximum(settings.reverb_seconds * rng.uniform(DRIEST_ROOM, 1, count), 1e-9)
        first_frames = rng.random(count) * frames
        speeds = np.exp(plus_or_minus(rng, math.log(settings.stretch), count))
        if not pool.soft_labels:  # a slowed clip is heard only in part, for which its tags may not hold
            speeds = np.where(pool.has_untimed[clips], speeds.clip(min=1), speeds)
        gains = plus_or_minus(rng, 2 * math.log(settings.gain), count, 1)
        echo_strengths = rng.uniform(0, LOUDEST_ECHO, count)
        warps = np.exp(plus_or_minus(rng, math.log(settings.warp_limit), count))
        masks, noise = self.masking.draw(rng, frames[:size])
        disturbances = self.disturbances.draw(rng, frames[:size])

        echo_decays = SIXTY_DB ** (self.front_end.hop / self.front_end.rate / reverb_seconds)
        every = np.ones(count, bool)
        draw = SpectralDraw(
            log_mel=pool.windows.take(clips, every),
            labels=labels,
            frames=torch.from_numpy(frames),
            timing=torch.from_numpy(np.stack([first_frames, speeds])).float(),
            sequels=torch.from_numpy((np.arange(count) + spliced) % count),
            levels=torch.from_numpy(gains + equalisers).float(),
            rooms=torch.from_numpy(np.stack([echo_strengths, echo_decays])).float(),
            warps=torch.from_numpy(warps).float(),
            masks=masks,
            noise=noise,
            soft_labels=pool.soft_labels.take(clips, every) if pool.soft_labels else NOTHING,
            embeddings=pool.embeddings.take(clips, every) if pool.embeddings else NOTHING,
            disturbances=disturbances,
        )
        return draw, padded_length(self.lengths, frames)

    def apply(self, draw: SpectralDraw, length: int) -> Batch:
        playback = play(draw, length)
        frames = self.join(draw.frames, torch.maximum)
        log_mel = self.power(draw, playback).add_(self.front_end.least_power).log_()
        features = self.front_end.normalise(log_mel, frames)
        features, visible_frames, _ = self.masking.apply(features, frames, draw.masks, draw.noise)

        clip_labels = pick(draw.labels, playback.clip, playback.frame) * playback.unpadded[..., None]
        labels = self.join(clip_labels, torch.maximum)
        soft_labels = self.soft_labels(draw, playback, clip_labels) if self.pool.soft_labels else None
        embeddings = self.embeddings(draw, playback, visible_frames) if self.pool.embeddings else None
        return Batch(features, frames, labels, soft_labels=soft_labels, embeddings=embeddings)

    def power(self, draw: SpectralDraw, playback: Playback) -> Tensor:
        """The examples' mel power: equalised, reverberated, warped, superposed and disturbed."""
        bands = self.front_end.bands
        equalisers = F.interpolate(draw.levels[:, None], bands, mode="linear", align_corners=True)
        log_mel = pick(draw.log_mel, playback.clip, playback.frame) + equalisers
        power = log_mel.exp_().mul_(playback.unpadded[..., None])
        if self.settings.reverb_seconds:
            strength, decay = draw.rooms[..., None, None]
            power = reverberate(power, strength, decay)
        power = power @ warping(draw.warps, bands)
        return self.disturbances.apply(self.join(power, torch.add), draw.disturbances)

    def soft_labels(self, draw: SpectralDraw, playback: Playback, clip_labels: Tensor) -> Tensor:
        """The teacher's probabilities where a clip's own labels are unknown, and zeros elsewhere."""
        rows = playback.frame.clamp(max=draw.soft_labels.shape[1] - 1)  # longer clips have true labels
        probabilities = pick(draw.soft_labels, playback.clip, rows).float() * is_open(clip_labels)
        return self.join(probabilities, torch.maximum)

    def embeddings(self, draw: SpectralDraw, playback: Playback, visible_frames: Tensor) -> Tensor:
        """The embeddings of what is played at each step's middle, averaged over superposed clips."""
        length = visible_frames.shape[1]
        steps = torch.arange(math.ceil(length / self.span), device=visible_frames.device)
        middles = ((steps + 0.5) * self.span).long().clamp(max=length - 1)
        rows = (playback.frame[:, middles] / self.span).long()
        unpadded = playback.unpadded[:, middles, None]
        parts = pick(draw.embeddings, playback.clip[:, middles], rows).float() * unpadded
        sounding = self.join(unpadded.float(), torch.add)
        return self.join(parts, torch.add) / sounding.clamp(min=1) * visible_frames[:, middles, None]

    def join(self, clips: Tensor, operation: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """(clips, ...) to (batch, ...): the clips past the batch's size are laid over its first examples."""
        size = self.sampler.batch_size
        pairs = len(clips) - size
        return torch.cat([operation(clips[:pairs], clips[size:]), clips[pairs:size]])


def plus_or_minus(rng: np.random.Generator, limit: float, *shape: int) -> np.ndarray:
    return rng.uniform(-limit, limit, shape)


def play(draw: SpectralDraw, length: int) -> Playback:
    """Read each clip from its first frame at its speed, and past its end go on with its sequel."""
    first, speed = draw.timing[..., None]
    own = torch.arange(len(first), device=first.device)[:, None]
    own_frames = draw.frames[:, None]
    position = (first + speed * torch.arange(length, device=first.device)).long()
    ended = position >= own_frames
    clip = torch.where(ended, draw.sequels[:, None], own)
    frame = (position - ended * own_frames) % draw.frames[clip]
    return Playback(clip, frame, valid(draw.frames, length))


def pick(x: Tensor, clips: Tensor, rows: Tensor) -> Tensor:
    """x[clips, rows] of (clips, rows, width), which is faster this way."""
    return x.flatten(0, 1).index_select(0, (clips * x.shape[1] + rows).flatten()).unflatten(0, rows.shape)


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
