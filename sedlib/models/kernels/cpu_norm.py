"""Masked batch norm, ReLU and pooling in two passes over memory each way, where PyTorch needs about ten."""

from typing import Any

import numpy as np
import torch
from numba import njit, types
from numba.extending import overload
from torch import Tensor

kernel = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")

# Arrays are (clips, frames, bands * channels). Per-channel factors come tiled over the bands,
# so that every inner loop runs over one long, contiguous row. bfloat16 comes as uint16.


def load(row: np.ndarray, i: int) -> np.float32:
    """row[i] as float32."""
    return np.uint32(np.uint32(row[i]) << np.uint32(16)).view(np.float32)


def store(row: np.ndarray, i: int, value: np.float32) -> None:
    row[i] = np.uint32(np.float32(value).view(np.uint32) + np.uint32(0x8000)) >> np.uint32(16)


def load_float(row: np.ndarray, i: int) -> np.float32:
    return row[i]


def store_float(row: np.ndarray, i: int, value: np.float32) -> None:
    row[i] = value


overload(load, strict=False)(lambda row, i: load_float if row.dtype == types.float32 else load)
overload(store, strict=False)(lambda row, i, value: store_float if row.dtype == types.float32 else store)


@kernel
def _sums(x: np.ndarray, frames: np.ndarray, centre: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(x), 2, x.shape[2]), np.float32)
    for clip in range(len(x)):
        total, squares = sums[clip, 0], sums[clip, 1]
        for t in range(frames[clip]):
            row = x[clip, t]
            for i in range(len(row)):
                value = load(row, i) - centre[i]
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
    floor: np.float32,
    y: np.ndarray,
    picked: np.ndarray,
) -> None:
    """`picked` (clips, frames, pooled bands, channels) notes which band won its pool; -1 if `floor` did."""
    bands, channels = picked.shape[2:]
    normed, best = np.empty(x.shape[2], np.float32), np.empty(y.shape[2], np.float32)
    for clip in range(len(x)):
        y[clip, frames[clip] :] = 0
        for t in range(frames[clip]):
            row, out, won = x[clip, t], y[clip, t], picked[clip, t].ravel()
            if pool == 1:
                for i in range(len(row)):
                    value = load(row, i) * scale[i] + shift[i]
                    store(out, i, max(value, floor))
                    won[i] = 0 if value > floor else -1
                continue
            for i in range(len(row)):
                normed[i] = load(row, i) * scale[i] + shift[i]
            best[:], won[:] = floor, -1
            for k in range(pool):
                for band in range(bands):
                    source, target = np.uint64((band * pool + k) * channels), np.uint64(band * channels)
                    for c in range(np.uint64(channels)):
                        value, so_far = normed[source + c], best[target + c]
                        won[target + c] = k if value > so_far else won[target + c]
                        best[target + c] = max(value, so_far)
            for i in range(len(out)):
                store(out, i, best[i])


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
    bands, channels = picked.shape[2:]
    sums, routed = np.zeros((len(x), 2, x.shape[2]), np.float32), np.empty(dy.shape[2], dy.dtype)
    for clip in range(len(x)):
        dx[clip, frames[clip] :] = 0
        total, moment = sums[clip, 0], sums[clip, 1]
        for t in range(frames[clip]):
            row, out, given, won = x[clip, t], dx[clip, t], dy[clip, t], picked[clip, t].ravel()
            out[len(given) * pool :] = 0
            for k in range(pool):
                passed = routed if pool > 1 else out
                for i in range(len(given)):
                    passed[i] = given[i] * (won[i] == k)
                for band in range(bands if pool > 1 else 0):
                    source, target = np.uint64(band * channels), np.uint64((band * pool + k) * channels)
                    for c in range(np.uint64(channels)):
                        out[target + c] = routed[source + c]
            for i in range(len(row)):
                total[i] += load(out, i)
                moment[i] += load(out, i) * (load(row, i) - mean[i])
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
                store(out, i, a[i] * load(out, i) + b[i] * (load(row, i) - mean[i]) + c[i])


def rows(x: Tensor) -> np.ndarray:
    return x.detach().flatten(2).view(torch.uint16 if x.dtype == torch.bfloat16 else x.dtype).numpy()


def tiled(factor: Tensor, x: Tensor) -> np.ndarray:
    return np.tile(factor.detach().numpy(), x.shape[2])


def averaged(sums: np.ndarray, x: Tensor, frames: Tensor) -> Tensor:
    """Each clip's (2, bands * channels) sums to (2, channels) means over all valid positions."""
    total = sums.reshape(len(x), 2, *x.shape[2:]).sum((0, 2), dtype=np.float64)
    return torch.from_numpy(total / (int(frames.sum()) * x.shape[2])).float()


def moments(x: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
    """Each channel's mean and variance over the valid frames of (clips, frames, bands, channels)."""
    centre = x.detach()[:, 0].float().mean((0, 1))  # near the mean, so that the squares lose no precision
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
        relu: bool,
    ) -> Tensor:
        scale, floor = weight * inverse_std, np.float32(0 if relu else -1e38)
        y = x.new_empty(*x.shape[:2], x.shape[2] // pool, x.shape[3])
        picked = np.empty(y.shape, np.int8)
        _activate(
            rows(x),
            frames.numpy(),
            tiled(scale, x),
            tiled(bias - mean * scale, x),
            pool,
            floor,
            rows(y),
            picked,
        )
        ctx.save_for_backward(x, frames, scale, mean, inverse_std)
        ctx.picked, ctx.pool = picked, pool
        return y

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        x, frames, scale, mean, inverse_std = ctx.saved_tensors
        dx, count = torch.empty_like(x), frames.sum() * x.shape[2]
        sums = _unpool(
            rows(dy.contiguous()), ctx.picked, rows(x), frames.numpy(), tiled(mean, x), ctx.pool, rows(dx)
        )
        gradient, moment = averaged(sums, x, frames)
        slope = -scale * moment * inverse_std**2
        factors = (tiled(factor, x) for factor in (mean, scale, slope, -scale * gradient))
        _combine(rows(dx), rows(x), frames.numpy(), *factors)
        return dx, None, moment * inverse_std * count, gradient * count, None, None, None, None
