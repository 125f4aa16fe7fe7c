"""`nn.GRU` as ONNX's GRU operator. PyTorch's exporter traces its steps, which fails with a dynamic length."""

import torch
from torch import Tensor, nn


def run(gru: nn.GRU, x: Tensor) -> Tensor:
    """(frames, clips, width) to the last layer's states. Only for use while exporting."""
    for layer in gru.all_weights:
        w_input, w_state, b_input, b_state = map(reordered, layer)
        x = torch.onnx.ops.symbolic(
            "GRU",
            (x, w_input, w_state, torch.cat([b_input, b_state], 1)),
            {"hidden_size": gru.hidden_size, "linear_before_reset": 1},
            dtype=x.dtype,
            shape=(x.shape[0], 1, x.shape[1], gru.hidden_size),
        )[:, 0]
    return x


def reordered(parameter: Tensor) -> Tensor:
    """With ONNX's order of gates, and its axis of directions."""
    gates = parameter.unflatten(0, (3, -1))  # reset, update, new
    return torch.cat([gates[1], gates[0], gates[2]])[None]
