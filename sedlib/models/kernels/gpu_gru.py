"""A GRU's recurrence as one persistent Triton kernel each way, where cuDNN launches kernels for every frame.

A few programs share a recurrence. Each keeps its slice of the weights on chip, and they meet every frame.
They wait for each other, so they are launched cooperatively: all are resident at once, or the launch fails.

The backward pass gets the gates' slopes: bfloat16 rounds a gate above 0.998 to 1, where it has none.
"""

from functools import cache
from typing import Any

import torch
import torch.nn.functional as F
import triton
import triton.language as tl
from torch import Tensor

from sedlib.util.hardware import WrongNumbers

ROWS = 16  # clips to a recurrence
SLICE = 32  # state values to a program
SIZES = 32, 64, 128, 256
SAVED = tl.constexpr(5)  # values that the backward pass needs of each state value
TOLERANCE = 0.05
# Biases of the reset gate, the update gate and the candidate, with the frames and layers to try them on.
TRIALS = {
    "fresh weights": ((0, 0, 0), 8, 2),
    "saturated gates": ((7, -7, 3.5), 8, 1),
    "a long memory": ((0, 7, 0), 500, 1),
}
COUNTER_STRIDE = tl.constexpr(32)  # a cache line for each recurrence's counter


@triton.jit
def _meet(counter: tl.tensor, target: tl.tensor) -> None:
    tl.debug_barrier()
    arrived = tl.atomic_add(counter, 1, sem="acq_rel") + 1
    while arrived < target:
        arrived = tl.atomic_add(counter, 0, sem="acquire")


@triton.jit
def _place(counters: tl.tensor, R: tl.constexpr, S: tl.constexpr) -> tuple:
    """This program's direction, clips (as a column), state values (as a row) and counter."""
    direction, tile = tl.program_id(2), tl.program_id(1)
    clips, own = tile * R + tl.arange(0, R), tl.program_id(0) * S + tl.arange(0, S)
    return (
        direction,
        clips[:, None],
        own[None, :],
        counters + (direction * tl.num_programs(1) + tile) * COUNTER_STRIDE,
    )


