"""Store CNN14's pretrained weights, from the official checkpoint or from the user's."""

from pathlib import Path

import safetensors.torch

from sedlib.files import atomic
from sedlib.pipeline.job import run
from sedlib.pretrained.cnn14 import download, read_checkpoint


def main(checkpoint: Path | None, url: str, weights: Path) -> None:
    tensors = read_checkpoint(checkpoint or download(url))
    with atomic(weights) as partial:
        partial.write_bytes(safetensors.torch.save(tensors))


run(main)
