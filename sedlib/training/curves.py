"""Training curves for TensorBoard."""

from collections.abc import Iterable
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from sedlib.models.weights import ValidationRecord


class Curves:
    """Starts afresh from `history`, so that a folder never mixes two trainings. Other files stay."""

    def __init__(self, folder: Path, history: Iterable[ValidationRecord]) -> None:
        for events in folder.glob("events.out.tfevents.*"):
            events.unlink()
        self.writer = SummaryWriter(str(folder))
        for record in history:
            self.add(record)

    def add(self, record: ValidationRecord) -> None:
        self.writer.add_scalar("loss", record.loss, record.step)
        self.writer.add_scalar("validation F1", record.validation, record.step)
        self.writer.add_scalar("learning rate", record.rate, record.step)
        self.writer.flush()