@triton.jit
def forward_kernel(
    inputs: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    states: tl.tensor,
    slopes: tl.tensor,
    counters: tl.tensor,
    frames: tl.tensor,
    B: tl.constexpr,
    H: tl.constexpr,
    R: tl.constexpr,
    S: tl.constexpr,
) -> None:
    direction, clip, own, counter = _place(counters, R, S)
    whole = tl.arange(0, H)
    weight += direction * 3 * H * H + own * H + whole[:, None]
    w_reset, w_update, w_new = tl.load(weight), tl.load(weight + H * H), tl.load(weight + 2 * H * H)
    bias += direction * 3 * H + own
    b_reset, b_update, b_new = tl.load(bias), tl.load(bias + H), tl.load(bias + 2 * H)
    inputs += (direction * frames * B + clip) * 3 * H + own
    slopes += (direction * frames * B + clip) * SAVED * H + own
    states += (direction * (frames + 1) * B + clip) * H
    state = tl.zeros((R, S), tl.float32)
    for t in range(frames):
        x, saved = inputs + t * B * 3 * H, slopes + t * B * SAVED * H
        x_reset, x_update, x_new = tl.load(x), tl.load(x + H), tl.load(x + 2 * H)
        before = tl.load(states + t * B * H + whole[None, :], cache_modifier=".cg")
        reset = tl.sigmoid(tl.dot(before, w_reset) + b_reset + x_reset)
        update = tl.sigmoid(tl.dot(before, w_update) + b_update + x_update)
        projected = tl.dot(before, w_new) + b_new
        new = 2 * tl.sigmoid(2 * (reset * projected + x_new)) - 1
        tl.store(saved, reset)
        tl.store(saved + H, 1 - update)
        tl.store(saved + 2 * H, projected * reset * (1 - reset))
        tl.store(saved + 3 * H, (state - new) * update * (1 - update))
        tl.store(saved + 4 * H, (1 - update) * (1 - new * new))
        state = new + update * (state - new)
        tl.store(states + (t + 1) * B * H + own, state)
        _meet(counter, (t + 1) * (H // S))


@triton.jit
def backward_kernel(
    d_outputs: tl.tensor,
    weight: tl.tensor,
    slopes: tl.tensor,
    d_inputs: tl.tensor,
    d_gates: tl.tensor,
    counters: tl.tensor,
    frames: tl.tensor,
    B: tl.constexpr,
    H: tl.constexpr,
    R: tl.constexpr,
    S: tl.constexpr,
) -> None:
    direction, clip, own, counter = _place(counters, R, S)
    whole, first = tl.arange(0, H), direction * frames * B + clip
    weight += direction * 3 * H * H + whole[:, None] * H + own
    w_reset, w_update, w_new = tl.load(weight), tl.load(weight + H * H), tl.load(weight + 2 * H * H)
    d_outputs += first * H + own
    slopes += first * SAVED * H + own
    d_inputs += first * 3 * H + own
    d_gates += first * 3 * H
    d_state = tl.zeros((R, S), tl.float32)
    for done in range(frames):
        t = frames - 1 - done
        saved, dx, dg = slopes + t * B * SAVED * H, d_inputs + t * B * 3 * H, d_gates + t * B * 3 * H
        reset, forgotten = tl.load(saved).to(tl.float32), tl.load(saved + H).to(tl.float32)
        d_state += tl.load(d_outputs + t * B * H)
        d_new = d_state * tl.load(saved + 4 * H)
        d_update = d_state * tl.load(saved + 3 * H)
        d_reset = d_new * tl.load(saved + 2 * H)
        tl.store(dg + own, d_reset)
        tl.store(dg + own + H, d_update)
        tl.store(dg + own + 2 * H, d_new * reset)
        tl.store(dx, d_reset)
        tl.store(dx + H, d_update)
        tl.store(dx + 2 * H, d_new)
        _meet(counter, (done + 1) * (H // S))
        dg += whole[None, :]
        d_state = d_state * (1 - forgotten) + tl.dot(tl.load(dg, cache_modifier=".cg"), w_reset)
        d_state += tl.dot(tl.load(dg + H, cache_modifier=".cg"), w_update)
        d_state += tl.dot(tl.load(dg + 2 * H, cache_modifier=".cg"), w_new)


def launch(kernel: Any, shape: torch.Size, *tensors: Tensor) -> None:
    directions, frames, clips, size = shape
    counters = tensors[0].new_zeros(directions * clips // ROWS * COUNTER_STRIDE.value, dtype=torch.int32)
    with torch.cuda.device_of(counters):  # Triton launches on the current GPU
        kernel[size // SLICE, clips // ROWS, directions](
            *tensors, counters, frames, clips, size, ROWS, SLICE, num_stages=1, launch_cooperative_grid=True
        )


class Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        (directions, frames, clips, _), size = inputs.shape, weight.shape[2]
        weight, states = weight.to(inputs.dtype), inputs.new_zeros(directions, frames + 1, clips, size)
        slopes = inputs.new_empty(directions, frames, clips, SAVED.value * size)
        launch(forward_kernel, states[:, 1:].shape, inputs, weight, bias, states, slopes)
        ctx.save_for_backward(weight, states, slopes)
        return states[:, 1:]

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor]:  # type: ignore[override]
        weight, states, slopes = ctx.saved_tensors
        d_inputs, d_gates = (states.new_empty(*dy.shape[:3], weight.shape[1]) for _ in range(2))
        launch(backward_kernel, dy.shape, dy.contiguous(), weight, slopes, d_inputs, d_gates)
        d_weight = d_gates.flatten(1, 2).mT @ states[:, :-1].flatten(1, 2)
        return d_inputs, d_weight.float(), d_gates.sum((1, 2), dtype=torch.float32)


def fits(shape: tuple[int, int, int], size: int, multiprocessors: int) -> bool:
    """Can the kernel run (directions, frames, clips), with a multiprocessor for each program?"""
    tiles = shape[0] * -(-shape[2] // ROWS)
    addressable = tiles * ROWS * (shape[1] + 1) * SAVED.value * size < 2**31
    return size in SIZES and tiles * size // SLICE <= multiprocessors and addressable


def run(grus: list[torch.nn.GRU], x: Tensor) -> Tensor:
    """Run each GRU on its own part of (directions, frames, clips, width), all in the same launches."""
    clips = x.shape[2]
    x = F.pad(x, (0, 0, 0, -clips % ROWS))
    for layers in zip(*(gru.all_weights for gru in grus), strict=True):
        w_input, w_state, b_input, b_state = map(torch.stack, zip(*layers, strict=True))
        projected = torch.baddbmm(b_input[:, None], x.flatten(1, 2), w_input.mT)
        x = Recurrence.apply(projected.unflatten(1, x.shape[1:3]), w_state, b_state)
    return x[:, :, :clips]


@cache
def check(device: torch.device, size: int) -> None:
    """Fail unless the kernel launches at this size and agrees with `nn.GRU`."""
    for name, (biases, frames, layers) in TRIALS.items():
        if not (error := relative_error(device, size, frames, 3, layers, biases)) < TOLERANCE:
            raise WrongNumbers(f"with {name} it is {error:.0%} off")


@torch.inference_mode(False)
@torch.enable_grad()
def relative_error(
    device: torch.device, size: int, frames: int, clips: int, layers: int = 2, biases: tuple = (0, 0, 0)
) -> float:
    """The worst among the output and all gradients, each gate's on its own, against `nn.GRU` in float32."""
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        grus = [torch.nn.GRU(20, size, layers).to(device) for _ in range(2)]
        x = torch.randn(2, frames, clips, 20).to(device).requires_grad_()
        weights = torch.randn(2, frames, clips, size).to(device)
    for gru in grus:
        gru.get_parameter("bias_hh_l0").detach().view(3, size).add_(x.new_tensor(biases)[:, None])
    sources = [x, *(parameter for gru in grus for parameter in gru.parameters())]

    def results(y: Tensor) -> list[Tensor]:
        d_x, *d_parameters = torch.autograd.grad((y * weights).sum(), sources)
        return [y, d_x, *(gate for gradient in d_parameters for gate in gradient.chunk(3))]

    with torch.autocast(device.type, torch.bfloat16, enabled=x.is_cuda, cache_enabled=False):
        ours = run(grus, x)
    with torch.autocast(device.type, enabled=False):
        theirs = torch.stack([gru(part)[0] for gru, part in zip(grus, x, strict=True)])
        pairs = zip(results(ours), results(theirs), strict=True)
        return torch.stack([(got - wanted).norm() / wanted.norm() for got, wanted in pairs]).max().item()
