"""The figure by which checkpoints are compared."""

from typing import NamedTuple

import numpy as np
import torch

from sedlib.data.records import Labels
from sedlib.data.stores import Store
from sedlib.metrics.tagging import best_tag_f1
from sedlib.models.front_end import FrontEnd, pad, valid
from sedlib.models.network import Network
from sedlib.training.clips import PRESENT, TargetEncoder
from sedlib.util.hardware import BATCH_FRAMES, reduced_precision


class HeldOut(NamedTuple):
    features: Store
    labels: Labels
    embeddings: Store | None = None


class Validation:
    """Macro F1 of tags or frames over a set's windows, at the best threshold of each class."""

    def __init__(self, held_out: HeldOut, target_encoder: TargetEncoder, front_end: FrontEnd) -> None:
        self.features, labels, self.embeddings = held_out
        self.target_encoder, self.front_end = target_encoder, front_end
        self.clips = list(self.features.index.cut_labels(labels).values())
        self.tags = np.array([target_encoder.tags(clip) for clip in self.clips])

    @torch.inference_mode()
    def __call__(self, network: Network, score_type: str) -> float:
        device, frames_each = self.front_end.bank.device, np.diff(self.features.offsets)
        size, scores = max(1, BATCH_FRAMES[device.type] // frames_each.max()), []
        for first in range(0, len(self.clips), size):
            windows = range(first, min(first + size, len(self.clips)))
            log_mel, frames = pad((self.features[window] for window in windows), device)
            features, tags = self.front_end.normalise(log_mel, frames), torch.from_numpy(self.tags[windows])
            embeddings = (
                pad(map(self.embeddings.__getitem__, windows), device)[0] if self.embeddings else None
            )
            with reduced_precision(device):
                score = network.predict(features, frames, tags.to(device), [score_type], embeddings)[
                    score_type
                ]
            scores.append(score[valid(-(-frames // network.stride), score.shape[1])])
        truth = self.tags if score_type == "tags" else self.frame_truth(frames_each, network.stride)
        return float(best_tag_f1(torch.cat(scores).T.contiguous().cpu().numpy(), truth.T).f1.mean())

    def frame_truth(self, frames: np.ndarray, stride: int) -> np.ndarray:
        target_encoder = TargetEncoder(
            list(self.target_encoder.column), self.target_encoder.frame_seconds * stride
        )
        blank = (np.zeros((count, self.tags.shape[1]), np.uint8) for count in -(-frames // stride))
        return np.vstack(list(map(target_encoder.encode, self.clips, blank))) == PRESENT
