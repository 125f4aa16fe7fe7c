"""Cross-entropy of clip tags. Strong labels are reduced to tags."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sedlib.training.batch import Batch
from sedlib.training.objectives import Objective
from sedlib.training.targets import TAGGED, UNKNOWN


class Tagging(Objective):
    score_type = "tags"

    def forward(self, batch: Batch) -> Tensor:
        logits = self.network(batch.features, batch.frames, batch.visible)
        tags = batch.labels.amax(1)
        known = 1 - batch.mixed(tags == UNKNOWN)
        targets = batch.mixed(tags >= TAGGED) / known.clamp(min=1e-6)
        return binary_cross_entropy_with_logits(logits, targets.clamp(max=1), known)


build = Tagging
