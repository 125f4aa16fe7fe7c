"""Updates replayed as CUDA graphs, which spares the launch of each kernel."""

import gc
from collections.abc import Callable
from typing import Any

import torch

Draw = Any  # a named tuple of tensors
Update = Callable[[Draw, int], None]
WARM_UP = 2


class Graphs:
    """One graph per batch length. They share their inputs and their memory."""

    def __init__(self, device: torch.device, stream: torch.cuda.Stream | None) -> None:
        """Graphs that run side by side need their own `stream`, as cuBLAS keeps a workspace for each."""
        self.device, self.stream = device, stream
        self.by_length: dict[int, torch.cuda.CUDAGraph] = {}

    def capture(self, update: Update, draw: Draw, length: int) -> None:
        """Warming up really trains, so the caller has to put the state back."""
        if not self.by_length:
            self.memory = torch.cuda.graph_pool_handle()
            self.inputs = type(draw)(*(torch.empty_like(tensor, device=self.device) for tensor in draw))
        self.load(draw)
        for _ in range(WARM_UP):
            update(self.inputs, length)
        graph, collecting = torch.cuda.CUDAGraph(), gc.isenabled()
        gc.disable()  # freeing another graph or its memory would spoil the capture
        try:
            # The outer context restores the stream, which a capture that fails does not.
            with (
                torch.cuda.stream(self.stream or torch.cuda.current_stream()),
                torch.cuda.graph(graph, self.memory, self.stream),
            ):
                update(self.inputs, length)
        finally:
            if collecting:
                gc.enable()
        self.by_length[length] = graph

    def replay(self, draw: Draw, length: int) -> None:
        self.load(draw)
        self.by_length[length].replay()

    def load(self, draw: Draw) -> None:
        for target, tensor in zip(self.inputs, draw, strict=True):
            target.copy_(tensor.pin_memory() if tensor.device != target.device else tensor, non_blocking=True)
