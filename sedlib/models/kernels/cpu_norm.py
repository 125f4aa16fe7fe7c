"""Masked batch norm, ReLU and pooling in two passes over memory each way, where PyTorch needs about ten."""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor

kernel = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")

# Arrays are (clips, frames, bands * channels). Per-channel factors come tiled over the bands,
# so that every inner loop runs over one long, contiguous row.


@kernel
def _sums(x: np.ndarray, frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(x), 2, x.shape[2]), np.float32)
    for clip in range(len(x)):
        total, squares = sums[clip, 0], sums[clip, 1]
        for t in range(frames[clip]):
            row = x[clip, t]
            for i in range(len(row)):
                value = row[i] - centre[i]
                total[i] += value
                squares[i] += value * value
    return sums


@kernel
def _activate(
    x: np.ndarray,
    frames: np.ndarray,
    scale: np.ndarray,
    shift: np.ndarray,
    pool: int,
    y: np.ndarray,
    picked: np.ndarray,
) -> None:
    """y and picked are (clips, frames, pooled bands, channels); picked notes which band won its pool."""
    channels = y.shape[3]
    normed = np.empty(x.shape[2], np.float32)
    for clip in range(len(x)):
        y[clip, frames[clip] :] = 0
        for t in range(frames[clip]):
            row, out, won = x[clip, t], y[clip, t], picked[clip, t]
            for i in range(len(row)):
                normed[i] = row[i] * scale[i] + shift[i]
            for band in range(len(out)):
                for c in range(channels):
                    out[band, c], won[band, c] = 0, -1
                for k in range(pool):
                    first = np.uint64((band * pool + k) * channels)
                    for c in range(channels):
                        value = normed[first + np.uint64(c)]
                        won[band, c] = k if value > out[band, c] else won[band, c]
                        out[band, c] = max(value, out[band, c])


@kernel
def _unpool(
    dy: np.ndarray,
    picked: np.ndarray,
    x: np.ndarray,
    frames: np.ndarray,
    mean: np.ndarray,
    pool: int,
    dx: np.ndarray,
) -> np.ndarray:
    """Route dy to the winners in dx, and sum it alone and times the centred input."""
    channels = dy.shape[3]
    sums = np.zeros((len(x), 2, x.shape[2]), np.float32)
    for clip in range(len(x)):
        dx[clip, frames[clip] :] = 0
        total, moment = sums[clip, 0], sums[clip, 1]
        for t in range(frames[clip]):
            row, out, given, won = x[clip, t], dx[clip, t], dy[clip, t], picked[clip, t]
            out[len(given) * pool * channels :] = 0
            for band in range(len(given)):
                for k in range(pool):
                    first = np.uint64((band * pool + k) * channels)
                    for c in range(channels):
                        out[first + np.uint64(c)] = given[band, c] * np.float32(won[band, c] == k)
            for i in range(len(row)):
                total[i] += out[i]
                moment[i] += out[i] * (row[i] - mean[i])
    return sums


@kernel
def _combine(
    dx: np.ndarray,
    x: np.ndarray,
    frames: np.ndarray,
    mean: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    c: np.ndarray,
) -> None:
    for clip in range(len(x)):
        for t in range(frames[clip]):
            row, out = x[clip, t], dx[clip, t]
            for i in range(len(row)):
                out[i] = a[i] * out[i] + b[i] * (row[i] - mean[i]) + c[i]


def rows(x: Tensor) -> np.ndarray:
    return x.detach().flatten(2).numpy()


def tiled(factor: Tensor, x: Tensor) -> np.ndarray:
    return np.tile(factor.detach().numpy(), x.shape[2])


def averaged(sums: np.ndarray, x: Tensor, frames: Tensor) -> Tensor:
    """Each clip's (2, bands * channels) sums to (2, channels) means over all valid positions."""
    total = sums.reshape(len(x), 2, *x.shape[2:]).sum((0, 2), dtype=np.float64)
    return torch.from_numpy(total / (int(frames.sum()) * x.shape[2])).float()


def moments(x: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance over the valid frames of (clips, frames, bands, channels)."""
    centre = x.detach()[:, 0].mean((0, 1))  # near the mean, so that the squares lose no precision
    offset, squares = averaged(_sums(rows(x), frames.numpy(), tiled(centre, x)), x, frames)
    return centre + offset, (squares - offset**2).clamp(min=0)


class NormReluPool(torch.autograd.Function):
    """The gradient is that of batch norm in training: `mean` and `inverse_std` must be those of `x`."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        frames: Tensor,
        weight: Tensor,
        bias: Tensor,
        mean: Tensor,
        inverse_std: Tensor,
        pool: int,
    ) -> Tensor:
        scale = weight * inverse_std
        y = x.new_empty(*x.shape[:2], x.shape[2] // pool, x.shape[3])
        picked = np.empty(y.shape, np.int8)
        _activate(
            rows(x), frames.numpy(), tiled(scale, x), tiled(bias - mean * scale, x), pool, y.numpy(), picked
        )
        ctx.save_for_backward(x, frames, scale, mean, inverse_std)
        ctx.picked, ctx.pool = picked, pool
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        x, frames, scale, mean, inverse_std = ctx.saved_tensors
        dx, count = torch.empty_like(x), frames.sum() * x.shape[2]
        sums = _unpool(
            dy.contiguous().numpy(), ctx.picked, rows(x), frames.numpy(), tiled(mean, x), ctx.pool, rows(dx)
        )
        gradient, moment = averaged(sums, x, frames)
        slope = -scale * moment * inverse_std**2
        factors = (tiled(factor, x) for factor in (mean, scale, slope, -scale * gradient))
        _combine(rows(dx), rows(x), frames.numpy(), *factors)
        return dx, None, moment * inverse_std * count, gradient * count, None, None, None
