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

    def predict(
        self, features: Tensor, frames: Tensor, tags: Tensor | None, views: Collection[str]
    ) -> dict[str, Tensor]:
        """Probabilities by view: (clips, frames, classes), or (clips, 1, classes) for "tags".

        `tags` (clips, classes) is for the networks that are conditioned on them.
        """
        raise NotImplementedError


class Blueprint(Section):
    """All that is needed to build a network. It is stored beside the weights."""

    architecture: str
    variant: str | None = None
    sizes: dict[str, Any]
    bands: int
    classes: int
    hop_seconds: float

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
