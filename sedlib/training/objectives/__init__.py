"""What a network is trained for. Each objective is one module with a `build` function."""

import importlib

from torch import Tensor, nn

from sedlib.models.front_end import valid
from sedlib.models.network import Network
from sedlib.training.batch import Batch


class Objective(nn.Module):
    """Its state, the network included, is what a checkpoint holds."""

    score_type: str
    """The scores on which checkpoints are compared: "tags" for tagging F1, "frames" for frame F1."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, batch: Batch) -> Tensor:
        """The loss."""
        raise NotImplementedError

    def after_update(self) -> None:
        """Called once the optimiser has moved the weights."""


def build_objective(name: str, network: Network, options: dict) -> Objective:
    return importlib.import_module(f"{__name__}.{name}").build(network, **options)


def frame_mean(loss: Tensor, frames: Tensor) -> Tensor:
    """Average (batch, frames, classes) over each example's valid frames, then over examples and classes."""
    return ((loss * valid(frames, loss.shape[1])[..., None]).sum(1) / frames[:, None]).mean()
