"""Finding GPUs without starting CUDA, and giving each job one of its own."""

import os
import platform
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from sedlib.errors import InputError
from sedlib.pipeline import layout
from sedlib.progress import say

if TYPE_CHECKING:
    import torch


def visible_gpus() -> list[str]:
    """As CUDA_VISIBLE_DEVICES names them."""
    if (listed := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = (name.strip() for name in listed.split(","))
        return list(takewhile(lambda name: name.isdigit() or name.startswith(("GPU-", "MIG-")), names))
    if not shutil.which("nvidia-smi"):
        return []
    query = subprocess.run(
        ["nvidia-smi", "--query-gpu=index", "--format=csv,noheader"], capture_output=True, text=True
    )
    return query.stdout.split() if query.returncode == 0 else []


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

    gpus = visible_gpus()
    if not gpus:
        yield torch.device("cpu")
        return
    with lease(gpus, layout.LOCKS / os.environ.get("SLURM_JOB_ID", "")) as gpu:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
        usable = torch.cuda.is_available()
        say(f"Using GPU {gpu}." if usable else f"This PyTorch cannot use GPU {gpu}; using the CPU.")
        try:
            yield torch.device("cuda" if usable else "cpu")
        except torch.OutOfMemoryError:
            raise InputError(
                f"GPU {gpu} ran out of memory. Set `compute: {{pack: 1}}` in config.yaml, "
                "or lower batch_size, and run again; finished work and checkpoints are kept."
            ) from None
