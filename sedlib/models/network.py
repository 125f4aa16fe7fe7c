"""What every network offers, and how one is built from its description."""

import importlib
import pkgutil
from collections.abc import Collection
from typing import Any

from torch import Tensor, nn

import sedlib.models
from sedlib.config.section import Section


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

    def build(self) -> Network:
        known = {module.name for module in pkgutil.iter_modules(sedlib.models.__path__)}
        module = (
            importlib.import_module(f"sedlib.models.{self.architecture}")
            if self.architecture in known
            else None
        )
        if module is None or not hasattr(module, "build"):
            raise ValueError(f"unknown architecture {self.architecture!r}")
        return module.build(self)
