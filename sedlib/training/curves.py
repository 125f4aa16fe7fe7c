"""Training curves for TensorBoard."""

import shutil
from collections.abc import Iterable
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from sedlib.models.weights import ValidationRecord


class Curves:
    """Starts afresh from `history`, so that a folder never mixes two trainings."""

    def __init__(self, folder: Path, history: Iterable[ValidationRecord]) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        self.writer = SummaryWriter(str(folder))
        for checkpoint in history:
            self.add(checkpoint)

    def add(self, checkpoint: ValidationRecord) -> None:
        self.writer.add_scalar("loss", checkpoint.loss, checkpoint.step)
        self.writer.add_scalar("validation F1", checkpoint.validation, checkpoint.step)
        self.writer.add_scalar("learning rate", checkpoint.rate, checkpoint.step)
        self.writer.flush()
