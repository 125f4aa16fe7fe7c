"""Cross-entropy that stresses the edges of events, against true labels or else a teacher's."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.models.front_end import valid
from sedlib.models.layers import linear_softmax, whole_strides
from sedlib.models.network import Network
from sedlib.training.batch import Batch
from sedlib.training.objectives import Objective, frame_mean
from sedlib.training.objectives.own_loss import OwnLoss
from sedlib.training.targets import ABSENT, PRESENT, TAGGED, UNKNOWN

CLIP_WEIGHT = 0.5


class SoftFrames(Objective):
    """Without a teacher, weak labels count through a loss on each clip's pooled scores."""

    def __init__(
        self,
        network: Network,
        edge_weight: float = 0,
        score_type: str = "frames",
        own_loss: OwnLoss | None = None,
    ) -> None:
        super().__init__(network)
        self.edge_weight, self.score_type, self.own_loss = edge_weight, score_type, own_loss

    def forward(self, batch: Batch) -> Tensor:
        logits, stride = self.network(batch.features, batch.frames, batch.embeddings), self.network.stride
        frames = -(-batch.frames // stride)
        least, most = (coarsened(one, stride) for one in bounds(batch))
        stress = 1 + self.edge_weight * edges(least, frames)
        if self.own_loss:
            known = 1 - (most - least)
            targets = (least / known.clamp(min=1e-6)).clamp(max=1)
            loss = self.own_loss(logits, targets, known * stress, frames)
        else:
            losses = least * F.softplus(-logits) + (1 - most) * F.softplus(logits)
            loss = frame_mean(losses * stress, frames)
        if batch.soft_labels is not None:
            return loss
        pooled = valid(frames, logits.shape[1])[..., None] & (coarsened(batch.labels == UNKNOWN, stride) < 1)
        clip = linear_softmax(logits.sigmoid() * pooled)
        tags = coarsened(batch.labels >= TAGGED, stride).amax(1)
        return loss + CLIP_WEIGHT * F.binary_cross_entropy_with_logits(clip.logit(1e-6), tags)


def coarsened(targets: Tensor, stride: int) -> Tensor:
    """The means over the network's frames."""
    return whole_strides(targets.float(), stride).unflatten(1, (-1, stride)).mean(2)


def edges(targets: Tensor, frames: Tensor) -> Tensor:
    """How much the targets change within two frames of each frame. A clip's end is no edge."""
    changes = targets.diff(dim=1).abs() * valid(frames - 1, targets.shape[1] - 1)[..., None]
    return F.pad(changes, (0, 0, 2, 2)).unfold(1, 4, 1).sum(3)


def bounds(batch: Batch) -> tuple[Tensor, Tensor]:
    """The least and the most that each frame's probability can be. Where it is unknown, they are 0 and 1."""
    present = (batch.labels == PRESENT).float()
    if batch.soft_labels is None:
        return present, (batch.labels > ABSENT).float()
    target = torch.maximum(present, batch.soft_labels)
    return target, target


build = SoftFrames
