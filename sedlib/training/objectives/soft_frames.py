"""Cross-entropy of frames and of clips, from true labels and, where they are unknown, a teacher's."""

import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.features import valid
from sedlib.models.layers import linear_softmax, whole_strides
from sedlib.models.network import Network
from sedlib.training.augment import Batch
from sedlib.training.clips import ABSENT, PRESENT
from sedlib.training.objectives import Objective, frame_mean

CLIP_WEIGHT = 0.5


class SoftFrames(Objective):
    def __init__(self, network: Network, view: str = "frames") -> None:
        super().__init__(network)
        self.view = view

    def forward(self, batch: Batch) -> Tensor:
        logits, stride = self.network(batch.features, batch.frames, batch.embeddings), self.network.stride
        frames = -(-batch.frames // stride)
        least, most = (whole_strides(one, stride).unflatten(1, (-1, stride)).mean(2) for one in bounds(batch))
        frame_loss = frame_mean(least * F.softplus(-logits) + (1 - most) * F.softplus(logits), frames)
        clip = linear_softmax(logits.sigmoid() * valid(frames, logits.shape[1])[..., None])
        return frame_loss + CLIP_WEIGHT * F.binary_cross_entropy_with_logits(clip.logit(1e-6), most.amax(1))


def bounds(batch: Batch) -> tuple[Tensor, Tensor]:
    """The least and the most that each frame's probability can be. Where it is unknown, they are 0 and 1."""
    present = (batch.labels == PRESENT).float()
    if batch.taught is None:
        return present, (batch.labels > ABSENT).float()
    target = torch.maximum(present, batch.taught)
    return target, target


build = SoftFrames
