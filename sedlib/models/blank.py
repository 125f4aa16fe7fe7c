"""Telling faint noise from faint sounds, in (clips, frames, bands) log-mels.

At a common level, a recorder's own hiss sounds like rain. So a faint window with nothing else scores 0.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

PATCH = 10, 4  # frames and bands
STEADY_RANGE = math.log(10**0.7)  # 7 dB
CHANCE_DEVIATIONS = 5.5
LARGEST_RISE = 2  # 3 dB


def is_hiss(log_mel: Tensor, degrees: Tensor) -> Tensor:
    """Does no patch stand out by more than chance, and no band above the lower ones?

    Hiss is flat or falls with frequency, unlike a steady chorus. `degrees` are the `patch_degrees`.
    """
    power = log_mel.float().exp()
    spectrum = power.mean(1, keepdim=True)
    # The cube root of a mean of n noise powers is nearly normal, with a deviation of 1 / (3 sqrt n).
    deviations = (patches(power / spectrum).pow(1 / 3) - 1) * 3 * degrees.sqrt()
    rises = (spectrum.mT / spectrum).tril()  # of each band over each lower one
    return (deviations.amax((1, 2)) < CHANCE_DEVIATIONS) & (rises.amax((1, 2)) < LARGEST_RISE)


def patch_degrees(filters: Tensor, taper: Tensor, fft: int, hop: int) -> Tensor:
    """About how many independent noise powers each group of bands averages in a patch."""
    frames, bands = PATCH
    weights = F.avg_pool1d(filters / filters.sum(0).clamp(min=1e-12), bands)
    bins = weights.sum(0).square() / weights.square().sum(0).clamp(min=1e-12)
    energy = (taper / taper.max()).square()
    effective_samples = energy.sum().square() / energy.square().sum()
    return (bins * effective_samples / fft).clamp(min=1) * (frames * hop / effective_samples).clamp(1, frames)


def is_steady(log_mel: Tensor) -> Tensor:
    """The coarser rule for windows scaled by their peak: does no patch rise far above its bands' median?"""
    level = patches(log_mel.float().exp()).log().sort(1).values  # ONNX has no median
    return (level[:, -1] - level[:, (level.shape[1] - 1) // 2]).amax(1) < STEADY_RANGE


def patches(power: Tensor) -> Tensor:
    power = F.pad(power, (0, 0, 0, torch.sym_max(0, PATCH[0] - power.shape[1])))
    return F.avg_pool2d(power[:, None], PATCH)[:, 0]
