"""The GPU's way to run an update: with compiled norms, replayed as a CUDA graph."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from sedlib.models.layers import NormReluPool

Draw = Any  # a named tuple of tensors
Update = Callable[[Draw, int], None]
WARM_UP = 3


def fuse_norms(network: nn.Module) -> None:
    """Compile each norm into a few kernels. Triton, which does that, needs compute capability 7."""
    if torch.cuda.get_device_capability() >= (7, 0):
        torch.compiler.config.recompile_limit = torch.compiler.config.accumulated_recompile_limit = 1024
        for module in network.modules():
            if isinstance(module, NormReluPool):
                module.compile()


class Graphed:
    """Calls `update` through one graph per batch length. The graphs share their inputs and their memory."""

    def __init__(self, update: Update, state: Iterable[Tensor]) -> None:
        """`state` is every tensor that `update` changes."""
        self.update, self.state = update, list(state)
        self.graphs: dict[int, torch.cuda.CUDAGraph] = {}
        self.memory = torch.cuda.graph_pool_handle()
        self.inputs: Draw | None = None

    def __call__(self, draw: Draw, length: int) -> None:
        if self.inputs is None:
            self.inputs = type(draw)(*(torch.empty_like(tensor, device="cuda") for tensor in draw))
        for target, tensor in zip(self.inputs, draw, strict=True):
            target.copy_(tensor.pin_memory() if tensor.is_cpu else tensor, non_blocking=True)
        if length not in self.graphs:
            self.graphs[length] = self.capture(self.inputs, length)
        self.graphs[length].replay()

    def capture(self, inputs: Draw, length: int) -> torch.cuda.CUDAGraph:
        """Warming up really trains, so the weights and the random state are put back afterwards."""
        before, seed = [tensor.detach().clone() for tensor in self.state], torch.cuda.initial_seed()
        for _ in range(WARM_UP):
            self.update(inputs, length)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.memory, torch.cuda.current_stream()):
            self.update(inputs, length)
        for tensor, value in zip(self.state, before, strict=True):
            tensor.detach().copy_(value)
        torch.cuda.manual_seed(seed)
        return graph
