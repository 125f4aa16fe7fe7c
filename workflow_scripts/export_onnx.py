"""Export a detector to ONNX, with a decoding by median filters alone, which is simple to apply anywhere."""

import logging
import warnings
from pathlib import Path

from sedlib.config.data import Kind
from sedlib.config.tuning import PseudoLabelGrid
from sedlib.data.labels import read_labels
from sedlib.data.scores import load_scores
from sedlib.decoding.tuning import tune
from sedlib.inference.chunks import CRITERION
from sedlib.inference.detector import Detector
from sedlib.inference.export.onnx_file import save_onnx
from sedlib.jobs.job import run


def main(detector: Path, raw: Path, labels: Path, grid: PseudoLabelGrid, kind: Kind, onnx: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it misses torchvision
    warnings.simplefilter("ignore", FutureWarning)  # about PyTorch's own code
    grid = grid.model_copy(update={"csebb": False})
    medians = tune(load_scores(raw), read_labels(labels), grid, [CRITERION], weak=kind == "weak")
    save_onnx(onnx, Detector.load(detector, "cpu"), medians)


run(main)
