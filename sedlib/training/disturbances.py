"""What happens to recordings and is no event: the level jumps, or the microphone clicks. Labels stay."""

import math

import numpy as np
import torch
from torch import Tensor

from sedlib.config.training import CommonAugmentation
from sedlib.features import FrontEnd

PER_DECIBEL = math.log(10) / 10  # of ln(power)
JUMP_DB = 40  # up or down
CLICK_DB = 20, 80  # over the noise floor
CLICK_TILT_DB = -30, 10  # from the lowest band to the highest


def draw_disturbances(
    rng: np.random.Generator, settings: CommonAugmentation, frames: np.ndarray, front_end: FrontEnd
) -> Tensor:
    """(7, batch): the jump's first frame, end and gain, and the click's first frame, end, power and tilt."""
    if not (settings.level_jumps or settings.clicks):
        return torch.empty(0)
    count = len(frames)
    jump_first, jump_end = np.sort(rng.uniform(-0.3, 1.3, (2, count)), 0) * frames  # many outlast the clip
    gain = 10 ** (rng.uniform(-JUMP_DB, JUMP_DB, count) / 10 * (rng.random(count) < settings.level_jumps))
    click_first = rng.random(count) * frames
    click_end = click_first + rng.uniform(0.2, 1, count) * front_end.window / front_end.hop
    power = 10 ** (rng.uniform(*CLICK_DB, count) / 10) * (rng.random(count) < settings.clicks)
    tilt = rng.uniform(*CLICK_TILT_DB, count) * PER_DECIBEL
    return torch.tensor(np.stack([jump_first, jump_end, gain, click_first, click_end, power, tilt])).float()


def disturb(power: Tensor, disturbances: Tensor) -> Tensor:
    """Change (batch, frames, bands) in place."""
    if not len(disturbances):
        return power
    jump_first, jump_end, gain, click_first, click_end, click_power, tilt = disturbances[..., None, None]
    frame = torch.arange(power.shape[1], device=power.device)[:, None]

    def covered(first: Tensor, end: Tensor) -> Tensor:
        return (end.minimum(frame + 1) - first.maximum(frame)).clamp(min=0)

    jumped = covered(jump_first, jump_end)
    click = click_power * (tilt * torch.linspace(0, 1, power.shape[2], device=power.device)).exp()
    return power.mul_(1 - jumped + gain * jumped).addcmul_(covered(click_first, click_end), click)
