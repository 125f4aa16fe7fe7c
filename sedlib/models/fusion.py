"""How a frame-level network takes in a pretrained encoder's embeddings."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.models.layers import NormReluPool
from sedlib.models.network import EmbeddingShape


class Fusion(nn.Module):
    """Adds to each frame a projection of the embedding at its centre. Without a shape it adds nothing."""

    def __init__(self, width: int, shape: EmbeddingShape | None, stride: int = 1) -> None:
        super().__init__()
        self.per_frame = stride / shape.span if shape else None
        if shape:
            self.project, self.norm = nn.Linear(shape.width, width), NormReluPool(width)

    def forward(self, x: Tensor, frames: Tensor, embeddings: Tensor | None) -> Tensor:
        """`x` is (clips, frames, width) and `embeddings` (clips, steps, their width), zero past the end."""
        if self.per_frame is None:
            return x
        assert embeddings is not None
        steps = int(x.shape[1] * self.per_frame) + 1
        projected = self.project(F.pad(embeddings.float(), (0, 0, 0, steps - embeddings.shape[1])))
        centres = (torch.arange(x.shape[1], device=x.device) + 0.5) * self.per_frame
        return x + self.norm(projected.index_select(1, centres.long())[:, :, None], frames)[:, :, 0]
