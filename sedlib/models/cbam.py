"""The CBAM-T network (Xie et al., DCASE 2022): CNN14's first blocks, attentive residual blocks, a BiGRU."""

from collections.abc import Collection

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.config.systems import CbamSizes
from sedlib.models.cnn14 import Stem
from sedlib.models.front_end import valid
from sedlib.models.fusion import Fusion
from sedlib.models.layers import Conv, NormReluPool, OutputLayer, halve, linear_softmax
from sedlib.models.network import Network, NetworkSpec
from sedlib.models.recurrent import BiGru

REDUCTION = 16


class CbamT(nn.Module):
    """CBAM with time in the place of the channels: a gate for each frame, then for each band and channel."""

    def __init__(self, frames: int) -> None:
        super().__init__()
        hidden = max(1, frames // REDUCTION)
        self.mlp = nn.Sequential(nn.Linear(frames, hidden), nn.ReLU(), nn.Linear(hidden, frames))
        self.conv = nn.Conv2d(2, 1, 7, padding=3)

    def forward(self, x: Tensor) -> Tensor:
        """(clips, frames, bands, channels) to the same."""
        flat = x.flatten(2)
        x = x * (self.mlp(flat.mean(2)) + self.mlp(flat.max(2).values)).sigmoid()[..., None, None]
        return x * self.conv(torch.stack([x.mean(1), x.max(1).values], 1)).sigmoid()


class Residual(nn.Module):
    def __init__(self, before: int, after: int, frames: int) -> None:
        super().__init__()
        self.conv1, self.norm1 = Conv(before, after, bias=False), NormReluPool(after)
        self.conv2, self.norm2 = Conv(after, after, bias=False), NormReluPool(after, relu=False)
        self.attention = CbamT(frames)
        self.shortcut = nn.Identity() if before == after else nn.Linear(before, after, bias=False)

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        y = self.norm2(self.conv2(self.norm1(self.conv1(x), frames)), frames)
        return (self.attention(y) + self.shortcut(x)).relu()


class CbamNetwork(Network):
    """Its attention has weights for each frame, so every input is padded to a whole clip."""

    def __init__(
        self, network_spec: NetworkSpec, sizes: CbamSizes, frozen: bool, scale_by_tags: bool
    ) -> None:
        super().__init__()
        assert network_spec.clip_frames
        self.scale_by_tags, self.stem = (
            scale_by_tags,
            Stem(network_spec.bands, sizes, len(sizes.blocks), frozen),
        )
        self.stride = self.stem.stride
        self.length = -(-network_spec.clip_frames // self.stride)
        widths = zip((self.stem.width, *sizes.residual), sizes.residual, strict=False)
        self.blocks = nn.ModuleList(Residual(before, after, self.length) for before, after in widths)
        width = max(1, self.stem.bands >> len(self.blocks)) * sizes.residual[-1]
        self.fusion = Fusion(width, network_spec.embeddings, self.stride)
        self.gru = BiGru(width, sizes.gru, sizes.gru_layers)
        self.output = OutputLayer(self.gru.width, network_spec.classes)

    def forward(
        self, features: Tensor, frames: Tensor, embeddings: Tensor | None, visible: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Probabilities of frames (clips, frames, classes) and of clips (clips, classes)."""
        x, frames = self.stem(features, frames, visible)
        given = x.shape[1]
        x = F.pad(x, (0, 0, 0, 0, 0, self.length - given))
        for block in self.blocks:
            x, _ = halve(block(x, frames), frames, time=False)
        x = self.gru(self.fusion(x[:, :given].flatten(2), frames, embeddings), frames)
        scores = self.output(x).sigmoid()
        return scores, linear_softmax(scores * valid(frames, given)[..., None])

    def predict(
        self,
        features: Tensor,
        frames: Tensor,
        tags: Tensor | None,
        score_types: Collection[str],
        embeddings: Tensor | None = None,
    ) -> dict[str, Tensor]:
        scores, clip = self(features, frames, embeddings)
        return {"tags": clip[:, None], "frames": scores * clip[:, None] if self.scale_by_tags else scores}


def build(network_spec: NetworkSpec) -> CbamNetwork:
    sizes = dict(network_spec.sizes)
    frozen, scale_by_tags = sizes.pop("frozen", False), sizes.pop("scale_by_tags", False)
    return CbamNetwork(network_spec, CbamSizes(**sizes), frozen, scale_by_tags)
