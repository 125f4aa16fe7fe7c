"""Which devices can run networks, and how networks are run on them."""

import warnings
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.util.errors import InputError
from sedlib.util.gpus import visible_gpus
from sedlib.util.progress import say
from sedlib.util.speed_ups import SpeedUp, drop, one_line, uses

BATCH_FRAMES = {"cpu": 2_000, "cuda": 32_000}  # in one batch of inference
BUILDS = "https://pytorch.org/get-started/locally/"


class WrongNumbers(Exception):
    """A result that is too far from plain PyTorch's."""


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.version.hip) or torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def reduced_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it, unless that is switched off."""
    enabled = uses(SpeedUp.BFLOAT16, device.type) and has_bfloat16(device)
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled, cache_enabled=False)


def choose_device(asked: str | torch.device | None) -> torch.device:
    """The device that was asked for. By default a GPU that works, or else the CPU."""
    if asked is None or asked == "":
        return default_device()
    try:
        device = torch.device(asked)
    except (RuntimeError, TypeError):
        device = None
    if device is None or device.type not in BATCH_FRAMES:
        raise InputError(f'device={asked!r}: sedlib runs on "cpu", and on "cuda" or "cuda:N" for a GPU')
    if device.type == "cuda" and (fault := gpu_fault(device)):
        raise InputError(f'device={asked!r}: {fault} Or pass device="cpu".')
    return device


@cache
def default_device() -> torch.device:
    if gpu_count() or visible_gpus():
        if not (fault := gpu_fault(torch.device("cuda"))):
            return torch.device("cuda")
        say(f"Using the CPU. {fault}")
    return torch.device("cpu")


def gpu_count() -> int:
    with warnings.catch_warnings(action="ignore"):  # of an old driver, which `gpu_fault` explains
        return torch.cuda.device_count() if torch.cuda.is_available() else 0


def first_gpu_fault() -> str | None:
    """Among all visible GPUs, of which there should be one."""
    faults = (gpu_fault(torch.device("cuda", index)) for index in range(max(1, gpu_count())))
    return next(filter(None, faults), None)


def gpu_fault(device: torch.device) -> str | None:
    """Why PyTorch cannot use this GPU, and the remedy. None if it computes right there."""
    build = f"PyTorch {torch.__version__}"
    if not torch.backends.cuda.is_built():
        return f"{build} is built without CUDA, so it cannot use a GPU. Install a CUDA build: {BUILDS}."
    with warnings.catch_warnings(action="ignore"):  # they only foretell the errors below
        try:
            torch.cuda.init()
        except Exception as failure:
            return (
                f"{build} cannot start CUDA ({one_line(failure).partition('. ')[0]}). Update the NVIDIA "
                f"driver, or install a build for an older CUDA than {torch.version.cuda}: {BUILDS}."
            )
        if (device.index or 0) >= torch.cuda.device_count():
            return f"{build} sees only {torch.cuda.device_count()} GPU(s), numbered from 0."
        try:
            try_out(device)
        except Exception as failure:
            card, cause = torch.cuda.get_device_properties(device), one_line(failure).partition(". ")[0]
            remedy = (
                "Wait until other programs have left it"
                if "out of memory" in cause or "busy" in cause
                else f"Install a build for compute capability {card.major}.{card.minor} ({BUILDS})"
            )
            return (
                f"{build} cannot compute on the {card.name} ({cause}). "
                f"{remedy}, or name another GPU in CUDA_VISIBLE_DEVICES."
            )
    return None


def try_out(device: torch.device) -> None:
    """Compute a little with each library that the networks need. bfloat16 is dropped if it alone fails."""
    audio = torch.randn(4096, generator=torch.Generator().manual_seed(0))

    def compute(audio: Tensor) -> Tensor:
        spectra = torch.fft.rfft(audio.view(4, 8, 8, 16)).abs()
        x = F.conv2d(spectra, audio[:576].view(8, 8, 3, 3)).flatten(1)
        return (x @ x.T).float().cpu()

    def compare() -> None:
        if not (error := (compute(audio.to(device)) - wanted).norm() / wanted.norm()) < 0.05:
            raise WrongNumbers(f"a trial is {error:.0%} off")

    wanted = compute(audio)
    compare()
    try:
        with reduced_precision(device):
            compare()
    except Exception as failure:
        drop(SpeedUp.BFLOAT16, failure)
