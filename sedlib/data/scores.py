"""Frame scores of many clips, and their HDF5 store."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np

from sedlib.util.errors import InputError
from sedlib.util.files import atomic

FORMAT_VERSION = 1
HELD_VALUES = 1 << 16  # of a stream, between two writes


@dataclass(frozen=True)
class Scores:
    """One score per class and frame, with all clips laid end to end."""

    classes: tuple[str, ...]
    names: tuple[str, ...]
    starts: np.ndarray  # (clips + 1,) each clip's first frame
    onsets: np.ndarray  # (frames,) seconds from the start of the frame's clip
    offsets: np.ndarray  # (frames,)
    values: np.ndarray  # (classes, frames)

    @classmethod
    def on_grid(
        cls,
        classes: Sequence[str],
        clips: Mapping[str, np.ndarray],
        hop: float,
        durations: Mapping[str, float],
    ) -> "Scores":
        """Join (classes, frames) arrays with frames of `hop` seconds. Each last frame ends with its clip."""
        lengths = [values.shape[1] for values in clips.values()]
        starts = np.cumsum([0, *lengths])
        index = np.arange(starts[-1]) - np.repeat(starts[:-1], lengths)
        onsets, offsets = np.round(index * hop, 9), np.round((index + 1) * hop, 9)
        offsets[starts[1:] - 1] = [durations[name] for name in clips]
        return cls(tuple(classes), tuple(clips), starts, onsets, offsets, np.hstack(list(clips.values())))

    @property
    def durations(self) -> dict[str, float]:
        return dict(zip(self.names, self.offsets[self.starts[1:] - 1].tolist(), strict=True))

    @property
    def hop(self) -> float:
        """The first frame of the longest clip, since a clip's last frame may be cut."""
        first = self.starts[np.argmax(np.diff(self.starts))]
        return round(float(self.offsets[first] - self.onsets[first]), 9)

    def with_values(self, values: np.ndarray) -> "Scores":
        return replace(self, values=values)

    def clip_maxima(self) -> np.ndarray:
        """(classes, clips): the highest score in each clip."""
        return np.maximum.reduceat(self.values, self.starts[:-1], axis=1)

    def select(self, names: Sequence[str]) -> "Scores":
        """These clips, in this order."""
        if tuple(names) == self.names:
            return self
        numbers = {name: number for number, name in enumerate(self.names)}
        if missing := [name for name in names if name not in numbers]:
            raise InputError(f"no scores for {len(missing)} of {len(names)} clips, such as {missing[0]!r}")
        clips = np.array([numbers[name] for name in names], int)
        lengths = np.diff(self.starts)[clips]
        starts = np.r_[0, np.cumsum(lengths)]
        frames = np.arange(starts[-1]) + np.repeat(self.starts[clips] - starts[:-1], lengths)
        values = self.values.take(frames, axis=1)
        return Scores(self.classes, tuple(names), starts, self.onsets[frames], self.offsets[frames], values)

    def clips(self) -> Iterator["Scores"]:
        """Each clip by itself."""
        for name, (start, stop) in zip(self.names, pairwise(self.starts.tolist()), strict=True):
            times = self.onsets[start:stop], self.offsets[start:stop]
            yield Scores(
                self.classes, (name,), np.array([0, stop - start]), *times, self.values[:, start:stop]
            )

    def runs_above(self, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The class, clip, first and last frame of each run strictly above its class's threshold."""
        active = self.values > np.asarray(thresholds, np.float64)[:, None]
        joined = np.zeros((len(active), active.shape[1] + 1), bool)  # each frame to the one before it
        joined[:, 1:-1] = active[:, 1:] & active[:, :-1]
        joined[:, self.starts] = False
        labels, first = np.nonzero(active & ~joined[:, :-1])
        _, last = np.nonzero(active & ~joined[:, 1:])
        return labels, np.searchsorted(self.starts, first, side="right") - 1, first, last

    def require_numbers(self) -> None:
        """Refuse NaN and +inf. A score of -inf is inactive at every threshold."""
        if not self.values.max(initial=0) < np.inf:
            label, frame = np.argwhere(~(self.values < np.inf))[0]
            name = self.names[np.searchsorted(self.starts, frame, side="right") - 1]
            place = f"{self.classes[label]!r} at {self.onsets[frame]:g} s"
            raise InputError(f"{name}: the score of {place} is {self.values[label, frame]}")


def save_scores(path: Path, arrays: Mapping[str, Scores]) -> None:
    """Store named score arrays that share their clips, classes and frames."""
    with _new_store(path, next(iter(arrays.values()))) as group:
        for name, scores in arrays.items():
            group[name] = scores.values


def save_stream(path: Path, frames: Scores, names: Sequence[str], pieces: Iterable[np.ndarray]) -> None:
    """Like `save_scores`, from consecutive (names, classes, frames) pieces, in bounded memory."""
    with _new_store(path, frames) as group:
        shape, first = (len(frames.classes), len(frames.onsets)), 0
        arrays = [group.create_dataset(name, shape, np.float32) for name in names]
        for block in _gathered(pieces):
            for array, values in zip(arrays, block, strict=True):
                array[:, first : first + block.shape[-1]] = values
            first += block.shape[-1]


def _gathered(pieces: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    held, size = [], 0
    for piece in pieces:
        held.append(piece)
        if (size := size + piece.size) >= HELD_VALUES:
            yield np.concatenate(held, -1)
            held, size = [], 0
    if held:
        yield np.concatenate(held, -1)


@contextmanager
def _new_store(path: Path, frames: Scores) -> Iterator[h5py.Group]:
    with atomic(path) as partial, h5py.File(partial, "w", locking=False) as file:
        file.attrs.update(format="sedlib scores", version=FORMAT_VERSION)
        file["classes"], file["names"] = list(frames.classes), list(frames.names)
        file["starts"], file["onsets"], file["offsets"] = frames.starts, frames.onsets, frames.offsets
        yield file.create_group("values", track_order=True)


def load_scores(path: str | os.PathLike) -> dict[str, Scores]:
    path = Path(path)
    if not h5py.is_hdf5(path):
        raise InputError(
            f"{path}: {'not an HDF5 score store' if path.exists() else 'no such file or folder'}"
        )
    try:
        with h5py.File(path, locking=False) as file:
            if file.attrs.get("format") != "sedlib scores":
                raise InputError(f"{path}: not a sedlib score store")
            if file.attrs["version"] > FORMAT_VERSION:
                raise InputError(f"{path}: written by a newer sedlib; upgrade to read it")
            classes, names = (tuple(file[key].asstr()[:]) for key in ("classes", "names"))
            starts, onsets, offsets = (file[key][:] for key in ("starts", "onsets", "offsets"))
            arrays = {name: values[:] for name, values in file["values"].items()}
    except (KeyError, OSError) as error:
        raise InputError(f"{path}: the score store is damaged: {error}") from None
    clips_fit = len(starts) == len(names) + 1 and starts[0] == 0 and (np.diff(starts) > 0).all()
    shapes = {values.shape for values in arrays.values()}
    if not (
        clips_fit and shapes == {(len(classes), starts[-1])} and len(onsets) == len(offsets) == starts[-1]
    ):
        raise InputError(f"{path}: the score store is damaged: its arrays do not fit its clips and classes")
    return {name: Scores(classes, names, starts, onsets, offsets, values) for name, values in arrays.items()}
