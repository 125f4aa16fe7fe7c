"""The FBCRNN's weak loss and strong label loss."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sedlib.models.network import Network
from sedlib.training.batch import Batch
from sedlib.training.objectives import Objective, frame_mean
from sedlib.training.targets import ABSENT, PRESENT, TAGGED, UNKNOWN


class ForwardBackward(Objective):
    score_type = "tags"

    def __init__(self, network: Network, strong_label_loss: bool = True) -> None:
        super().__init__(network)
        self.strong_label_loss = strong_label_loss

    def forward(self, batch: Batch) -> Tensor:
        forwards, backwards = self.network(batch.features, batch.frames)
        return frame_mean(losses(forwards, backwards, batch.labels, self.strong_label_loss), batch.frames)


def losses(forwards: Tensor, backwards: Tensor, labels: Tensor, strong_label_loss: bool) -> Tensor:
    """The strong label loss where a class's first onset and last offset are known, else the weak loss.

    If even the tag is not known, only the known silence at the clip's two ends counts.
    """
    state = labels.amax(1, keepdim=True)
    tags = state >= TAGGED
    begun, to_come = so_far_and_ahead(labels == PRESENT)
    perhaps_begun, perhaps_to_come = so_far_and_ahead(labels > ABSENT)
    of_forwards, of_backwards = cross_entropy(forwards, begun), cross_entropy(backwards, to_come)
    silent_ends = (of_forwards * ~perhaps_begun + of_backwards * ~perhaps_to_come) / 2
    weak = cross_entropy(torch.maximum(forwards, backwards), tags.expand_as(forwards))
    weak = torch.where(state == UNKNOWN, silent_ends, weak)
    if not strong_label_loss:
        return weak
    known = tags & ((begun == perhaps_begun) & (to_come == perhaps_to_come)).all(1, keepdim=True)
    return torch.where(known, (of_forwards + of_backwards) / 2, weak)


def so_far_and_ahead(active: Tensor) -> tuple[Tensor, Tensor]:
    """Has the class sounded up to each frame, and does it sound from each frame on?"""
    count = active.cumsum(1)
    return count > 0, (count < count[:, -1:]) | active


def cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, targets.to(logits.dtype), reduction="none")


build = ForwardBackward
