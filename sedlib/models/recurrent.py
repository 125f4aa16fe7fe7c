"""Ways to run `nn.GRU` modules over padded clips. Tensors are (clips, frames, width)."""

from collections.abc import Collection, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.models.kernels import cpu_gru, onnx_gru
from sedlib.util.speed_ups import SpeedUp, drop, uses

CACHED_VALUES = 200_000  # gate values in flight on a CPU, so that they stay in its cache


def reverse(x: Tensor, frames: Tensor) -> Tensor:
    """Reverse each clip within its true length; the padding stays at the end."""
    time = torch.arange(x.shape[1], device=x.device)
    source = torch.where(time < frames[:, None], frames[:, None] - 1 - time, time)
    source = source + x.shape[1] * torch.arange(x.shape[0], device=x.device)[:, None]
    return x.flatten(0, 1).index_select(0, source.flatten()).view(x.shape)


def run(gru: nn.GRU, x: Tensor) -> Tensor:
    x = x.transpose(0, 1)
    if torch.compiler.is_exporting():
        return onnx_gru.run(gru, x).transpose(0, 1)
    if uses(SpeedUp.CPU_KERNELS, x.device.type) and x.dtype != torch.float64:
        for w_input, w_state, b_input, b_state in gru.all_weights:  # type: ignore[misc]
            x = cpu_gru.Recurrence.apply(F.linear(x.contiguous(), w_input, b_input).float(), w_state, b_state)
        return x.transpose(0, 1)
    with torch.autocast(x.device.type, enabled=False):  # cuDNN would use float16, where gradients underflow
        return gru(x.to(next(gru.parameters()).dtype).contiguous())[0].transpose(0, 1)


def run_together(grus: list[nn.GRU], inputs: list[Tensor]) -> list[Tensor]:
    """Each GRU on its input: in the persistent kernel where the GPU and the sizes allow."""
    (clips, frames, _), device, size = inputs[0].shape, inputs[0].device, grus[0].hidden_size
    if uses(SpeedUp.PERSISTENT_GRU, device.type) and torch.is_autocast_enabled(device.type):
        try:
            from sedlib.models.kernels import gpu_gru  # Triton may be missing

            multiprocessors = torch.cuda.get_device_properties(device).multi_processor_count
            if gpu_gru.fits((len(grus), frames, clips), size, multiprocessors):
                gpu_gru.check(device, size)
                return list(
                    gpu_gru.run(grus, torch.stack([x.transpose(0, 1) for x in inputs])).transpose(1, 2)
                )
        except torch.OutOfMemoryError:
            raise
        except Exception as failure:
            drop(SpeedUp.PERSISTENT_GRU, failure)
    return list(map(run, grus, inputs))


class TwoWayGru(nn.Module):
    """Two independent GRUs: one reads each clip forwards, the other backwards."""

    def __init__(self, width: int, size: int, layers: int) -> None:
        super().__init__()
        self.forwards, self.backwards = nn.GRU(width, size, layers), nn.GRU(width, size, layers)

    def forward(self, x: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        ahead, behind = run_together([self.forwards, self.backwards], [x, reverse(x, frames)])
        return ahead, reverse(behind, frames)


class BiGru(nn.Module):
    """A bidirectional GRU, in which each layer reads both directions of the one before."""

    def __init__(self, width: int, size: int, layers: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            TwoWayGru(2 * size if layer else width, size, 1) for layer in range(layers)
        )
        self.width = 2 * size

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        for layer in self.layers:
            x = torch.cat(layer(x, frames), 2)
        return x


def windowed(gru: nn.GRU, x: Tensor, contexts: Collection[int]) -> dict[int, Tensor]:
    """For each odd context length, the last state over the zero-padded window centred on every frame.

    One pass of the longest context from each start frame yields every shorter one as a prefix.
    """
    clips = max(1, CACHED_VALUES // (3 * gru.hidden_size * x.shape[1])) if x.is_cpu else len(x)
    parts = [dict(prefixes(gru, part, contexts)) for part in x.split(clips)]
    return {context: torch.cat([part[context] for part in parts]) for context in contexts}


def prefixes(gru: nn.GRU, x: Tensor, contexts: Collection[int]) -> Iterator[tuple[int, Tensor]]:
    (clips, frames, _), margin = x.shape, max(contexts) // 2
    starts = frames + margin - min(contexts) // 2
    x = F.pad(x, (0, 0, margin, 2 * margin)).transpose(0, 1).contiguous()
    weight, _, bias, *_ = gru.parameters()
    projected = F.linear(x, weight, bias)
    states = [weight.new_zeros(starts * clips, gru.hidden_size) for _ in range(gru.num_layers)]
    for length in range(1, max(contexts) + 1):
        inputs = projected[length - 1 : length - 1 + starts].flatten(0, 1)
        for layer, (w_input, w_state, b_input, b_state) in enumerate(gru.all_weights):  # type: ignore[misc]
            inputs = F.linear(states[layer - 1], w_input, b_input) if layer else inputs
            states[layer] = cell(inputs, states[layer], w_state, b_state)
        if length in contexts:
            first = margin - length // 2
            yield length, states[-1].unflatten(0, (starts, clips))[first : first + frames].transpose(0, 1)


def cell(inputs: Tensor, state: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """One step from inputs that are already projected. Not for training."""
    if uses(SpeedUp.CPU_KERNELS, state.device.type) and state.dtype == torch.float32:
        new, gates = torch.empty_like(state), F.linear(state, weight).float()
        cpu_gru.step(*cpu_gru.arrays(inputs.float(), gates, bias, state, new, torch.empty_like(state)))
        return new
    (x_reset, x_update, x_new), (h_reset, h_update, h_new) = (
        inputs.chunk(3, 1),
        (F.linear(state, weight) + bias).chunk(3, 1),  # in float32, or gates near 1 would round to it
    )
    candidate = torch.addcmul(x_new, (x_reset + h_reset).sigmoid(), h_new).tanh()
    return torch.addcmul(candidate, (x_update + h_update).sigmoid(), state - candidate)
