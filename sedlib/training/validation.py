"""The figure by which checkpoints are compared."""

import numpy as np
import torch

from sedlib.data.records import Labels
from sedlib.data.stores import Store
from sedlib.features import FrontEnd, pad, valid
from sedlib.hardware import BATCH_FRAMES, reduced_precision
from sedlib.metrics.tagging import best_tag_f1
from sedlib.models.network import Network
from sedlib.training.clips import PRESENT, FrameLabels


class Validation:
    """Macro F1 of tags or frames over a set's windows, at the best threshold of each class."""

    def __init__(self, features: Store, labels: Labels, painter: FrameLabels, front_end: FrontEnd) -> None:
        self.features, self.painter, self.front_end = features, painter, front_end
        self.clips = list(features.index.cut_labels(labels).values())
        self.tags = np.array([painter.tags(clip) for clip in self.clips])

    @torch.inference_mode()
    def __call__(self, network: Network, view: str) -> float:
        device, frames_each = self.front_end.bank.device, np.diff(self.features.offsets)
        size, scores = max(1, BATCH_FRAMES[device.type] // frames_each.max()), []
        for first in range(0, len(self.clips), size):
            windows = range(first, min(first + size, len(self.clips)))
            log_mel, frames = pad((self.features[window] for window in windows), device)
            tags = torch.from_numpy(self.tags[windows]).to(device)
            with reduced_precision(device):
                score = network.predict(self.front_end.normalise(log_mel, frames), frames, tags, [view])[view]
            scores.append(score[valid(frames, score.shape[1])])
        truth = self.tags if view == "tags" else self.frame_truth(frames_each)
        return float(best_tag_f1(torch.cat(scores).T.contiguous().cpu().numpy(), truth.T).f1.mean())

    def frame_truth(self, frames: np.ndarray) -> np.ndarray:
        blank = (np.zeros((count, self.tags.shape[1]), np.uint8) for count in frames)
        return np.vstack(list(map(self.painter.paint, self.clips, blank))) == PRESENT
