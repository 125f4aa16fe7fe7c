"""The vectors that enter a network's last layer. Hooks read them, so a network needs no code for it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import get_ident

import torch
from torch import Tensor, nn

from sedlib.models.layers import OutputLayer
from sedlib.util.errors import InputError

Calls = list[tuple[nn.Module, Tensor]]
"""Layers and their inputs, in the order in which they ran."""


@contextmanager
def watch_last_layers(network: nn.Module, classes: int) -> Iterator[Calls]:
    """Record the `OutputLayer`s, or without any, the linear and 1-D layers with an output for each class."""
    layers: list[nn.Module] = [one for one in network.modules() if isinstance(one, OutputLayer)]
    plain = [one for one in network.modules() if isinstance(one, nn.Linear | nn.Conv1d)]
    calls: Calls = []
    thread = get_ident()

    def record(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if get_ident() == thread:  # other threads may run the same network
            calls.append((layer, inputs[0]))

    with ExitStack() as hooks:
        for layer in layers or [one for one in plain if len(one.weight) == classes]:
            hooks.enter_context(layer.register_forward_pre_hook(record))
        yield calls


def frame_vectors(calls: Calls, frames: int) -> Tensor:
    """(clips, frames, width). The inputs of several `OutputLayer`s stand side by side, each of them once."""
    by_frame = [(layer, x) for layer, x in calls if x.ndim == 3]
    by_clip = [(layer, x[:, None]) for layer, x in calls if x.ndim == 2]
    if not (calls := by_frame or by_clip):
        raise InputError(
            "embeddings: cannot tell the network's last layer; make it a sedlib.models.layers.OutputLayer, "
            "or an nn.Linear or nn.Conv1d with one output for each class"
        )
    layer, last = calls[-1]
    if isinstance(layer, OutputLayer):
        inputs = list({id(x): x for _, x in calls}.values())
    else:
        inputs = [last.mT if isinstance(layer, nn.Conv1d) else last]
    return torch.cat([_stretched(x.float(), frames) for x in inputs], 2)


def _stretched(x: Tensor, frames: int) -> Tensor:
    """A vector that serves several frames is repeated."""
    return x.repeat_interleave(-(-frames // x.shape[1]), 1)[:, :frames]
