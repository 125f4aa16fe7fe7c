"""The baselines' networks: sedlib's own, with PyTorch's stock layers in place of the fast ones."""

import copy
import time
from collections.abc import Callable

import torch
from torch import Tensor, nn

from sedlib.models.layers import Conv, Dropout, NormReluPool
from sedlib.models.recurrent import TwoWayGru

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class PlainNorm(nn.Module):
    """It has no masks, so it equals ours only without padding."""

    def __init__(self, ours: NormReluPool) -> None:
        super().__init__()
        norm = nn.BatchNorm2d(len(ours.weight), momentum=ours.momentum, device=ours.weight.device)
        norm.load_state_dict(ours.state_dict(), strict=False)
        norm.requires_grad_(ours.weight.requires_grad)
        pool = nn.MaxPool2d((1, ours.pool)) if ours.pool > 1 else nn.Identity()
        self.layers = nn.Sequential(norm, nn.ReLU() if ours.relu else nn.Identity(), pool)
        self.train(ours.training)

    def forward(self, x: Tensor, frames: Tensor) -> Tensor:
        return self.layers(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class PlainConv(nn.Module):
    def __init__(self, ours: Conv) -> None:
        super().__init__()
        self.ours = ours

    def forward(self, x: Tensor) -> Tensor:
        return nn.Conv2d.forward(self.ours, x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)


class PlainGru(nn.Module):
    def __init__(self, ours: TwoWayGru) -> None:
        super().__init__()
        self.forwards, self.backwards = ours.forwards, ours.backwards
        self.forwards.flatten_parameters()
        self.backwards.flatten_parameters()

    def forward(self, x: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        x = x.transpose(0, 1)
        return self.forwards(x)[0].transpose(0, 1), self.backwards(x.flip(0))[0].flip(0).transpose(0, 1)


STOCK = {
    Conv: PlainConv,
    Dropout: lambda ours: nn.Dropout(ours.p).train(ours.training),
    NormReluPool: PlainNorm,
    TwoWayGru: PlainGru,
}


def plain(module: nn.Module) -> nn.Module:
    """A copy with the same weights."""
    module = copy.deepcopy(module)
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if stock := STOCK.get(type(child)):
                setattr(parent, name, stock(child))
    return module


def seconds(work: Callable[[], object]) -> float:
    """Wall time on a GPU. On a CPU, the time of one core, which other programs disturb less."""
    torch.set_num_threads(1)
    clock = time.perf_counter if DEVICE.type == "cuda" else time.process_time
    wait = torch.get_device_module(DEVICE).synchronize
    wait()
    start = clock()
    work()
    wait()
    return clock() - start
