"""Mean teacher: a student learns from labels and from an average of its own past weights."""

import copy

import torch
from torch import Tensor, nn

from sedlib.models.front_end import valid
from sedlib.models.layers import whole_strides
from sedlib.models.network import Network
from sedlib.training.batch import Batch
from sedlib.training.clips import STRONG, UNLABELLED, WEAK
from sedlib.training.objectives import Objective
from sedlib.training.targets import ABSENT, PRESENT, TAGGED


class MeanTeacher(Objective):
    """`network` is the teacher, which is validated and kept."""

    steps: Tensor

    def __init__(
        self,
        network: Network,
        ramp_steps: float,
        consistency: float,
        decay: float,
        tags_from_strong: bool = False,
        score_type: str = "frames",
    ) -> None:
        super().__init__(copy.deepcopy(network).requires_grad_(False))
        self.student, self.score_type, self.tags_from_strong = network, score_type, tags_from_strong
        self.ramp_steps, self.consistency, self.decay = max(1, ramp_steps), consistency, decay
        self.steps = nn.Buffer(torch.zeros(()))

    def forward(self, batch: Batch) -> Tensor:
        inputs = batch.features, batch.frames, batch.embeddings, batch.visible
        (scores, clip), (taught_scores, taught_clip) = self.student(*inputs), self.network(*inputs)
        stride = self.student.stride
        unpadded = valid(-(-batch.frames // stride), scores.shape[1])[..., None]
        labels = whole_strides(batch.labels, stride).unflatten(1, (-1, stride)).amax(2)
        tags = batch.labels.amax(1)
        tagged = batch.kinds != UNLABELLED if self.tags_from_strong else batch.kinds == WEAK

        frame_loss = cross_entropy(scores, batch.mixed(labels == PRESENT), batch.mixed(labels == ABSENT))
        clip_loss = cross_entropy(clip, batch.mixed(tags >= TAGGED), batch.mixed(tags == ABSENT))
        supervised = mean_of(frame_loss, unpadded & (batch.kinds == STRONG)[:, None, None])
        supervised = supervised + mean_of(clip_loss, tagged[:, None])
        distance = mean_of((scores - taught_scores).square(), unpadded) + (clip - taught_clip).square().mean()
        ramp = torch.exp(-5 * (1 - (self.steps + 1) / self.ramp_steps).clamp(min=0).square())
        return supervised + self.consistency * ramp * distance

    @torch.no_grad()
    def after_update(self) -> None:
        """Early on, the teacher is the plain mean of all students so far."""
        self.steps += 1
        share = (1 / (self.steps + 1)).clamp(min=1 - self.decay)
        for teacher, student in zip(self.network.parameters(), self.student.parameters(), strict=True):
            if student.requires_grad:
                teacher.lerp_(student, share)


def cross_entropy(scores: Tensor, present: Tensor, absent: Tensor) -> Tensor:
    """Of probabilities. Where a label is unknown, `present` and `absent` are both 0."""
    return -present * (scores + 1e-12).log() - absent * (1 - scores + 1e-12).log()


def mean_of(values: Tensor, chosen: Tensor) -> Tensor:
    """0 if none is chosen."""
    return (values * chosen).sum() / chosen.expand_as(values).sum().clamp(min=1)


build = MeanTeacher
