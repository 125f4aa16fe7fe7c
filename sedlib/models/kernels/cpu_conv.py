"""Convolution, with gradients that stay clear of oneDNN's slow cases."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor


def convolve(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """(clips, rows, columns, channels) to the same."""
    kind = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else weight.dtype
    bias = None if bias is None else bias.to(kind)
    return Convolution.apply(x.to(kind).permute(0, 3, 1, 2), weight.to(kind), bias).permute(0, 2, 3, 1)


class Convolution(torch.autograd.Function):
    """Stride 1 and "same" padding, on channels-last tensors of one type.

    oneDNN's own gradient of the input is up to six times slower when a row's bytes are a multiple of 4,096.
    Convolving with the mirrored weights gives the same at full speed.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.padding = [size // 2 for size in weight.shape[2:]]
        return F.conv2d(x, weight, bias, padding=ctx.padding)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        (x, weight), (of_x, *of_parameters) = ctx.saved_tensors, ctx.needs_input_grad
        dx = F.conv2d(dy, weight.flip(2, 3).transpose(0, 1), padding=ctx.padding) if of_x else None
        _, d_weight, d_bias = torch.ops.aten.convolution_backward(
            dy,
            x,
            weight,
            [len(weight)],
            [1, 1],
            ctx.padding,
            [1, 1],
            False,
            [0, 0],
            1,
            [False, *of_parameters],
        )
        return dx, d_weight, d_bias
