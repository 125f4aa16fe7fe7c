"""Cross-entropy of clip tags. Strong labels are reduced to tags."""

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sedlib.training.batch import Batch
from sedlib.training.clips import ABSENT
from sedlib.training.objectives import Objective


class Tagging(Objective):
    score_type = "tags"

    def forward(self, batch: Batch) -> Tensor:
        logits = self.network(batch.features, batch.frames, batch.visible)
        return binary_cross_entropy_with_logits(logits, batch.mixed(batch.labels.amax(1) > ABSENT))


build = Tagging
