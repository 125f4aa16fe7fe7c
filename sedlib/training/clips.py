"""The clips that a training draws from, with their labels on the frame grid."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from sedlib.data.records import Clip, Labels
from sedlib.data.stores import Store

# What a frame's label says of a class. In this order, the labels of a mixture are the maximum of its parts'.
ABSENT, UNKNOWN, PRESENT = 0, 1, 2


class FrameLabels:
    """Turns clips' labels into (frames, classes) arrays of ABSENT, UNKNOWN and PRESENT."""

    def __init__(self, classes: Sequence[str], frame_seconds: float) -> None:
        self.column, self.frame_seconds = {name: column for column, name in enumerate(classes)}, frame_seconds

    def paint(self, clip: Clip, out: np.ndarray) -> np.ndarray:
        """Times round to the nearest frame edge, but no event shrinks to nothing."""
        for name in clip.untimed & self.column.keys():
            out[:, self.column[name]] = UNKNOWN
        for event in clip.events:
            if event.label in self.column:
                first = min(round(event.onset / self.frame_seconds), len(out) - 1)
                out[
                    first : max(first + 1, round(event.offset / self.frame_seconds)), self.column[event.label]
                ] = PRESENT
        return out

    def tags(self, clip: Clip) -> np.ndarray:
        present = clip.tags
        return np.array([name in present for name in self.column])


@dataclass(frozen=True)
class TrainingSet:
    audio: Store
    labels: Labels
    repeats: float = 1
    quota: int = 0
    pseudo: bool = False


class Pool:
    """The windows of all training sets under one numbering."""

    def __init__(self, sets: Sequence[TrainingSet], painter: FrameLabels, length: int) -> None:
        self.sets, self.painter, self.length = sets, painter, length
        rows = [
            (number, window, samples, clip)
            for number, part in enumerate(sets)
            for window, (samples, clip) in enumerate(
                zip(part.audio.index.length, part.audio.index.cut_labels(part.labels).values(), strict=True)
            )
            if not part.pseudo or (clip.tags and samples > length / 10)  # as in the authors' code
        ]
        self.set, self.window, self.samples = (np.array([row[column] for row in rows]) for column in range(3))
        self.clips = [row[3] for row in rows]
        self.tags = np.array([painter.tags(clip) for clip in self.clips])
        self.resident: Tensor | None = None

    def move_to(self, device: torch.device) -> None:
        """Keep all audio on `device`, in place of reading it from the stores at each step."""
        self.starts = np.cumsum([0, *self.samples])
        resident = torch.zeros(self.starts[-1] + self.length, dtype=torch.int16, device=device)
        for clip, start in enumerate(self.starts[:-1]):
            resident[start : start + self.samples[clip]] = torch.from_numpy(self.read(clip))
        self.resident = resident

    def read(self, clip: int) -> np.ndarray:
        return self.sets[self.set[clip]].audio[self.window[clip]]

    def audio(self, clips: np.ndarray, samples: np.ndarray) -> Tensor:
        """(*clips.shape, length) int16: the first `samples` of each clip, then zeros."""
        if self.resident is not None:
            starts, ends = torch.from_numpy(np.stack([self.starts[clips], samples])).to(
                self.resident.device, non_blocking=True
            )
            audio = self.resident.unfold(0, self.length, 1)[starts]
            return audio * (torch.arange(self.length, device=audio.device) < ends[..., None])
        out = np.zeros((*clips.shape, self.length), np.int16)
        for place in zip(*samples.nonzero(), strict=True):
            out[place][: samples[place]] = self.read(clips[place])
        return torch.from_numpy(out)

    def labels(self, clips: np.ndarray, frames: np.ndarray, length: int) -> Tensor:
        """(*clips.shape, length, classes) uint8."""
        out = np.zeros((*clips.shape, length, len(self.painter.column)), np.uint8)
        for place in zip(*frames.nonzero(), strict=True):
            self.painter.paint(self.clips[clips[place]], out[place][: frames[place]])
        return torch.from_numpy(out)
