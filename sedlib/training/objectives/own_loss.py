"""A loss that the user wrote: a plain function of logits and targets."""

import inspect
from collections.abc import Callable

import torch
from torch import Tensor

from sedlib.models.front_end import valid
from sedlib.training.objectives import frame_mean
from sedlib.util.own_code import Definition, takes


class OwnLoss:
    """It gives each frame's and class's loss, or else takes `weights` and gives one number."""

    def __init__(self, function: Callable) -> None:
        self.function, self.definition = function, Definition(function)
        if not inspect.isfunction(self.definition.target):
            raise self.definition.error("a loss must be a function of `logits` and `targets`")
        self.takes_weights = takes(self.definition.target, "weights")

    def __call__(self, logits: Tensor, targets: Tensor, weights: Tensor, frames: Tensor) -> Tensor:
        """All but `frames` are (clips, frames, classes). The weight of an unknown label is 0."""
        weights = weights * valid(frames, logits.shape[1])[..., None]
        extras = {"weights": weights} if self.takes_weights else {}
        with self.definition.mistakes(), torch.autocast(logits.device.type, enabled=False):
            loss = self.function(logits.float(), targets, **extras)
        wanted = () if self.takes_weights else tuple(logits.shape)
        gave = tuple(loss.shape) if isinstance(loss, Tensor) else f"a {type(loss).__name__}"
        if gave != wanted:
            raise self.definition.error(
                f"it gave {gave or 'one number'}. A loss gives a tensor (clips, frames, classes) = "
                f'{tuple(logits.shape)}, as with reduction="none"; or it takes `weights`, which are 0 '
                "where a label is unknown, and gives one number."
            )
        return loss if self.takes_weights else frame_mean(loss * weights, frames)

    def try_out(self, frames: int, classes: int) -> None:
        logits = torch.randn(2, frames, classes, requires_grad=True)
        targets = (torch.rand_like(logits) < 0.5).float()
        loss = self(logits, targets, torch.ones_like(targets), torch.full((2,), frames))
        with self.definition.mistakes():
            loss.backward()
