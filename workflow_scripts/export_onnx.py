"""Export a detector to ONNX."""

import logging
import warnings
from pathlib import Path

from sedlib.inference.detector import Detector
from sedlib.inference.export.onnx_file import save_onnx
from sedlib.jobs.job import run
from sedlib.jobs.own_code import shared_code


def main(detector: Path, onnx: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision
    warnings.simplefilter("ignore", FutureWarning)  # about PyTorch's own code
    save_onnx(onnx, Detector.load(detector, "cpu", code=shared_code()))


run(main)
