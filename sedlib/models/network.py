"""What every network offers, and how one is built from its description."""

import importlib
from collections.abc import Collection
from typing import Any

from torch import Tensor, nn

from sedlib.config.method import OWN
from sedlib.config.section import Section
from sedlib.models.front_end import valid
from sedlib.models.layers import linear_softmax

ARCHITECTURES = "baseline", "bicrnn", "cbam", "cnn14", "encoder", "fbcrnn", "tag_conditioned", OWN


class Network(nn.Module):
    """Takes normalised features (clips, frames, bands), zero past each clip's `frames`."""

    stride = 1
    """Frames of features to one frame of scores."""

    def predict(
        self,
        features: Tensor,
        frames: Tensor,
        tags: Tensor | None,
        score_types: Collection[str],
        embeddings: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """Probabilities by score type: (clips, frames, classes), or (clips, 1, classes) for "tags".

        `tags` (clips, classes) and `embeddings` (clips, steps, width) are for the networks that take them.
        """
        raise NotImplementedError


class FrameNetwork(Network):
    """Its `forward(features, frames, embeddings)` gives each frame's logits. Tags are pooled from them."""

    def predict(
        self,
        features: Tensor,
        frames: Tensor,
        tags: Tensor | None,
        score_types: Collection[str],
        embeddings: Tensor | None = None,
    ) -> dict[str, Tensor]:
        scores = self(features, frames, embeddings).sigmoid()
        unpadded = valid((frames + self.stride - 1) // self.stride, scores.shape[1])
        return {"tags": linear_softmax(scores * unpadded[..., None])[:, None], "frames": scores}


class EmbeddingShape(Section):
    width: int
    span: float
    """Frames of features to one embedding."""


class NetworkSpec(Section):
    """All that is needed to build a network. It is stored beside the weights."""

    architecture: str
    variant: str | None = None
    sizes: dict[str, Any]
    bands: int
    classes: int
    hop_seconds: float
    clip_frames: int | None = None
    embeddings: EmbeddingShape | None = None

    def build(self, own_class: type[nn.Module] | None = None) -> Network:
        """An own network needs its class. A description alone can choose only among sedlib's modules."""
        if self.architecture not in ARCHITECTURES:
            raise ValueError(f"unknown architecture {self.architecture!r}")
        module = importlib.import_module(f"sedlib.models.{self.architecture}")
        return module.build(self, own_class) if self.architecture == OWN else module.build(self)
