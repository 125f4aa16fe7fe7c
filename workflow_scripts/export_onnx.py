"""Export a detector to ONNX."""

import logging
import warnings
from contextlib import nullcontext
from pathlib import Path

from sedlib.inference.detector import Detector
from sedlib.inference.export.onnx_file import save_onnx
from sedlib.jobs.job import run
from sedlib.jobs.own_code import shared_code
from sedlib.util.own_code import Definition


def main(detector: Path, onnx: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision
    warnings.simplefilter("ignore", FutureWarning)  # about PyTorch's own code
    loaded = Detector.load(detector, "cpu", code=shared_code())
    own_class = loaded.ensemble.own_class
    with Definition(own_class).mistakes() if own_class else nullcontext():  # not all code can be exported
        save_onnx(onnx, loaded)


run(main)
