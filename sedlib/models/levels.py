"""The level against which a window is heard, so that a recording's gain does not matter."""

import torch
from torch import Tensor

FLOOR_SHARE = 0.2  # of the frames are quieter than the noise floor
LOUD_SHARE = 0.05  # of the frames are louder than the loud part, which leaves room for clicks
WIDEST_RANGE = 1e4  # 40 dB, from the level to the loud part


def noise_floor(power: Tensor, silence: Tensor) -> Tensor:
    """The power of each window's background, from (windows, frames, bands) to (windows,).

    It is the median band of a quiet frame. A click fills too few frames to move it, and a rumble or a steady
    chorus too few bands. Frames whose median band is under `silence` are digital silence, and do not count.
    Where there is next to no background, the level follows the loud part instead.
    """
    median_band = power.topk(power.shape[2] // 2, sorted=False).values.amin(2)  # ONNX has no median
    sounding = median_band > silence
    floor = quantile(median_band, FLOOR_SHARE, sounding)
    loud = quantile(power.mean(2), 1 - LOUD_SHARE, sounding)
    return torch.maximum(floor, loud / WIDEST_RANGE).clamp(min=silence)


def quantile(values: Tensor, share: float, counted: Tensor) -> Tensor:
    """Of the `counted` among each row's values, which are not negative. It is 0 if there are none."""
    falling = (values * counted).sort(1, descending=True).values
    place = ((1 - share) * counted.sum(1, keepdim=True)).long()
    return falling.gather(1, place)[:, 0]
