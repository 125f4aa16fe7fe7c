"""The CRNN of the official DCASE task 4 baseline."""

from collections.abc import Collection

from torch import Tensor, nn

from sedlib.config.systems import BaselineSizes
from sedlib.models.front_end import valid
from sedlib.models.fusion import Fusion
from sedlib.models.layers import Conv, Dropout, NormReluPool, OutputLayer, halve, whole_strides
from sedlib.models.network import Network, NetworkSpec
from sedlib.models.recurrent import BiGru


class GatedBlock(nn.Module):
    def __init__(self, before: int, after: int, dropout: float, pools_time: bool) -> None:
        super().__init__()
        self.conv, self.norm = Conv(before, after), NormReluPool(after, relu=False)
        self.linear, self.dropout, self.pools_time = nn.Linear(after, after), Dropout(dropout), pools_time

    def forward(self, x: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        x = self.norm(self.conv(x), frames)
        x, frames = halve(self.dropout(self.linear(x) * x.sigmoid()), frames, self.pools_time)
        return x * valid(frames, x.shape[1])[..., None, None], frames


class Baseline(Network):
    def __init__(self, network_spec: NetworkSpec, sizes: BaselineSizes) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            GatedBlock(before, after, sizes.dropout, number < sizes.time_poolings)
            for number, (before, after) in enumerate(zip((1, *sizes.conv2d), sizes.conv2d, strict=False))
        )
        self.stride = 2 ** min(sizes.time_poolings, len(self.blocks))
        width = max(1, network_spec.bands >> len(self.blocks)) * sizes.conv2d[-1]
        self.fusion = Fusion(width, network_spec.embeddings, self.stride)
        self.gru, self.dropout = BiGru(width, sizes.gru, sizes.gru_layers), Dropout(sizes.dropout)
        self.output, self.attention = (OutputLayer(self.gru.width, network_spec.classes) for _ in range(2))

    def forward(
        self, features: Tensor, frames: Tensor, embeddings: Tensor | None, visible: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Probabilities of frames (clips, frames, classes) and of clips (clips, classes)."""
        x = whole_strides(features, self.stride)[..., None]
        for block in self.blocks:
            x, frames = block(x, frames)
        x = self.dropout(self.gru(self.fusion(x.flatten(2), frames, embeddings), frames))
        scores = self.output(x).sigmoid()
        weights = self.attention(x).softmax(2).clamp(min=1e-7) * valid(frames, x.shape[1])[..., None]
        return scores, (scores * weights).sum(1) / weights.sum(1)

    def predict(
        self,
        features: Tensor,
        frames: Tensor,
        tags: Tensor | None,
        score_types: Collection[str],
        embeddings: Tensor | None = None,
    ) -> dict[str, Tensor]:
        scores, clip = self(features, frames, embeddings)
        return {"tags": clip[:, None], "frames": scores}


def build(network_spec: NetworkSpec) -> Baseline:
    return Baseline(network_spec, BaselineSizes(**network_spec.sizes))
