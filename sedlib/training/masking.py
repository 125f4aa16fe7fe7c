"""The last step of every augmentation: stripes of the features are masked, and noise is added."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sedlib.config.training import CommonAugmentation
from sedlib.models.front_end import FrontEnd, valid


class Masked(NamedTuple):
    features: Tensor  # (batch, frames, bands)
    visible_frames: Tensor  # (batch, frames): neither masked nor padding
    visible_bands: Tensor  # (batch, bands)


class Masking:
    def __init__(self, settings: CommonAugmentation, front_end: FrontEnd) -> None:
        self.settings, self.front_end = settings, front_end

    def draw(self, rng: np.random.Generator, frames: np.ndarray) -> tuple[Tensor, Tensor]:
        """The masks (4, masks, batch) as first and end frame and band, and the noise's deviation (batch,)."""
        settings, front_end = self.settings, self.front_end
        shape = settings.masks, len(frames)
        most_frames = settings.time_mask_seconds * front_end.rate / front_end.hop
        times = draw_stripes(rng, shape, frames, np.minimum(most_frames, settings.time_mask_share * frames))
        bands = draw_stripes(rng, shape, front_end.bands, settings.frequency_mask_share * front_end.bands)
        noise = rng.uniform(0, settings.noise, len(frames))
        return torch.from_numpy(np.vstack([times, bands])), torch.from_numpy(noise).float()

    def apply(self, features: Tensor, frames: Tensor, masks: Tensor, noise: Tensor) -> Masked:
        """Changes the normalised `features` in place. Padding stays zero."""
        _, length, bands = features.shape
        unpadded = valid(frames, length)
        visible_frames = unpadded & unmasked(masks[:2], length)
        visible_bands = unmasked(masks[2:], bands)
        features.mul_(visible_frames[:, :, None]).mul_(visible_bands[:, None])
        if self.settings.noise:
            deviations = noise[:, None] * unpadded
            features.addcmul_(deviations[..., None], torch.randn_like(features))
        return Masked(features, visible_frames, visible_bands)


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
