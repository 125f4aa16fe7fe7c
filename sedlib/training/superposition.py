"""Two clips of audio made into one example: where each starts, and their sum."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.training.buckets import BUCKETS


def draw_shifts(rng: np.random.Generator, frames: np.ndarray, longest: int) -> np.ndarray:
    """Where each example's two clips start: uniformly apart, while they still meet and fit in `longest`.

    A batch draws its distances from one bucket, so that little of it is padding.
    """
    first, second = frames
    distance = (rng.integers(BUCKETS) + rng.random(len(first))) / BUCKETS  # as a share of the farthest
    direction = rng.choice([-1, 1], len(first))
    mean_length = (first + second) / 2
    farthest = np.minimum(longest - mean_length, mean_length)  # between the clips' centres
    centred = (first - second) / 2
    lag = np.rint(centred + distance * direction * farthest).astype(int)  # of the second clip
    lag *= second > 0
    return np.stack([-lag, lag]).clip(0)


def superpose(
    audio: Tensor, samples: Tensor, shifts: Tensor, gains: Tensor, *, length: int, hop: int, fade: int
) -> tuple[Tensor, Tensor]:
    """Scale, shift and add the (parts, batch, samples) clips. Returns the sums, and the frames of each."""
    ends = shifts * hop + samples
    last_end = ends.amax(0)
    whole_frames = -(-max(audio.shape[2], fade) // hop)
    audio = F.pad(audio, (0, whole_frames * hop - audio.shape[2])).float().mul_(gains[..., None])
    fade_edges(audio, samples, fade, starts_late=shifts > 0, ends_early=ends < last_end)
    shifted = shift(audio.unflatten(2, (whole_frames, hop)), shifts, length)
    return shifted.sum(0).flatten(1), -(-last_end // hop)


def fade_edges(audio: Tensor, samples: Tensor, fade: int, starts_late: Tensor, ends_early: Tensor) -> None:
    """Fade, in place and over `fade` samples, the edges of clips that lie inside their example."""
    steps = torch.arange(fade, device=audio.device)
    ramp = 0.5 - 0.5 * torch.cos(torch.pi * (steps + 0.5) / fade)
    audio[..., :fade] *= torch.where(starts_late[..., None], ramp, 1)
    last_samples = (samples[..., None] - 1 - steps).clamp(min=0)
    audio.scatter_reduce_(2, last_samples, torch.where(ends_early[..., None], ramp, 1), "prod")


def shift(x: Tensor, shifts: Tensor, length: int) -> Tensor:
    """Delay each of the (parts, batch, frames, width) clips, within `length` frames of zeros."""
    source = torch.arange(length, device=x.device) - shifts[..., None]
    inside = (source >= 0) & (source < x.shape[2])
    first_rows = x.shape[2] * torch.arange(shifts.numel(), device=x.device).view(*shifts.shape, 1)
    rows = x.flatten(0, 2).index_select(0, (source * inside + first_rows).flatten())
    return rows.unflatten(0, source.shape).mul_(inside[..., None])
