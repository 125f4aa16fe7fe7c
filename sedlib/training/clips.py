"""The clips that a training draws from, with their labels on the frame grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from sedlib.config.data import Kind
from sedlib.data.records import Clip, Labels
from sedlib.data.stores import Store

# What a frame's label says of a class. In this order, the labels of a mixture are the maximum of its parts'.
ABSENT, UNKNOWN, PRESENT = 0, 1, 2
KINDS: tuple[Kind, ...] = "strong", "weak", "unlabelled"
STRONG, WEAK, UNLABELLED = range(len(KINDS))


class TargetEncoder:
    """Turns clips' labels into (frames, classes) arrays of ABSENT, UNKNOWN and PRESENT."""

    def __init__(self, classes: Sequence[str], frame_seconds: float) -> None:
        self.column, self.frame_seconds = {name: column for column, name in enumerate(classes)}, frame_seconds

    def encode(self, clip: Clip, out: np.ndarray) -> np.ndarray:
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
    windows: Store
    """Of audio or of features, whichever the augmentation takes."""
    labels: Labels
    repeats: float = 1
    quota: int = 0
    pseudo: bool = False
    kind: Kind = "strong"
    embeddings: Store | None = None
    soft_labels: Store | None = None
    """A teacher's probabilities for each frame."""


class Rows:
    """What several stores hold of some windows. A window without a store has no rows."""

    def __init__(self, windows: Sequence[tuple[Store | None, int]]) -> None:
        self.windows = windows
        self.lengths = np.array(
            [store.offsets[at + 1] - store.offsets[at] if store else 0 for store, at in windows]
        )
        self.row: np.ndarray = next(store for store, _ in windows if store).values[0:1]
        self.resident: Tensor | None = None

    @property
    def nbytes(self) -> int:
        return int(self.lengths.sum()) * self.row.nbytes

    def read(self, clip: int) -> np.ndarray:
        store, window = self.windows[clip]
        return store[window] if store else self.row[:0]

    def move_to(self, device: torch.device) -> None:
        """Keep all rows on `device`, in place of reading them from the stores at each step."""
        self.starts = np.cumsum([0, *self.lengths])
        shape = self.starts[-1] + self.lengths.max(), *self.row.shape[1:]
        resident = torch.from_numpy(self.row).new_zeros(shape, device=device)
        for clip, (start, end) in enumerate(pairwise(self.starts)):
            resident[start:end] = torch.from_numpy(self.read(clip))
        self.resident = resident

    def take(self, clips: np.ndarray, used: np.ndarray) -> Tensor:
        """(*clips.shape, rows of the longest clip, ...): the rows of each `used` clip, then zeros."""
        lengths, longest = self.lengths[clips] * used, int(self.lengths.max())
        if self.resident is not None:
            starts, ends = torch.from_numpy(np.stack([self.starts[clips], lengths])).to(
                self.resident.device, non_blocking=True
            )
            rows = self.resident.unfold(0, longest, 1).movedim(-1, 1)[starts]
            inside = torch.arange(longest, device=rows.device) < ends[..., None]
            return rows * inside.view(*inside.shape, *[1] * (self.row.ndim - 1))
        out = np.zeros((*clips.shape, longest, *self.row.shape[1:]), self.row.dtype)
        for place in zip(*lengths.nonzero(), strict=True):
            out[place][: lengths[place]] = self.read(clips[place])
        return torch.from_numpy(out)


class Pool:
    """The windows of all training sets under one numbering."""

    def __init__(self, sets: Sequence[TrainingSet], target_encoder: TargetEncoder, length: int) -> None:
        self.target_encoder, self.length = target_encoder, length
        rows = [
            (number, window, clip)
            for number, part in enumerate(sets)
            for window, (samples, clip) in enumerate(
                zip(
                    part.windows.index.length,
                    part.windows.index.cut_labels(part.labels).values(),
                    strict=True,
                )
            )
            if not part.pseudo or (clip.tags and samples > length / 10)  # as in the authors' code
        ]
        self.set, self.clips = np.array([row[0] for row in rows]), [row[2] for row in rows]
        self.kind = np.array([KINDS.index(part.kind) for part in sets])[self.set]
        self.peak = np.array([sets[number].windows.index.peak[window] for number, window, _ in rows])
        self.tags = np.array([target_encoder.tags(clip) for clip in self.clips])
        self.windows = Rows([(sets[number].windows, window) for number, window, _ in rows])
        self.embeddings, self.soft_labels = (
            Rows([(stores[number], window) for number, window, _ in rows]) if any(stores) else None
            for stores in ([part.embeddings for part in sets], [part.soft_labels for part in sets])
        )

    def labels(self, clips: np.ndarray, frames: np.ndarray, length: int) -> Tensor:
        """(*clips.shape, length, classes) uint8."""
        out = np.zeros((*clips.shape, length, len(self.target_encoder.column)), np.uint8)
        for place in zip(*frames.nonzero(), strict=True):
            self.target_encoder.encode(self.clips[clips[place]], out[place][: frames[place]])
        return torch.from_numpy(out)
