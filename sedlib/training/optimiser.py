"""The optimisers and their rate schedules."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from sedlib.config.best import SpectralRecipe
from sedlib.config.training import Recipe
from sedlib.models.layers import OutputLayer
from sedlib.util.hardware import reduced_precision

MOMENTUM = 0.95
QUINTIC = 3.4445, -4.7750, 2.0315  # Jordan et al., "Muon", 2024


def learning_rate(recipe: Recipe | SpectralRecipe, step: int) -> float:
    """For the update that follows `step` finished ones: a ramp, then a cosine, or a plateau and a drop."""
    ramp = min(1, (step + 1) / max(1, recipe.warmup_share * recipe.steps))
    if isinstance(recipe, SpectralRecipe):
        return recipe.learning_rate * min(ramp, 0.5 + 0.5 * math.cos(math.pi * step / recipe.steps))
    if recipe.ramp == "exponential":
        ramp = math.exp(-5 * (1 - ramp) ** 2)
    return (
        recipe.learning_rate * ramp * (recipe.drop_factor if step >= recipe.drop_share * recipe.steps else 1)
    )


class Optimiser(nn.Module):
    """PyTorch's fused AdamW, and Muon for the `matrices`.

    Its state is in buffers from the start, as checkpoints and graphs need. PyTorch's own Muon takes no
    convolutions, and computes in bfloat16 even where that is emulated.
    """

    rate: Tensor

    def __init__(self, others: Sequence[Tensor], matrices: Sequence[Tensor] = (), decay: float = 0) -> None:
        super().__init__()
        self.others, self.matrices, self.decay = list(others), list(matrices), decay
        self.rate = nn.Buffer(torch.zeros((), device=others[0].device))
        for number, matrix in enumerate(matrices):
            self.register_buffer(f"momentum{number}", torch.zeros_like(matrix))
        for number, parameter in enumerate(others):
            self.register_buffer(f"mean{number}", torch.zeros_like(parameter))
            self.register_buffer(f"square{number}", torch.zeros_like(parameter))
            self.register_buffer(f"steps{number}", torch.zeros_like(self.rate))

    @classmethod
    def of(cls, model: nn.Module, recipe: Recipe | SpectralRecipe) -> "Optimiser":
        """Muon takes the hidden layers' weights: not the first layer's, nor an output's."""
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        if not isinstance(recipe, SpectralRecipe):
            return cls(weights)
        outer = {weights[0], *(part.weight for part in model.modules() if isinstance(part, OutputLayer))}
        hidden = {one for one in weights if one.dim() > 1 and recipe.optimiser == "muon"} - outer
        others, matrices = ([one for one in weights if (one in hidden) == kind] for kind in (False, True))
        return cls(others, matrices, recipe.weight_decay)

    @property
    def mean_gradients(self) -> list[Tensor]:
        return [buffer for name, buffer in self.named_buffers() if name.startswith(("momentum", "mean"))]

    def minimise(self, loss: Tensor) -> None:
        gradients = [one.contiguous() for one in torch.autograd.grad(loss, self.matrices + self.others)]
        count, state = len(self.matrices), list(self.buffers())[1:]
        with torch.no_grad():
            for matrix, gradient, momentum in zip(self.matrices, gradients, state, strict=False):
                ahead = gradient.lerp(momentum.lerp_(gradient, 1 - MOMENTUM), MOMENTUM).flatten(1)
                size = 0.2 * math.sqrt(max(ahead.shape))  # makes the update about as large as Adam's
                matrix.mul_(1 - self.rate * self.decay)
                matrix.addcmul_(orthogonalise(ahead).reshape_as(matrix), self.rate, value=-size)
            state = state[count:]
            adam(
                *(self.others, gradients[count:], state[0::3], state[1::3], [], state[2::3]),
                fused=True,
                capturable=self.rate.is_cuda,
                lr=self.rate,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                weight_decay=self.decay,
                decoupled_weight_decay=True,
                amsgrad=False,
                maximize=False,
            )


def orthogonalise(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x, (a, b, c) = matrix / (matrix.norm() + 1e-7), QUINTIC
    with reduced_precision(x.device):
        for _ in range(5):
            gram = x @ x.T
            x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.to(matrix.dtype)
