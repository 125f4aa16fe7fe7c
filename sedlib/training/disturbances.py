"""What happens in recordings and is no event: the level jumps, or the microphone clicks. Labels stay."""

import numpy as np
import torch
from torch import Tensor

from sedlib.config.training import CommonAugmentation
from sedlib.models.front_end import FrontEnd

JUMP_DB = 40  # up or down
# Over the noise floor. Fainter clicks would be taken for ticks and crackles, which can be classes.
CLICK_DB = 45, 80
CLICK_TILT_DB = -30, 10  # from the lowest band to the highest


class Disturbances:
    """Works on mel power, of shape (batch, frames, bands)."""

    def __init__(self, settings: CommonAugmentation, front_end: FrontEnd) -> None:
        self.settings, self.click_frames = settings, front_end.window / front_end.hop
        self.in_use = bool(settings.level_jumps or settings.clicks)

    def draw(self, rng: np.random.Generator, frames: np.ndarray) -> Tensor:
        """(7, batch): the arguments of `jump_level`, then those of `add_click`."""
        if not self.in_use:
            return torch.empty(0)
        settings, count = self.settings, len(frames)

        def happens(probability: float) -> np.ndarray:
            return rng.random(count) < probability

        def factors(low_db: float, high_db: float) -> np.ndarray:
            return 10 ** (rng.uniform(low_db, high_db, count) / 10)

        jump_first, jump_end = np.sort(rng.uniform(-0.3, 1.3, (2, count)), 0) * frames  # many pass an end
        jump = jump_first, jump_end, factors(-JUMP_DB, JUMP_DB) ** happens(settings.level_jumps)
        click_first = rng.random(count) * frames
        click_end = click_first + rng.uniform(0.2, 1, count) * self.click_frames
        click = click_first, click_end, factors(*CLICK_DB) * happens(settings.clicks), factors(*CLICK_TILT_DB)
        return torch.from_numpy(np.stack([*jump, *click])).float()

    def apply(self, power: Tensor, drawn: Tensor) -> Tensor:
        if not self.in_use:
            return power
        jump, click = drawn[..., None, None].split([3, 4])
        return add_click(jump_level(power, *jump), *click)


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
