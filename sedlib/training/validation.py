"""The figure by which checkpoints are compared."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from sedlib.data.presumed import with_presumed_absences
from sedlib.data.records import Labels
from sedlib.data.stores import Store
from sedlib.metrics.tagging import best_tag_f1
from sedlib.models.front_end import FrontEnd, pad, valid
from sedlib.models.network import Network
from sedlib.training.targets import ABSENT, TAGGED, UNKNOWN, TargetEncoder
from sedlib.util.hardware import BATCH_FRAMES, reduced_precision


class HeldOut(NamedTuple):
    features: Store
    labels: Labels
    embeddings: Store | None = None


class Validation:
    """Macro F1 of tags or frames over a set's windows, at the best threshold of each class.

    What is not known does not count. A weak label is judged on its whole recording.
    """

    def __init__(self, held_out: HeldOut, target_encoder: TargetEncoder, front_end: FrontEnd) -> None:
        self.features, labels, self.embeddings = held_out
        self.target_encoder, self.front_end = target_encoder, front_end
        index = self.features.index
        labels = with_presumed_absences(labels, index.durations | index.window_durations)
        self.clips = list(index.cut_labels(labels).values())
        is_weak = any(clip.untimed for clip in labels.values())
        self.recordings = [labels[name] for name in index.recordings] if is_weak else None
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
        values = torch.cat(scores).cpu().numpy()
        if score_type == "tags" and self.recordings:
            first_windows = np.flatnonzero(np.diff(self.features.index.recording, prepend=-1))
            values = np.maximum.reduceat(values, first_windows)
            truth = np.vstack([self.target_encoder.encode(one, self.blank(1)) for one in self.recordings])
        elif score_type == "tags":
            truth = np.stack([window.max(0) for window in self.frame_truth(frames_each, 1)])
        else:
            truth = np.vstack(list(self.frame_truth(frames_each, network.stride)))
        values = np.where(truth == UNKNOWN, -np.inf, values)
        return float(best_tag_f1(np.ascontiguousarray(values.T), truth.T >= TAGGED).f1.mean())

    def frame_truth(self, frames: np.ndarray, stride: int) -> Iterator[np.ndarray]:
        encoder = TargetEncoder(list(self.target_encoder.column), self.target_encoder.frame_seconds * stride)
        return map(encoder.encode, self.clips, map(self.blank, -(-frames // stride)))

    def blank(self, frames: int) -> np.ndarray:
        return np.full((frames, len(self.target_encoder.column)), ABSENT, np.uint8)
