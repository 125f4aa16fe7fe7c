"""Checks of the fast path, one for each process: a name of CHECKS, or a case of training.py.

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

from sedlib.jobs.devices import job_device
from sedlib.training.member import Member
from sedlib.util.hardware import reduced_precision
from sedlib.util.speed_ups import SpeedUp, dropped, in_use, without

ON_GPU = DEVICE.type == "cuda"


def require(what: str, value: float, holds: bool) -> None:
    print(f"{what} {value:.3g}", end="; ", flush=True)
    if not holds:
        sys.exit(f"{what} is out of bounds")


def kernel(folder: Path) -> None:
    """The persistent GRU's output and gradients against `nn.GRU`'s."""
    if not ON_GPU:
        os.environ["TRITON_INTERPRET"] = "1"
    from sedlib.models.kernels import gpu_gru

    shapes = [(size, 750, clips) for size in gpu_gru.SIZES for clips in (16, 19)] if ON_GPU else [(32, 3, 19)]
    room = torch.cuda.get_device_properties().multi_processor_count if ON_GPU else 99
    fitting = [(size, *rest) for size, *rest in shapes if gpu_gru.fits((2, *rest), size, room)]
    error = max(gpu_gru.relative_error(DEVICE, *shape) for shape in fitting)
    require("relative error", error, error < 0.03)
    for size in {size for size, *_ in fitting}:
        gpu_gru.check(DEVICE, size)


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


def replays(graphed: Member, others: list[Member], eager: Member) -> None:
    """Two members with one seed train alike: one by graphs, beside others, and one alone and directly."""

    def weights(member: Member) -> Tensor:
        torch.get_device_module(DEVICE).synchronize()
        return torch.cat([weight.detach().flatten() for weight in member.objective.parameters()])

    start = weights(eager)
    torch.get_device_module(DEVICE).synchronize()
    for _ in range(12 if ON_GPU else 2):
        graphed.advance()
        for other in others:
            other.advance()
    with without([SpeedUp.CUDA_GRAPHS]):
        torch.get_device_module(DEVICE).synchronize()
        for _ in range(graphed.step):
            eager.advance()
    cosine = torch.cosine_similarity(weights(graphed) - start, weights(eager) - start, 0).item()
    require("cosine of the replayed updates", cosine, cosine > 0.8)
    difference = abs(graphed.summed_loss() / eager.summed_loss() - 1)
    require("relative difference of their losses", difference, difference < 0.03)


def training(case: str, folder: Path) -> None:
    (folder / "twin").mkdir()
    (first, *others), second = pack_for(case, folder), pack_for(case, folder / "twin")[0]
    replays(first, others, second)
    if case.endswith(("fbcrnn0/0", "/cnn", "/crnn")):  # the others have dropout
        gradients(second)
    require("speed-ups dropped", len(dropped), not dropped)


def goes_on(folder: Path, lost: set[SpeedUp]) -> None:
    """A small pack trains, and has to drop these speed-ups if it has them."""
    lost, pack = lost & in_use(DEVICE.type), pack_for("demo:best0/0", folder)
    for _ in range(3):
        for member in pack:
            member.advance()
    torch.get_device_module(DEVICE).synchronize()
    require("loss", pack[0].summed_loss() / 3, pack[0].summed_loss() > 0)
    require("speed-ups dropped", len(dropped), dropped == lost)


def no_compiler(folder: Path) -> None:
    os.environ.update(CC="false", TRITON_CACHE_DIR=str(folder), TORCHINDUCTOR_CACHE_DIR=str(folder))
    goes_on(folder, {SpeedUp.PERSISTENT_GRU, SpeedUp.COMPILED_NORMS})


def failed_capture(folder: Path) -> None:
    """Reading a value spoils a capture."""
    update = Member.update
    Member.update = lambda member, *batch: (update(member, *batch), member.loss.item())
    goes_on(folder, {SpeedUp.CUDA_GRAPHS})


def crash(folder: Path) -> None:
    """A failed assertion in a kernel ends CUDA for this process, so the job has to start again."""
    with job_device():
        if SpeedUp.CUDA_GRAPHS in in_use(DEVICE.type):
            folder.rmdir()
            torch.zeros(1, device=DEVICE)[torch.tensor([9], device=DEVICE)].item()
        goes_on(folder, set())


def run_workflow(folder: Path, config: dict, target: str) -> dict:
    """Make a file of metrics, on the fast path throughout."""
    (folder / "config.yaml").write_text(json.dumps(config))
    subprocess.run([sys.executable, "-m", "sedlib", "run", target], cwd=folder, check=True)
    logs = "".join(log.read_text() for log in (folder / "results/logs").rglob("*.log"))
    require("ran on a GPU", "Using GPU" in logs, ("Using GPU" in logs) == ON_GPU)
    require("fallbacks", logs.count("without the speed-up"), "without the speed-up" not in logs)
    return json.loads((folder / target).read_text())


def workflow(folder: Path) -> None:
    """The demo's first stage learns."""
    f1 = run_workflow(folder, {"preset": "demo"}, "results/stages/fbcrnn0/eval/metrics.json")["collar_f1"]
    require("collar F1", f1, f1 >= 0.6)


def real_audio(folder: Path) -> None:
    """A short results/best learns the sounds of ESC10-SED."""
    best = {"members": 1, "rounds": 0, "steps": 400, "validations": 1, "network": {"gru": 64}}
    config = {
        "preset": "laptop",
        "data": {"root": str(Path(os.environ["SEDLIB_ESC10"]).resolve())},
        "best": best,
    }
    psds = run_workflow(folder, config, "results/best/validation/metrics.json")["psds1"]
    require("PSDS1", psds, psds >= 0.3)


CHECKS = {
    check.__name__: check for check in (kernel, no_compiler, failed_capture, crash, workflow, real_audio)
}

if __name__ == "__main__":
    torch.manual_seed(0)
    with TemporaryDirectory() as scratch:
        match sys.argv[1:]:
            case [name] if name in CHECKS:
                CHECKS[name](Path(scratch))
            case [name] if ":" in name:
                training(name, Path(scratch))
            case _:
                sys.exit(f"{__doc__}\nCHECKS: {', '.join(CHECKS)}")
    print()
