"""The clips that a training draws from, with their labels on the frame grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sedlib.config.data import Kind
from sedlib.config.method import Share
from sedlib.data.presumed import with_presumed_absences
from sedlib.data.records import Clip, Labels
from sedlib.data.stores import Store
from sedlib.data.stretches import says_nothing
from sedlib.training.targets import TargetEncoder

KINDS: tuple[Kind, ...] = "strong", "weak", "unlabelled"
STRONG, WEAK, UNLABELLED = range(len(KINDS))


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

    def with_share(self, share: Share) -> "TrainingSet":
        return replace(self, repeats=share.repeats, quota=share.quota, pseudo=share.pseudo, kind=share.kind)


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


class Example(NamedTuple):
    """A window of a training set."""

    set: int
    window: int
    clip: Clip
    seconds: float
    kind: Kind


def examples_of(sets: Sequence[TrainingSet], length: int) -> list[Example]:
    """A window of which nothing is known counts as unlabelled, whatever its set."""
    examples = []
    for number, part in enumerate(sets):
        index = part.windows.index
        for window, clip in enumerate(index.cut_labels(part.labels).values()):
            samples = int(index.length[window])
            if not part.pseudo or (clip.tags and samples > length / 10):  # as in the authors' code
                kind = "unlabelled" if says_nothing(clip, samples / index.rate) else part.kind
                examples.append(Example(number, window, clip, samples / index.rate, kind))
    labelled = {str(at): one for at, one in enumerate(examples) if sets[one.set].kind != "unlabelled"}
    clips = with_presumed_absences(
        {at: one.clip for at, one in labelled.items()}, {at: one.seconds for at, one in labelled.items()}
    )
    return [one._replace(clip=clips.get(str(at), one.clip)) for at, one in enumerate(examples)]


class Pool:
    """The windows of all training sets under one numbering."""

    def __init__(
        self,
        sets: Sequence[TrainingSet],
        target_encoder: TargetEncoder,
        length: int,
        takes_unlabelled: bool = True,
    ) -> None:
        """Unless it `takes_unlabelled` windows, it holds only those with labels or a teacher's."""
        self.target_encoder, self.length = target_encoder, length
        rows = [
            one
            for one in examples_of(sets, length)
            if takes_unlabelled or one.kind != "unlabelled" or sets[one.set].soft_labels
        ]
        self.set, self.clips = np.array([one.set for one in rows]), [one.clip for one in rows]
        self.kind = np.array([KINDS.index(one.kind) for one in rows])
        self.peak = np.array([sets[one.set].windows.index.peak[one.window] for one in rows])
        self.tags = np.array([target_encoder.tags(clip) for clip in self.clips])
        self.has_untimed = np.array([bool(clip.untimed) for clip in self.clips])
        self.windows = Rows([(sets[one.set].windows, one.window) for one in rows])
        self.embeddings, self.soft_labels = (
            Rows([(stores[one.set], one.window) for one in rows]) if any(stores) else None
            for stores in ([part.embeddings for part in sets], [part.soft_labels for part in sets])
        )

    def labels(self, clips: np.ndarray, frames: np.ndarray, length: int) -> Tensor:
        """(*clips.shape, length, classes) uint8."""
        out = np.zeros((*clips.shape, length, len(self.target_encoder.column)), np.uint8)
        for place in zip(*frames.nonzero(), strict=True):
            self.target_encoder.encode(self.clips[clips[place]], out[place][: frames[place]])
        return torch.from_numpy(out)
