"""The FBCRNN's weak loss and strong label loss."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sedlib.models.network import Network
from sedlib.training.batch import Batch
from sedlib.training.clips import ABSENT, PRESENT
from sedlib.training.objectives import Objective, frame_mean


class ForwardBackward(Objective):
    score_type = "tags"

    def __init__(self, network: Network, strong_label_loss: bool = True) -> None:
        super().__init__(network)
        self.strong_label_loss = strong_label_loss

    def forward(self, batch: Batch) -> Tensor:
        forwards, backwards = self.network(batch.features, batch.frames)
        return frame_mean(losses(forwards, backwards, batch.labels, self.strong_label_loss), batch.frames)


def losses(forwards: Tensor, backwards: Tensor, labels: Tensor, strong_label_loss: bool) -> Tensor:
    """The strong label loss where a class's first onset and last offset are known, else the weak loss."""
    tags = labels.amax(1, keepdim=True) > ABSENT
    weak = cross_entropy(torch.maximum(forwards, backwards), tags.expand_as(forwards))
    if not strong_label_loss:
        return weak
    begun, to_come = unpadded(labels == PRESENT)
    perhaps_begun, perhaps_to_come = unpadded(labels > ABSENT)
    known = tags & ((begun == perhaps_begun) & (to_come == perhaps_to_come)).all(1, keepdim=True)
    return torch.where(known, (cross_entropy(forwards, begun) + cross_entropy(backwards, to_come)) / 2, weak)


def unpadded(active: Tensor) -> tuple[Tensor, Tensor]:
    """Has the class sounded up to each frame, and does it sound from each frame on?"""
    count = active.cumsum(1)
    return count > 0, (count < count[:, -1:]) | active


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, targets.to(logits.dtype), reduction="none")


build = ForwardBackward
