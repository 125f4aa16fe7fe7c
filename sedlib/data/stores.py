"""HDF5 stores of a set's windows: one of resampled audio, one of features. Both are written as streams."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from sedlib.config.audio import AudioSettings
from sedlib.data.records import Clip, Event, Labels
from sedlib.data.stretches import part_of, reviewed_as_unknown
from sedlib.data.windows import cut
from sedlib.util.errors import InputError
from sedlib.util.files import atomic
from sedlib.util.progress import track

FORMAT_VERSION = 1
CHUNK_BYTES = 1 << 18
NEARLY_ALL = 0.9
"""A window that holds this share of its recording has the recording's tags."""


@dataclass(frozen=True)
class Index:
    """Where each window lies. A recording's windows follow each other."""

    rate: int
    recordings: list[str]
    recording: np.ndarray  # (windows,) a position in `recordings`
    start: np.ndarray  # in samples
    length: np.ndarray  # in samples
    peak: np.ndarray

    def __len__(self) -> int:
        return len(self.recording)

    @cached_property
    def durations(self) -> dict[str, float]:
        ends = ((self.start + self.length) / self.rate).tolist()
        return {self.recordings[recording]: end for recording, end in zip(self.recording, ends, strict=True)}

    @cached_property
    def names(self) -> list[str]:
        """A window that is not the whole recording is named as a media fragment: `dawn.wav#t=5,15`."""
        whole = np.bincount(self.recording) == 1
        return [
            self.recordings[recording] + ("" if whole[recording] else f"#t={start:.10g},{end:.10g}")
            for recording, start, end in self.spans()
        ]

    @cached_property
    def window_durations(self) -> dict[str, float]:
        return dict(zip(self.names, (self.length / self.rate).tolist(), strict=True))

    def spans(self) -> Iterator[tuple[int, float, float]]:
        starts, ends = self.start / self.rate, (self.start + self.length) / self.rate
        return zip(self.recording.tolist(), starts.tolist(), ends.tolist(), strict=True)

    def cut_labels(self, labels: Labels) -> Labels:
        """Each window's labels: its own entry if it has one, else its part of the recording's."""
        windows: Labels = {}
        parts: dict[int, LabelCutter] = {}
        for name, (number, start, end) in zip(self.names, self.spans(), strict=True):
            if name in labels:
                windows[name] = labels[name]
                continue
            if number not in parts:
                recording = self.recordings[number]
                parts = {number: LabelCutter(labels[recording], self.durations[recording])}
            windows[name] = parts[number].between(start, end)
        return windows


class LabelCutter:
    """Finds the labels of a recording's windows."""

    def __init__(self, clip: Clip, duration: float) -> None:
        self.clip, self.duration = reviewed_as_unknown(clip), duration
        self.kinds = self.clip.events, self.clip.absent, self.clip.unknown
        self.times = [np.array([(e.onset, e.offset) for e in kind]).reshape(-1, 2).T for kind in self.kinds]

    def between(self, start: float, end: float) -> Clip:
        """A tag belongs to the recording. In a window it is not known, unless an event there points to it.

        Such an event is a first model's guess, and gives the window no more than the tag.
        """
        events, absent, unknown = (
            tuple(kind[at] for at in np.flatnonzero((onsets < end) & (offsets > start)))
            for kind, (onsets, offsets) in zip(self.kinds, self.times, strict=True)
        )
        window, tags = part_of(Clip(events, absent=absent, unknown=unknown), start, end), self.clip.untimed
        held = tags if end - start >= NEARLY_ALL * self.duration else tags & window.tags
        elsewhere = tuple(Event(0.0, end - start, label) for label in sorted(tags - held))
        timed = tuple(event for event in window.events if event.label not in tags)
        return Clip(timed, held, window.absent, window.unknown + elsewhere)


class Store:
    """A store open for reading: `store[i]` is window i's samples, or its (frames, bands) features."""

    def __init__(self, path: Path) -> None:
        self.file = file = h5py.File(path, locking=False, rdcc_nbytes=0)
        if file.attrs["version"] > FORMAT_VERSION:
            raise InputError(f"{path}: written by a newer sedlib; upgrade to read it")
        arrays = [file[field.name][:] for field in fields(Index)[2:]]
        self.index = Index(int(file["rate"][()]), list(file["recordings"].asstr()[:]), *arrays)
        self.values, self.offsets = file["values"], file["offsets"][:]

    def __getitem__(self, window: int) -> np.ndarray:
        return self.values[self.offsets[window] : self.offsets[window + 1]]

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.__getitem__, range(len(self.index)))


def write_audio(path: Path, recordings: Mapping[str, Iterable[np.ndarray]], settings: AudioSettings) -> None:
    """Cut and store recordings, each given as a stream of mono blocks at the settings' rate."""
    rows = []

    def samples() -> Iterator[np.ndarray]:
        for number, blocks in enumerate(track(list(recordings.values()), f"{path}: recordings")):
            for window in cut(blocks, settings):
                rows.append((number, window.start, len(window.samples), window.peak))
                yield window.samples

    with atomic(path) as partial, h5py.File(partial, "w", locking=False, rdcc_nbytes=0) as file:
        write_values(file, samples())
        write_index(
            file, Index(settings.sample_rate, list(recordings), *map(np.array, zip(*rows, strict=True)))
        )


def write_features(path: Path, features: Iterable[np.ndarray], index: Index) -> None:
    with atomic(path) as partial, h5py.File(partial, "w", locking=False, rdcc_nbytes=0) as file:
        write_values(file, features)
        write_index(file, index)


def write_values(file: h5py.File, windows: Iterable[np.ndarray]) -> None:
    offsets, values = [0], None
    for window in windows:
        if values is None:
            row = window.shape[1:]
            chunks = (CHUNK_BYTES // window[:1].nbytes, *row)
            values = file.create_dataset(
                "values", (0, *row), window.dtype, maxshape=(None, *row), chunks=chunks, fill_time="never"
            )
        offsets.append(offsets[-1] + len(window))
        values.resize(offsets[-1], axis=0)
        values[offsets[-2] :] = window
    file["offsets"] = offsets


def write_index(file: h5py.File, index: Index) -> None:
    file.attrs.update(format="sedlib windows", version=FORMAT_VERSION)
    file.update(asdict(index))
