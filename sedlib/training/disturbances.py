"""What happens in recordings and is no event: nothing but hiss, a jump in level, a click."""

import math

import numpy as np
import torch
from torch import Tensor

from sedlib.config.training import CommonAugmentation
from sedlib.models.front_end import FrontEnd, to_hertz
from sedlib.models.levels import noise_floor

PER_DECIBEL = math.log(10) / 10  # of ln(power)
HISS_SLOPES = -0.5, 2.5  # its power falls with this power of the frequency: 0 is white, 2 brown
HISS_DB = 6  # above or below the level that it would be given
HISS_CLIPS = 4  # the length of the stretch from which it is cut
JUMP_DB = 40  # up or down
CLICK_DB = 20, 80  # over the window's level
CLICK_TILT_DB = -30, 10  # from the lowest band to the highest


class Disturbances:
    """Works on mel power, of shape (batch, frames, bands)."""

    def __init__(self, settings: CommonAugmentation, front_end: FrontEnd, clip_frames: int) -> None:
        self.settings, self.click_frames = settings, front_end.window / front_end.hop
        self.in_use = bool(settings.hiss or settings.level_jumps or settings.clicks)
        if self.in_use:
            samples = np.random.default_rng(0).standard_normal((1, HISS_CLIPS * clip_frames * front_end.hop))
            self.white = front_end.power(front_end.mel(torch.from_numpy(samples).to(front_end.bank)))[0]
            self.hertz = to_hertz(front_end.edges[1:-1], front_end.settings.filters)

    def draw(self, rng: np.random.Generator, frames: np.ndarray) -> Tensor:
        """(11, batch): four rows for hiss, three for a jump and four for a click."""
        if not self.in_use:
            return torch.empty(0)
        settings, count = self.settings, len(frames)

        def happens(probability: float) -> np.ndarray:
            return rng.random(count) < probability

        def factors(low_db: float, high_db: float) -> np.ndarray:
            return 10 ** (rng.uniform(low_db, high_db, count) / 10)

        hiss_start, slope = rng.integers(len(self.white), size=count), rng.uniform(*HISS_SLOPES, count)
        hiss = happens(settings.hiss), hiss_start, slope, factors(-HISS_DB, HISS_DB)
        jump_first, jump_end = np.sort(rng.uniform(-0.3, 1.3, (2, count)), 0) * frames  # many pass an end
        jump = jump_first, jump_end, factors(-JUMP_DB, JUMP_DB) ** happens(settings.level_jumps)
        click_first = rng.random(count) * frames
        click_end = click_first + rng.uniform(0.2, 1, count) * self.click_frames
        click = click_first, click_end, factors(*CLICK_DB) * happens(settings.clicks), factors(*CLICK_TILT_DB)
        return torch.from_numpy(np.stack([*hiss, *jump, *click])).float()

    def apply(self, power: Tensor, drawn: Tensor) -> Tensor:
        if not self.in_use:
            return power
        hiss, jump, click = drawn[..., None, None].split([4, 3, 4])
        return add_click(jump_level(self.replace_by_hiss(power, *hiss), *jump), *click)

    def silence_hiss(self, targets: Tensor, drawn: Tensor) -> Tensor:
        """(batch, frames, width) labels or embeddings, with zeros for the examples that became hiss."""
        return targets * (drawn[0, :, None, None] == 0) if self.in_use else targets

    def replace_by_hiss(
        self, power: Tensor, replaced: Tensor, start: Tensor, slope: Tensor, gain: Tensor
    ) -> Tensor:
        frames = (start[:, 0].long() + torch.arange(power.shape[1], device=power.device)) % len(self.white)
        colour = (self.hertz / self.hertz[-1]) ** -slope
        level = noise_floor(self.white.mean(0) * colour, power.new_zeros(()))[:, None, None]
        return torch.where(replaced > 0, self.white[frames] * (colour * gain / level), power)


def jump_level(power: Tensor, first: Tensor, end: Tensor, gain: Tensor) -> Tensor:
    inside = share_between(first, end, power.shape[1])
    return power * (1 - inside + gain * inside)


def add_click(power: Tensor, first: Tensor, end: Tensor, strength: Tensor, tilt: Tensor) -> Tensor:
    spectrum = strength * tilt ** torch.linspace(0, 1, power.shape[2], device=power.device)
    return power.addcmul(share_between(first, end, power.shape[1]), spectrum)


def share_between(first: Tensor, end: Tensor, length: int) -> Tensor:
    """(batch, length, 1): how much of each frame lies between two times, which are counted in frames."""
    frame = torch.arange(length, device=first.device)[:, None]
    return (end.minimum(frame + 1) - first.maximum(frame)).clamp(min=0)
