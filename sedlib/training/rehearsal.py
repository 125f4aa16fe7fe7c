"""Updates that are measured and then taken back."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from sedlib.training.optimiser import Optimiser
from sedlib.util.hardware import WrongNumbers

Changes = dict[str, Tensor]
RATE = 1e-3  # a schedule's own rate may be too low to move the weights
# Relative errors that rounding can explain. Adam's first steps follow the gradients' signs, however small.
TOLERANCES = {"loss": 0.01, "statistics": 0.02, "gradients": 0.1, "weights": 0.5}


class Rehearsal:
    def __init__(self, objective: nn.Module, optimiser: Optimiser, loss: Tensor) -> None:
        """These hold all that an update changes. It adds its loss to `loss`."""
        self.objective, self.optimiser, self.loss = objective, optimiser, loss

    def __call__(self, update: Callable[[], None], seed: int) -> Changes:
        """What `update` would change. Whether or not it fails, the state stays as it was."""
        parts: dict[str, list[Tensor]] = {
            "loss": [self.loss],
            "statistics": list(self.objective.buffers()),
            "gradients": self.optimiser.mean_gradients,
            "weights": list(self.objective.parameters()),
        }
        state = [self.loss, *parts["statistics"], *parts["weights"], *self.optimiser.buffers()]
        with restored(state):
            self.optimiser.rate.fill_(RATE)
            self.loss.zero_()
            before = {name: flat(tensors) for name, tensors in parts.items() if tensors}
            seed_device(self.loss.device, seed)
            update()
            return {name: flat(parts[name]) - values for name, values in before.items()}

    @contextmanager
    def without_dropout(self) -> Iterator[None]:
        """A GPU draws other masks in bfloat16 than in float32."""
        shares = {module: module.p for module in self.objective.modules() if isinstance(module, nn.Dropout)}
        for module in shares:
            module.p = 0
        try:
            yield
        finally:
            for module, share in shares.items():
                module.p = share


def compare(got: Changes, wanted: Changes, limit: float = 1) -> float:
    """The largest error as a multiple of its tolerance, which must stay within `limit`."""
    if not all(values.isfinite().all() for values in wanted.values()):
        return 0  # the training diverges by itself
    errors = {
        name: ((got[name] - values).norm() / values.norm().clamp(min=1e-9)).item()
        for name, values in wanted.items()
    }
    for name, error in errors.items():
        if not error <= limit * TOLERANCES[name]:
            raise WrongNumbers(f"a step's {name} came out {error:.0%} off")
    return max(error / TOLERANCES[name] for name, error in errors.items())


def seed_device(device: torch.device, seed: int) -> None:
    (torch.cuda.manual_seed if device.type == "cuda" else torch.default_generator.manual_seed)(seed)


def flat(tensors: list[Tensor]) -> Tensor:
    return torch.cat([tensor.detach().flatten().float() for tensor in tensors])


@contextmanager
def restored(tensors: list[Tensor]) -> Iterator[None]:
    saved = [tensor.detach().clone() for tensor in tensors]
    try:
        yield
    finally:
        for tensor, values in zip(tensors, saved, strict=True):
            tensor.detach().copy_(values)
