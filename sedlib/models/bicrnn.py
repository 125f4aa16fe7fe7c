"""The network of results/best and results/compact: convolutions, then a bidirectional GRU."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.config.best import BiCrnnSizes
from sedlib.models.front_end import valid
from sedlib.models.fusion import Fusion
from sedlib.models.layers import Cnn2d, Dropout, NormReluPool, OutputLayer
from sedlib.models.network import FrameNetwork, NetworkSpec
from sedlib.models.recurrent import BiGru

PRIOR_LOGIT = -2.5  # most classes are silent most of the time


class BiCrnn(FrameNetwork):
    """All but the first convolution work on frames twice as long as those of the scores."""

    def __init__(self, network_spec: NetworkSpec, sizes: BiCrnnSizes) -> None:
        super().__init__()
        self.contrast, (self.stride, self.patch_bands), widths = sizes.contrast, sizes.patch, sizes.conv2d
        pools = [1 if width == after else 2 for width, after in zip(widths, (*widths[1:], 0), strict=True)]
        planes, bands = (
            self.stride * self.patch_bands * (1 + self.contrast),
            -(-network_spec.bands // self.patch_bands),
        )
        self.channels = widths[0]
        self.fine = Cnn2d(planes, bands, widths[:1], pools[:1])
        self.coarse = Cnn2d(widths[0], self.fine.width // widths[0], widths[1:], pools[1:])
        self.dropout = Dropout(sizes.dropout)
        self.project = nn.Linear(self.coarse.width, sizes.projection, bias=False)
        self.norm = NormReluPool(sizes.projection)
        self.fusion = Fusion(sizes.projection, network_spec.embeddings, 2 * self.stride)
        self.gru = BiGru(sizes.projection, sizes.gru, sizes.gru_layers)
        self.output = OutputLayer(self.gru.width, 2 * network_spec.classes)
        nn.init.constant_(self.output.bias, PRIOR_LOGIT)

    def forward(self, features: Tensor, frames: Tensor, embeddings: Tensor | None = None) -> Tensor:
        """Logits (clips, frames / stride, classes)."""
        length = (features.shape[1] + self.stride - 1) // self.stride
        x, frames = self.patches(features, frames), (frames + self.stride - 1) // self.stride
        x = self.fine(x, frames).unflatten(2, (-1, self.channels))
        x, frames = torch.add(*x.unflatten(1, (-1, 2)).unbind(2)), (frames + 1) // 2
        x = self.norm(self.project(self.dropout(self.coarse(x, frames)))[:, :, None], frames)[:, :, 0]
        x = self.dropout(self.gru(self.fusion(x, frames, embeddings), frames))
        return self.output(x).unflatten(2, (2, -1)).flatten(1, 2)[:, :length]

    def patches(self, features: Tensor, frames: Tensor) -> Tensor:
        """(clips, frames, bands) to an even number of (clips, frames, bands, planes), one place a patch."""
        planes = [features]
        if self.contrast:
            mean = features.sum(1, keepdim=True) / frames[:, None, None]
            planes.append(features - mean * valid(frames, features.shape[1])[..., None])
        padding = 0, -features.shape[2] % self.patch_bands, 0, -features.shape[1] % (2 * self.stride)
        rows = [
            F.pad(one, padding).unflatten(1, (-1, self.stride)).unflatten(3, (-1, self.patch_bands))
            for one in planes
        ]
        return torch.cat([row for one in rows for row in one.unbind(2)], 3)


def build(network_spec: NetworkSpec) -> BiCrnn:
    return BiCrnn(network_spec, BiCrnnSizes(**network_spec.sizes))
