"""Convolutional layers that ignore padding. Tensors are (clips, frames, bands, channels) throughout."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.models.front_end import valid
from sedlib.models.kernels import cpu_conv, cpu_norm
from sedlib.util.speed_ups import SpeedUp, uses


class NormReluPool(nn.Module):
    """Batch norm over the valid frames, ReLU, and max pooling over bands. Padding comes out as zero."""

    running_mean: Tensor
    running_var: Tensor

    def __init__(self, channels: int, pool: int = 1, momentum: float = 0.05, relu: bool = True) -> None:
        super().__init__()
        self.pool, self.momentum, self.relu = pool, momentum, relu
        self.weight, self.bias = nn.Parameter(torch.ones(channels)), nn.Parameter(torch.zeros(channels))
        self.running_mean, self.running_var = (
            nn.Buffer(torch.zeros(channels)),
            nn.Buffer(torch.ones(channels)),
        )

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        # Inference is never compiled: each of its batch sizes and lengths would be compiled anew.
        if torch.is_grad_enabled() and uses(SpeedUp.COMPILED_NORMS, x.device.type):
            return compiled_norm()(self, x.contiguous(), frames)
        fused = cpu_kernels(x) and x.dtype != torch.float64 and (self.training or not x.requires_grad)
        return self.normalise(x.contiguous(), frames, fused)

    def normalise(self, x: Tensor, frames: Tensor, fused: bool = False) -> Tensor:
        mean, variance = self.running_mean, self.running_var
        if self.training:
            mean, variance = (cpu_norm.moments if fused else moments)(x, frames)
            self.running_mean.lerp_(mean.detach(), self.momentum)
            self.running_var.lerp_(variance.detach(), self.momentum)
        inverse_std = (variance + 1e-5).rsqrt()
        if fused:
            return cpu_norm.NormReluPool.apply(
                x, frames, self.weight, self.bias, mean, inverse_std, self.pool, self.relu
            )
        if self.training:
            y = (x - mean) * (inverse_std * self.weight) + self.bias
        else:  # one pass in the input's precision, as inference is not compiled
            y = F.batch_norm(x.permute(0, 3, 1, 2), mean, variance, self.weight, self.bias).permute(
                0, 2, 3, 1
            )
        if self.pool > 1:
            y = y[:, :, : y.shape[2] // self.pool * self.pool].unflatten(2, (-1, self.pool)).amax(3)
        return ((y.relu() if self.relu else y) * valid(frames, x.shape[1])[..., None, None]).to(x.dtype)


@cache
def compiled_norm() -> Callable[[NormReluPool, Tensor, Tensor], Tensor]:
    """A few kernels in place of many. All norms share it, so it needs a version for each of their sizes."""
    torch.compiler.config.recompile_limit = torch.compiler.config.accumulated_recompile_limit = 1024
    return torch.compile(NormReluPool.normalise)


def cpu_kernels(x: Tensor) -> bool:
    return uses(SpeedUp.CPU_KERNELS, x.device.type) and not torch.compiler.is_exporting()


def moments(x: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
    share = (valid(frames, x.shape[1]) / (frames.sum() * x.shape[2]).double())[..., None, None]
    share = share.to(torch.promote_types(x.dtype, torch.float32))
    mean = (x * share).sum((0, 1, 2))
    return mean, ((x - mean).square() * share).sum((0, 1, 2))


class Dropout(nn.Dropout):
    """On a CPU, PyTorch takes longer to draw a mask than to convolve. This draws 16 raw bits a value."""

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p and cpu_kernels(x)):
            return super().forward(x)
        bits = np.random.SFC64(int(torch.randint(2**62, ()))).random_raw(x.numel() // 4 + 1).view(np.uint16)
        kept = torch.from_numpy((bits[: x.numel()] >= int(self.p * 2**16)).view(np.uint8))
        return x * kept.to(x.dtype).mul_(1 / (1 - self.p)).view(x.shape)


class Conv(nn.Conv2d):
    """With "same" padding. `kernel` is in frames and bands."""

    def __init__(self, before: int, after: int, kernel: tuple[int, int] = (3, 3), bias: bool = True) -> None:
        super().__init__(before, after, kernel, padding=(kernel[0] // 2, kernel[1] // 2), bias=bias)

    def forward(self, x: Tensor) -> Tensor:
        if not cpu_kernels(x):
            return super().forward(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
        if x.shape[2] == self.kernel_size[1] == 1:  # oneDNN is fastest along the last axis
            return cpu_conv.convolve(x.flatten(1, 2)[:, None], self.weight.mT, self.bias)[:, 0, :, None]
        return cpu_conv.convolve(x, self.weight, self.bias)


def whole_strides(x: Tensor, stride: int) -> Tensor:
    """Pad the frames of (clips, frames, width) with zeros to a multiple of `stride`."""
    return F.pad(x, (0, 0, 0, -x.shape[1] % stride))


def halve(x: Tensor, frames: Tensor, time: bool) -> tuple[Tensor, Tensor]:
    """Average pairs of bands, if there are any, and with `time` also pairs of frames."""
    pooled = F.avg_pool2d(x.permute(0, 3, 1, 2), (1 + time, min(2, x.shape[2])))
    return pooled.permute(0, 2, 3, 1), (frames + 1) // 2 if time else frames


def linear_softmax(scores: Tensor) -> Tensor:
    """The mean over the frames of (clips, frames, classes), each weighted by its own score."""
    return scores.square().sum(1) / scores.sum(1).clamp(min=1e-12)


class Convolutions(nn.Module):
    """A stack of convolution, batch norm, ReLU and pooling."""

    def __init__(self, widths: Sequence[int], kernel: tuple[int, int], pools: Sequence[int]) -> None:
        super().__init__()
        self.convs, self.norms = nn.ModuleList(), nn.ModuleList()
        for before, after, pool in zip(widths[:-1], widths[1:], pools, strict=True):
            conv = Conv(before, after, kernel)
            nn.init.kaiming_uniform_(conv.weight, nonlinearity="relu")
            self.convs.append(conv)
            self.norms.append(NormReluPool(after, pool))

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = norm(conv(x), frames)
        return x


class Cnn2d(Convolutions):
    """(clips, frames, bands, planes) to (clips, frames, width)."""

    def __init__(self, planes: int, bands: int, widths: Sequence[int], pools: Sequence[int]) -> None:
        fitting = []
        for pool in pools:  # with few bands, the late layers have nothing left to pool
            fitting.append(min(pool, bands))
            bands //= fitting[-1]
        super().__init__([planes, *widths], (3, 3), fitting)
        self.width = bands * widths[-1]

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        return super().forward(x, frames).flatten(2)


class Cnn1d(Convolutions):
    """(clips, frames, width) to the same, at the last of `widths`."""

    def __init__(self, width: int, widths: Sequence[int]) -> None:
        super().__init__([width, *widths], (3, 1), [1] * len(widths))
        self.width = widths[-1]

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        return super().forward(x[:, :, None], frames)[:, :, 0]


class OutputLayer(nn.Linear):
    """A last layer. It keeps full precision, as bfloat16 logits would tie many scores."""

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return super().forward(x.to(self.weight.dtype))


class Classifier(nn.Module):
    """(clips, frames, width) to each frame's logits."""

    def __init__(self, width: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.hidden, self.norm, self.output = (
            nn.Linear(width, hidden),
            NormReluPool(hidden),
            OutputLayer(hidden, classes),
        )

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        return self.output(self.norm(self.hidden(x)[:, :, None], frames)[:, :, 0])
