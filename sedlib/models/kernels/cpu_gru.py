"""A GRU's recurrence as one compiled loop, where PyTorch's CPU code dispatches a dozen operations a frame."""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor

kernel = njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
inline = njit(inline="always")
ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


@inline
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction at x / 2, then the doubling rule. Unlike libm's, it vectorises."""
    x = min(max(x, np.float32(-9)), np.float32(9)) * HALF
    s = x * x
    above = x * (
        ((np.float32(55) * s + np.float32(25740)) * s + np.float32(2837835)) * s + np.float32(91891800)
    )
    above = above * s + x * np.float32(654729075)
    below = (((s + np.float32(1485)) * s + np.float32(315315)) * s + np.float32(18918900)) * s
    below = (below + np.float32(310134825)) * s + np.float32(654729075)
    return np.float32(2) * above * below / (above * above + below * below)


@kernel
def _product(x: np.ndarray, y: np.ndarray, out: np.ndarray) -> None:
    """x @ y.T, four rows by four at a time. BLAS takes 2 to 8 times as long, as it repacks y."""
    last_x, last_y = len(x) - 1, len(y) - 1
    for j in range(0, len(y), 4):
        columns = j, min(j + 1, last_y), min(j + 2, last_y), min(j + 3, last_y)
        y0, y1, y2, y3 = y[columns[0]], y[columns[1]], y[columns[2]], y[columns[3]]
        for i in range(0, len(x), 4):
            rows = i, min(i + 1, last_x), min(i + 2, last_x), min(i + 3, last_x)
            x0, x1, x2, x3 = x[rows[0]], x[rows[1]], x[rows[2]], x[rows[3]]
            a = b = c = d = (ZERO, ZERO, ZERO, ZERO)
            for k in range(len(x0)):
                ys = y0[k], y1[k], y2[k], y3[k]
                a, b, c, d = _add(a, x0[k], ys), _add(b, x1[k], ys), _add(c, x2[k], ys), _add(d, x3[k], ys)
            _put(out[rows[0]], columns, a)
            _put(out[rows[1]], columns, b)
            _put(out[rows[2]], columns, c)
            _put(out[rows[3]], columns, d)


@inline
def _add(sums: tuple, x: np.float32, ys: tuple) -> tuple:
    return sums[0] + x * ys[0], sums[1] + x * ys[1], sums[2] + x * ys[2], sums[3] + x * ys[3]


@inline
def _put(row: np.ndarray, places: tuple, values: tuple) -> None:
    row[places[0]], row[places[1]], row[places[2]], row[places[3]] = values


@kernel
def step(
    inputs: np.ndarray,
    gates: np.ndarray,
    bias: np.ndarray,
    state: np.ndarray,
    new: np.ndarray,
    candidates: np.ndarray,
) -> None:
    """One frame. `gates` is the projected state; its first two thirds become the reset and update gates."""
    size = state.shape[1]
    for row in range(len(state)):
        x, g, h, out, n = inputs[row], gates[row], state[row], new[row], candidates[row]
        for i in range(2 * size):
            g[i] = HALF + HALF * _tanh(HALF * (x[i] + g[i] + bias[i]))
        update, x_n, g_n, bias_n = g[size:], x[2 * size :], g[2 * size :], bias[2 * size :]
        for i in range(size):
            g_n[i] += bias_n[i]
        for i in range(size):
            n[i] = _tanh(x_n[i] + g[i] * g_n[i])
        for i in range(size):
            out[i] = n[i] + update[i] * (h[i] - n[i])


@kernel
def _forward(
    inputs: np.ndarray,
    weight: np.ndarray,
    bias: np.ndarray,
    states: np.ndarray,
    gates: np.ndarray,
    candidates: np.ndarray,
) -> None:
    for t in range(len(inputs)):
        _product(states[t], weight, gates[t])
        step(inputs[t], gates[t], bias, states[t], states[t + 1], candidates[t])


@kernel
def _backward(
    dy: np.ndarray,
    weight: np.ndarray,
    states: np.ndarray,
    gates: np.ndarray,
    candidates: np.ndarray,
    d_inputs: np.ndarray,
    d_gates: np.ndarray,
) -> None:
    size = dy.shape[2]
    direct, through_gates = np.zeros_like(dy[0]), np.zeros_like(dy[0])
    for t in range(len(dy) - 1, -1, -1):
        for row in range(dy.shape[1]):
            g, n, h, dh, dx, dg = (
                gates[t, row],
                candidates[t, row],
                states[t, row],
                direct[row],
                d_inputs[t, row],
                d_gates[t, row],
            )
            z, g_n, dx_z, dx_n, dg_n = g[size:], g[2 * size :], dx[size:], dx[2 * size :], dg[2 * size :]
            for i in range(size):
                dh[i] += dy[t, row, i] + through_gates[row, i]
            for i in range(size):
                dx_n[i] = dh[i] * (ONE - z[i]) * (ONE - n[i] * n[i])
            for i in range(size):
                dx_z[i] = dh[i] * (h[i] - n[i]) * z[i] * (ONE - z[i])
            for i in range(size):
                dx[i] = dx_n[i] * g_n[i] * g[i] * (ONE - g[i])
            for i in range(size):
                dg_n[i] = dx_n[i] * g[i]
                dh[i] *= z[i]
            for i in range(2 * size):
                dg[i] = dx[i]
        _product(d_gates[t], weight, through_gates)


class Recurrence(torch.autograd.Function):
    """From projected inputs (frames, clips, 3 * size) to states (frames, clips, size), starting at zero."""

    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu")
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        frames, clips, size = *inputs.shape[:2], weight.shape[1]
        states, gates = inputs.new_zeros(frames + 1, clips, size), torch.empty_like(inputs)
        candidates = inputs.new_empty(frames, clips, size)
        _forward(*arrays(inputs, weight, bias, states, gates, candidates))
        ctx.save_for_backward(weight, states, gates, candidates)
        return states[1:]

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor]:  # type: ignore[override]
        weight, states, gates, candidates = ctx.saved_tensors
        d_inputs, d_gates = torch.empty_like(gates), torch.empty_like(gates)
        _backward(*arrays(dy, weight.T, states, gates, candidates, d_inputs, d_gates))
        return d_inputs, d_gates.flatten(0, 1).T @ states[:-1].flatten(0, 1), d_gates.sum((0, 1))


def arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
