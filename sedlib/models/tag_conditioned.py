"""The tag-conditioned CNN, CRNN and CTNN (Ebbers and Haeb-Umbach, DCASE 2021)."""

from collections.abc import Collection

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.config.training import TagConditionedSizes
from sedlib.models.front_end import valid
from sedlib.models.fusion import Fusion
from sedlib.models.layers import Classifier, Cnn1d, Cnn2d
from sedlib.models.network import EmbeddingShape, Network, NetworkSpec
from sedlib.models.recurrent import BiGru


class TagConditioned(Network):
    """Finds when the classes sound, given which do. The tags join the input of every part."""

    def __init__(
        self,
        variant: str | None,
        bands: int,
        classes: int,
        sizes: TagConditionedSizes,
        embeddings: EmbeddingShape | None = None,
    ) -> None:
        super().__init__()
        self.cnn2d = Cnn2d(1 + classes, bands, sizes.conv2d, sizes.pool)
        self.fusion = Fusion(self.cnn2d.width, embeddings)
        parts: list[Cnn1d | BiGru | Transformer] = []
        if variant != "cnn":
            parts.append(Cnn1d(self.cnn2d.width + classes, sizes.conv1d))
        if variant == "crnn":
            parts.append(BiGru(parts[0].width + classes, sizes.gru, sizes.gru_layers))
        if variant == "ctnn":
            parts.append(Transformer(parts[0].width, classes, sizes))
        width = parts[-1].width if parts else self.cnn2d.width
        self.parts = nn.ModuleList([*parts, Classifier(width + classes, sizes.classifier, classes)])

    def forward(
        self, features: Tensor, frames: Tensor, tags: Tensor, embeddings: Tensor | None = None
    ) -> Tensor:
        """Logits (clips, frames, classes)."""
        condition = tags.to(features.dtype)[:, None] * valid(frames, features.shape[1])[..., None]
        planes = condition[:, :, None].expand(-1, -1, features.shape[2], -1)
        x = self.fusion(self.cnn2d(torch.cat([features[..., None], planes], 3), frames), frames, embeddings)
        for part in self.parts:
            x = part(torch.cat([x, condition.to(x.dtype)], 2), frames)
        return x

    def predict(
        self,
        features: Tensor,
        frames: Tensor,
        tags: Tensor | None,
        score_types: Collection[str],
        embeddings: Tensor | None = None,
    ) -> dict[str, Tensor]:
        return {"frames": self(features, frames, tags, embeddings).sigmoid()}


class Transformer(nn.Module):
    """Adds positions to the first `width` inputs, which leaves the tags as they are."""

    def __init__(self, width: int, classes: int, sizes: TagConditionedSizes) -> None:
        super().__init__()
        self.encoded, self.width = width, sizes.heads * sizes.head_size
        self.blocks = nn.ModuleList(
            Block(self.width if index else width + classes, sizes, residual=index > 0)
            for index in range(sizes.transformer_blocks)
        )

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        index = torch.arange(self.encoded, device=x.device)
        angles = torch.arange(x.shape[1], device=x.device)[:, None] * 1e-4 ** (index // 2 * 2 / self.encoded)
        x = x + F.pad((angles + index % 2 * torch.pi / 2).sin(), (0, x.shape[2] - self.encoded))
        visible = valid(frames, x.shape[1])[:, None, None]
        for block in self.blocks:
            x = block(x, visible)
        return x


class Block(nn.Module):
    """Self-attention and a feed-forward layer, each followed by layer norm."""

    def __init__(self, width: int, sizes: TagConditionedSizes, residual: bool) -> None:
        super().__init__()
        size = sizes.heads * sizes.head_size
        self.heads, self.residual = sizes.heads, residual
        self.project, self.merge = nn.Linear(width, 3 * size), nn.Linear(size, size)
        self.feed_forward = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size))
        self.first_norm, self.second_norm = nn.LayerNorm(size, eps=0.01), nn.LayerNorm(size, eps=0.01)
        self.dropout = nn.Dropout(sizes.dropout)

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)
        attended = self.dropout(self.merge(attended))
        x = self.first_norm(x + attended if self.residual else attended)
        return self.second_norm(x + self.dropout(self.feed_forward(x)))


def build(network_spec: NetworkSpec) -> TagConditioned:
    sizes = TagConditionedSizes(**network_spec.sizes)
    return TagConditioned(
        network_spec.variant, network_spec.bands, network_spec.classes, sizes, network_spec.embeddings
    )
