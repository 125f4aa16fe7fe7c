"""Checks of the fast path, one for each process: `kernel`, `workflow`, or a case of training.py.

They also run on a CPU, where they check its own fast path and the kernel under Triton's interpreter.
"""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from plain import DEVICE, plain
from torch import Tensor, nn
from training import batch_of, pack_for

from sedlib.hardware import reduced_precision
from sedlib.training.member import Member

ON_GPU = DEVICE.type == "cuda"


def require(what: str, value: float, holds: bool) -> None:
    print(f"{what} {value:.3g}", end="; ", flush=True)
    if not holds:
        sys.exit(f"{what} is out of bounds")


def kernel() -> None:
    """The persistent GRU's output and gradients against `nn.GRU`'s."""
    if not ON_GPU:
        os.environ["TRITON_INTERPRET"] = "1"
    from sedlib.models.kernels import gpu_gru

    shapes = [(size, 750, clips) for size in gpu_gru.SIZES for clips in (16, 19)] if ON_GPU else [(32, 3, 19)]
    room = torch.cuda.get_device_properties().multi_processor_count if ON_GPU else 99
    fitting = [(size, *rest) for size, *rest in shapes if gpu_gru.fits((2, *rest), size, room)]
    error = max(gpu_gru.relative_error(DEVICE.type, *shape) for shape in fitting)
    require("relative error", error, error < 0.03)


def gradients(member: Member) -> None:
    """Against plain float32 PyTorch, without padding and dropout."""
    batch = batch_of(member, 0)
    batch = replace(batch, frames=torch.full_like(batch.frames, batch.features.shape[1]))

    def of(objective: nn.Module, loss: Tensor) -> Tensor:
        weights = [weight for weight in objective.parameters() if weight.requires_grad]
        return torch.cat([part.flatten() for part in torch.autograd.grad(loss, weights)])

    stock = plain(member.objective)
    with reduced_precision(DEVICE):
        loss = member.objective(batch)
    cosine = torch.cosine_similarity(of(member.objective, loss), of(stock, stock(batch)), 0).item()
    require("cosine of the gradients", cosine, cosine > 0.9)


def replays(graphed: Member, eager: Member) -> None:
    """Two members with one seed train alike, whether or not the update is replayed as a graph."""

    def weights(member: Member) -> Tensor:
        torch.get_device_module(DEVICE).synchronize()
        return torch.cat([weight.detach().flatten() for weight in member.objective.parameters()])

    eager.run, start = eager.update, weights(eager)
    torch.get_device_module(DEVICE).synchronize()
    for _ in range(12 if ON_GPU else 2):
        graphed.advance()
        eager.advance()
    cosine = torch.cosine_similarity(weights(graphed) - start, weights(eager) - start, 0).item()
    require("cosine of the replayed updates", cosine, cosine > 0.8)
    difference = abs(graphed.summed_loss() / eager.summed_loss() - 1)
    require("relative difference of their losses", difference, difference < 0.03)


def training(case: str, folder: Path) -> None:
    (folder / "twin").mkdir()
    first, second = pack_for(case, folder)[0], pack_for(case, folder / "twin")[0]
    replays(first, second)
    if case.endswith(("fbcrnn0/0", "/cnn", "/crnn")):  # the others have dropout
        gradients(second)


def workflow(folder: Path) -> None:
    """The demo's first stage learns."""
    (folder / "config.yaml").write_text("preset: demo\n")
    target = "results/stages/fbcrnn0/eval/metrics.json"
    subprocess.run([sys.executable, "-m", "sedlib", "run", target], cwd=folder, check=True)
    on_gpu = "Using GPU" in (folder / "results/logs/fbcrnn0/train_0.log").read_text()
    require("trained on a GPU", on_gpu, on_gpu == ON_GPU)
    f1 = json.loads((folder / target).read_text())["collar_f1"]
    require("collar F1", f1, f1 >= 0.6)


if __name__ == "__main__":
    torch.manual_seed(0)
    with TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case ["kernel"]:
                kernel()
            case ["workflow"]:
                workflow(Path(scratch))
            case [name] if ":" in name:
                training(name, Path(scratch))
            case _:
                sys.exit(__doc__)
    print()
