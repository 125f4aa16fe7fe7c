"""Giving each job a GPU of its own that works, and a second try if it fails there."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from filelock import FileLock, Timeout

from sedlib.recipes import layout
from sedlib.util.errors import InputError
from sedlib.util.gpus import has_nvidia_driver, visible_gpus
from sedlib.util.progress import say
from sedlib.util.speed_ups import SpeedUp, in_use, one_line, switch_off

if TYPE_CHECKING:
    import torch

ON_THE_CPU = (
    "To train on the CPU instead, set `compute: {gpus: 0}` in config.yaml, with the preset laptop or demo."
)
NEED_MEMORY = {SpeedUp.CUDA_GRAPHS, SpeedUp.CUDNN_SEARCH, SpeedUp.RESIDENT_DATA, SpeedUp.STREAMS}
PROBE = "from sedlib.util.hardware import first_gpu_fault; print(first_gpu_fault() or '')"


def require_working(gpus: list[str]) -> None:
    """Try them in another process, so that this one holds none of their memory."""
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ",".join(gpus)}
    probe = subprocess.run(
        [sys.executable, "-P", "-c", PROBE], env=environment, capture_output=True, text=True
    )
    if probe.returncode:
        cause = (probe.stderr.strip() or f"status {probe.returncode}").splitlines()[-1]
        raise InputError(f"PyTorch crashed on trying the GPU ({cause}). Install it anew. {ON_THE_CPU}")
    if fault := probe.stdout.strip():
        raise InputError(f"{fault} {ON_THE_CPU}")


@contextmanager
def lease(gpus: list[str], locks: Path) -> Iterator[str]:
    """Wait for a GPU that no other job of this project holds. The system frees it if the job is killed."""
    locks.mkdir(parents=True, exist_ok=True)
    while True:
        for gpu in gpus:
            try:
                held = FileLock(locks / f"{platform.node()}-{gpu.replace('/', '_')}.lock").acquire(
                    blocking=False
                )
            except Timeout:
                continue
            with held:
                yield gpu
            return
        time.sleep(0.5)


@contextmanager
def job_device() -> Iterator["torch.device"]:
    """The device of a workflow job. Call it before anything starts CUDA."""
    import torch

    from sedlib.util.hardware import gpu_count, gpu_fault

    gpus = visible_gpus()
    if not gpus:
        yield torch.device("cpu")
        return
    with lease(gpus, layout.LOCKS / os.environ.get("SLURM_JOB_ID", "")) as gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
        if not (gpu_count() or has_nvidia_driver()):
            say(f"This machine has no NVIDIA driver for GPU {gpu}; using the CPU.")
            yield torch.device("cpu")
            return
        if fault := gpu_fault(torch.device("cuda")):
            raise InputError(f"GPU {gpu}: {fault} {ON_THE_CPU}")
        say(f"Using GPU {gpu}.")
        suspects = in_use("cuda")
        try:
            yield torch.device("cuda")
        except torch.OutOfMemoryError as failure:
            if suspects & NEED_MEMORY:
                start_again(failure, NEED_MEMORY, gpus)
            raise InputError(
                f"GPU {gpu} ran out of memory. Set `compute: {{pack: 1}}` in config.yaml, "
                "or lower batch_size, and run again; finished work and checkpoints are kept."
            ) from None
        except Exception as failure:
            is_the_inputs = isinstance(failure, InputError | OSError) and not isinstance(
                failure, ArithmeticError
            )
            if suspects and not is_the_inputs:
                start_again(failure, suspects, gpus)
            raise


def start_again(failure: Exception, without: set[SpeedUp], gpus: list[str]) -> NoReturn:
    """Only a new process can use CUDA after a kernel has crashed. A training resumes from its checkpoint."""
    say(f"Starting the job again without the speed-ups {', '.join(sorted(without))}: {one_line(failure)}")
    switch_off(without)
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
