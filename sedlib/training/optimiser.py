"""The optimisers and their rate schedules."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from sedlib.config.training import Loop
from sedlib.models.layers import OutputLayer
from sedlib.models.own import OwnNetwork
from sedlib.util.hardware import reduced_precision

MOMENTUM = 0.95
QUINTIC = 3.4445, -4.7750, 2.0315  # Jordan et al., "Muon", 2024


def learning_rate(recipe: Loop, step: int) -> float:
    """For the update that follows `step` finished ones: a ramp, then a cosine, or a plateau and a drop."""
    ramp = min(1, (step + 1) / max(1, recipe.warmup_share * recipe.steps))
    if recipe.ramp == "exponential":
        ramp = math.exp(-5 * (1 - ramp) ** 2)
    if recipe.schedule == "cosine":
        cosine = 0.5 + 0.5 * math.cos(math.pi * step / recipe.steps)
        return recipe.learning_rate * min(ramp, cosine)
    has_dropped = step >= recipe.drop_share * recipe.steps
    return recipe.learning_rate * ramp * (recipe.drop_factor if has_dropped else 1)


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
    def of(cls, model: nn.Module, recipe: Loop) -> "Optimiser":
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        hidden = hidden_matrices(model, weights) if recipe.optimiser == "muon" else set()
        matrices = [weight for weight in weights if weight in hidden]
        others = [weight for weight in weights if weight not in hidden]
        return cls(others, matrices, recipe.weight_decay)

    def state(self, name: str, weights: Sequence[Tensor]) -> list[Tensor]:
        """The buffer of this name for each of the weights."""
        return [getattr(self, f"{name}{number}") for number in range(len(weights))]

    @property
    def mean_gradients(self) -> list[Tensor]:
        return self.state("momentum", self.matrices) + self.state("mean", self.others)

    def minimise(self, loss: Tensor) -> None:
        found = torch.autograd.grad(loss, self.matrices + self.others, materialize_grads=True)
        gradients = [gradient.contiguous() for gradient in found]
        self.muon_step(gradients[: len(self.matrices)])
        self.adam_step(gradients[len(self.matrices) :])

    @torch.no_grad()
    def muon_step(self, gradients: list[Tensor]) -> None:
        momenta = self.state("momentum", self.matrices)
        for matrix, gradient, momentum in zip(self.matrices, gradients, momenta, strict=True):
            momentum.lerp_(gradient, 1 - MOMENTUM)
            nesterov = gradient.lerp(momentum, MOMENTUM).flatten(1)
            direction = orthogonalise(nesterov).reshape_as(matrix)
            size = 0.2 * math.sqrt(max(nesterov.shape))  # makes the update about as large as Adam's
            matrix.mul_(1 - self.rate * self.decay)
            matrix.addcmul_(direction, self.rate, value=-size)

    @torch.no_grad()
    def adam_step(self, gradients: list[Tensor]) -> None:
        adam(
            params=self.others,
            grads=gradients,
            exp_avgs=self.state("mean", self.others),
            exp_avg_sqs=self.state("square", self.others),
            max_exp_avg_sqs=[],
            state_steps=self.state("steps", self.others),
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


def hidden_matrices(model: nn.Module, weights: Sequence[Tensor]) -> set[Tensor]:
    """What Muon takes: weights of two or more dimensions, but not the first layer's nor an output's."""
    outputs = {layer.weight for layer in model.modules() if isinstance(layer, OutputLayer)}
    outputs |= {one for own in model.modules() if isinstance(own, OwnNetwork) for one in own.matrices[-1:]}
    return {weight for weight in weights[1:] if weight.dim() > 1} - outputs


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
