"""CNN14 (Kong et al., "PANNs", 2020) as a tagger, and its blocks for other networks to start from."""

from collections.abc import Collection
from typing import Self

import torch
from torch import Tensor, nn

from sedlib.config.systems import Cnn14Sizes
from sedlib.models.front_end import valid
from sedlib.models.layers import Conv, Dropout, NormReluPool, OutputLayer, halve, whole_strides
from sedlib.models.network import Network, NetworkSpec

MOMENTUM = 0.1


class BandNorm(nn.Module):
    """Batch norm of each band over its visible values. The others come out as zero."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, bands: int) -> None:
        super().__init__()
        self.weight, self.bias = nn.Parameter(torch.ones(bands)), nn.Parameter(torch.zeros(bands))
        self.running_mean, self.running_var = nn.Buffer(torch.zeros(bands)), nn.Buffer(torch.ones(bands))

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        mean, variance = self.running_mean, self.running_var
        if self.training:
            share = visible / visible.sum((0, 1)).clamp(min=1)
            mean = (x * share).sum((0, 1))
            variance = ((x - mean).square() * share).sum((0, 1))
            self.running_mean.lerp_(mean, MOMENTUM)
            self.running_var.lerp_(variance, MOMENTUM)
        return torch.addcmul(self.bias, (x - mean) * (variance + 1e-5).rsqrt(), self.weight) * visible


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.conv1, self.bn1 = Conv(before, after, bias=False), NormReluPool(after, momentum=MOMENTUM)
        self.conv2, self.bn2 = Conv(after, after, bias=False), NormReluPool(after, momentum=MOMENTUM)
        for conv in self.conv1, self.conv2:
            nn.init.xavier_uniform_(conv.weight)

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        return self.bn2(self.conv2(self.bn1(self.conv1(x), frames)), frames)


class Stem(nn.Module):
    """From decibels to (clips, frames, bands, channels). Its parts have the official checkpoint's names."""

    def __init__(self, bands: int, sizes: Cnn14Sizes, poolings: int, frozen: bool = False) -> None:
        super().__init__()
        self.poolings, self.frozen = poolings, frozen
        self.stride, self.bands, self.width = 2**poolings, max(1, bands >> poolings), sizes.blocks[-1]
        self.bn0, self.dropout = BandNorm(bands), Dropout(sizes.dropout)
        for number, widths in enumerate(zip((1, *sizes.blocks), sizes.blocks, strict=False), 1):
            self.add_module(f"conv_block{number}", Block(*widths))
        self.requires_grad_(not frozen).train()

    def train(self, mode: bool = True) -> Self:
        """A frozen stem keeps its statistics, but its dropout stays on."""
        super().train(mode and not self.frozen)
        self.dropout.train(mode)
        return self

    def forward(self, features: Tensor, frames: Tensor, visible: Tensor | None) -> tuple[Tensor, Tensor]:
        if visible is None:
            visible = valid(frames, features.shape[1])[..., None]
        x = whole_strides(self.bn0(features, visible), self.stride)[..., None]
        for number, block in enumerate(part for part in self.children() if isinstance(part, Block)):
            x = block(x, frames)
            if number < self.poolings:
                x, frames = halve(x, frames, time=True)
            x = self.dropout(x)
        return x, frames


class Cnn14(Network):
    """Tags whole clips. Its tags also serve as the score of every frame."""

    def __init__(self, bands: int, classes: int, sizes: Cnn14Sizes) -> None:
        super().__init__()
        self.stem = Stem(bands, sizes, poolings=len(sizes.blocks) - 1)
        self.stride, self.dropout = min(8, self.stem.stride), Dropout(min(0.5, 2.5 * sizes.dropout))
        self.fc1, self.output = (
            nn.Linear(self.stem.width, self.stem.width),
            OutputLayer(self.stem.width, classes),
        )

    def forward(self, features: Tensor, frames: Tensor, visible: Tensor | None = None) -> Tensor:
        """Logits (clips, classes)."""
        x, frames = self.stem(features, frames, visible)
        x = x.mean(2)  # never negative, so the zeros of the padding leave the maximum alone
        return self.output(self.fc1(self.dropout(x.amax(1) + x.sum(1) / frames[:, None])).relu())

    def predict(
        self,
        features: Tensor,
        frames: Tensor,
        tags: Tensor | None,
        score_types: Collection[str],
        embeddings: Tensor | None = None,
    ) -> dict[str, Tensor]:
        return {"tags": self(features, frames).sigmoid()[:, None]}


def build(network_spec: NetworkSpec) -> Cnn14:
    return Cnn14(network_spec.bands, network_spec.classes, Cnn14Sizes(**network_spec.sizes))
