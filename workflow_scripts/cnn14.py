"""Store CNN14's pretrained weights, from the official checkpoint or from the user's."""

from pathlib import Path

import safetensors.torch

from sedlib.jobs.job import run
from sedlib.models.pretrained.cnn14 import download, read_checkpoint
from sedlib.util.files import atomic


def main(checkpoint: Path | None, url: str, weights: Path) -> None:
    tensors = read_checkpoint(checkpoint or download(url))
    with atomic(weights) as partial:
        partial.write_bytes(safetensors.torch.save(tensors))


run(main)
