"""Adam and its rate schedule."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from sedlib.config.training import Recipe


def learning_rate(recipe: Recipe, step: int) -> float:
    """For the update that follows `step` finished ones: a ramp, a plateau, then a drop."""
    ramp = min(1, (step + 1) / max(1, recipe.warmup_share * recipe.steps))
    if recipe.ramp == "exponential":
        ramp = math.exp(-5 * (1 - ramp) ** 2)
    return (
        recipe.learning_rate * ramp * (recipe.drop_factor if step >= recipe.drop_share * recipe.steps else 1)
    )


class Adam(nn.Module):
    """PyTorch's fused Adam, with its state in buffers from the start, as checkpoints and graphs need."""

    rate: Tensor

    def __init__(self, parameters: Sequence[Tensor]) -> None:
        super().__init__()
        self.targets = list(parameters)
        self.rate = nn.Buffer(torch.zeros((), device=parameters[0].device))
        for number, parameter in enumerate(parameters):
            self.register_buffer(f"mean{number}", torch.zeros_like(parameter))
            self.register_buffer(f"square{number}", torch.zeros_like(parameter))
            self.register_buffer(f"steps{number}", torch.zeros_like(self.rate))

    def minimise(self, loss: Tensor) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self.targets)]
        state = list(self.buffers())[1:]
        with torch.no_grad():
            adam(
                *(self.targets, gradients, state[0::3], state[1::3], [], state[2::3]),
                fused=True,
                capturable=self.rate.is_cuda,
                lr=self.rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=0,
                amsgrad=False,
                maximize=False,
            )
