"""Frame-wise cross-entropy for networks that are conditioned on tags."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sedlib.training.batch import Batch
from sedlib.training.objectives import Objective, frame_mean
from sedlib.training.targets import PRESENT, TAGGED, is_open


class FrameWise(Objective):
    score_type = "frames"

    def forward(self, batch: Batch) -> Tensor:
        logits = self.network(batch.features, batch.frames, batch.labels.amax(1) >= TAGGED, batch.embeddings)
        loss = binary_cross_entropy_with_logits(
            logits, (batch.labels == PRESENT).to(logits.dtype), reduction="none"
        )
        return frame_mean(loss * ~is_open(batch.labels), batch.frames)


build = FrameWise
