"""What an augmenter hands to an objective."""

from dataclasses import dataclass

import torch
from torch import Tensor

NOTHING = torch.empty(0)


@dataclass(frozen=True)
class Batch:
    features: Tensor  # (batch, frames, bands)
    frames: Tensor  # (batch,)
    labels: Tensor  # (batch, frames, classes), before mixup
    kinds: Tensor = NOTHING
    partners: Tensor = NOTHING
    shares: Tensor = NOTHING
    visible: Tensor | None = None  # (batch, frames, bands): neither masked nor padding
    embeddings: Tensor | None = None  # (batch, steps, width)
    soft_labels: Tensor | None = None  # (batch, frames, classes): a teacher's, where labels are unknown

    def mixed(self, targets: Tensor) -> Tensor:
        """Blend (batch, ...) as mixup blended the features."""
        return blend(targets.float(), self.partners, self.shares)


def blend(x: Tensor, partners: Tensor, shares: Tensor) -> Tensor:
    return x.lerp(x[partners], shares.view(-1, *[1] * (x.dim() - 1)))
