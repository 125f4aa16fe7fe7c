"""The forward-backward CRNN (Ebbers and Haeb-Umbach, DCASE 2021)."""

from collections.abc import Collection

import torch
from torch import Tensor

from sedlib.config.training import CrnnSizes
from sedlib.models.layers import Classifier, Cnn1d, Cnn2d
from sedlib.models.network import Network, NetworkSpec
from sedlib.models.recurrent import TwoWayGru, reverse, windowed


class Fbcrnn(Network):
    """Two taggers on one CNN. At each frame one tags the clip so far, and the other the rest of it."""

    def __init__(self, bands: int, classes: int, hop_seconds: float, sizes: CrnnSizes) -> None:
        super().__init__()
        self.hop_seconds = hop_seconds
        self.cnn2d = Cnn2d(1, bands, sizes.conv2d, sizes.pool)
        self.cnn1d = Cnn1d(self.cnn2d.width, sizes.conv1d)
        self.gru = TwoWayGru(self.cnn1d.width, sizes.gru, sizes.gru_layers)
        self.forwards = Classifier(sizes.gru, sizes.classifier, classes)
        self.backwards = Classifier(sizes.gru, sizes.classifier, classes)

    def forward(self, features: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the forward and the backward branch, each (clips, frames, classes)."""
        return self.branches(self.encode(features, frames), frames)

    def encode(self, features: Tensor, frames: Tensor) -> Tensor:
        return self.cnn1d(self.cnn2d(features[..., None], frames), frames)

    def branches(self, encoded: Tensor, frames: Tensor) -> tuple[Tensor, Tensor]:
        forwards, backwards = self.gru(encoded, frames)
        return self.forwards(forwards, frames), self.backwards(backwards, frames)

    def predict(
        self,
        features: Tensor,
        frames: Tensor,
        tags: Tensor | None,
        score_types: Collection[str],
        embeddings: Tensor | None = None,
    ) -> dict[str, Tensor]:
        encoded, scores = self.encode(features, frames), {}
        if "tags" in score_types or "span" in score_types:
            forwards, backwards = (logits.sigmoid() for logits in self.branches(encoded, frames))
            scores["tags"] = (reverse(forwards, frames)[:, :1] + backwards[:, :1]) / 2
            scores["span"] = torch.minimum(forwards, backwards)
        contexts = {
            score_type: self.context_frames(score_type)
            for score_type in score_types
            if score_type.startswith("context_")
        }
        if contexts:
            ahead = windowed(self.gru.forwards, encoded, set(contexts.values()))
            behind = windowed(self.gru.backwards, encoded.flip(1), set(contexts.values()))
            for score_type, length in contexts.items():
                both = self.forwards(ahead[length], frames), self.backwards(behind[length].flip(1), frames)
                scores[score_type] = (both[0].sigmoid() + both[1].sigmoid()) / 2
        return {score_type: scores[score_type] for score_type in score_types}

    def context_frames(self, score_type: str) -> int:
        """The odd number of frames nearest to the seconds in a name such as "context_0.22"."""
        return int(float(score_type.removeprefix("context_")) / self.hop_seconds + 1e-6) // 2 * 2 + 1


def build(network_spec: NetworkSpec) -> Fbcrnn:
    return Fbcrnn(
        network_spec.bands, network_spec.classes, network_spec.hop_seconds, CrnnSizes(**network_spec.sizes)
    )
