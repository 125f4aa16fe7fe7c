"""The files, arrays and live streams that a user hands over, each with a name of its own."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sedlib.config.audio import AudioSettings
from sedlib.data.audio.decoders import open_decoder
from sedlib.data.audio.live import STREAM, frames_first
from sedlib.data.audio.reading import convert, stream, stream_array
from sedlib.util.errors import InputError
from sedlib.util.folders import find_recorded

Channel = int | Literal["mean"] | None
"""Counted from 1. None is the channel that the detector was trained on."""


@dataclass(frozen=True)
class Samples:
    values: np.ndarray
    rate: int

    @classmethod
    def of(cls, array: Any, rate: Any) -> "Samples":
        """From a NumPy array or a tensor on any device."""
        if not isinstance(array := _numpy(array), np.ndarray):
            raise InputError(f"expected paths, or else arrays or tensors, not {type(array).__name__}")
        return cls(array, require_rate(rate, "audio array", "detector(samples, 44100)"))


def require_rate(rate: Any, source: str, example: str) -> int:
    if not isinstance(rate, Real):
        raise InputError(f"{source}: give its sample rate, as in {example}")
    if rate % 1:  # type: ignore[operator]
        raise InputError(f"{source}: the sample rate must be a whole number of hertz, not {rate}")
    return int(rate)  # type: ignore[call-overload]


def _numpy(array: Any) -> Any:
    """A tensor as an array. Anything else stays."""
    if hasattr(array, "detach"):
        return (array.float() if array.is_floating_point() else array).detach().cpu().numpy()
    return array


Recording = Path | Samples


def name_recordings(sources: list[Any], rate: int | None) -> dict[str, Recording]:
    """Paths as `find_recordings` names them, or arrays by their position."""
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return {str(number): Samples.of(source, rate) for number, source in enumerate(sources)}
    if rate is not None and sources:
        raise InputError(f"{sources[0]}: a file states its own sample rate; `rate` is for arrays")
    return dict(find_recordings(map(Path, sources)))


def find_recordings(sources: Iterable[Path]) -> dict[str, Path]:
    """Files, and the audio under folders, named by their path from the nearest folder that holds them all.

    Recordings in formats that cannot be read are among them, so that each fails by name.
    """
    folders, files = [], []
    for source in sources:
        found = find_recorded(source) if source.is_dir() else [source]
        if not found:
            raise InputError(f"{source}: holds no audio files")
        folders.append(absolute(source if source.is_dir() else source.parent))
        files += found
    root = os.path.commonpath(folders) if folders else ""
    return {absolute(file).relative_to(root).as_posix(): file for file in files}


def absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  # a link keeps its own name


def require_channel(channel: object) -> None:
    if not (channel in (None, "mean") or (isinstance(channel, Integral) and int(channel) >= 1)):
        raise InputError(f"the channel must be a number counted from 1, or 'mean', not {channel!r}")


def channel_number(recording: Recording, settings: AudioSettings, channel: Channel) -> int | None:
    """None for the mean."""
    if channel is None and settings.channel and not _is_mono(recording):
        return settings.channel
    return None if isinstance(channel, str) else channel


def read_blocks(recording: Recording, settings: AudioSettings, channel: Channel) -> Iterator[np.ndarray]:
    """Mono audio at the detector's rate. Any fault is raised by the iterator."""
    number = channel_number(recording, settings, channel)
    if isinstance(recording, Path):
        yield from stream(recording, settings.sample_rate, number)
    else:
        yield from stream_array(recording.values, recording.rate, settings.sample_rate, number)


def read_live(blocks: Any, rate: int, settings: AudioSettings, channel: Channel) -> Iterator[np.ndarray]:
    """Like `read_blocks`, for arrays or tensors that arrive one after another."""
    arrays = frames_first(map(_numpy, [blocks] if hasattr(blocks, "shape") else blocks))
    if (first := next(arrays, None)) is None:
        raise InputError(f"{STREAM}: holds no audio")
    if channel is None and first.shape[1] > 1:
        channel = settings.channel
    number = None if isinstance(channel, str) else channel
    yield from convert(STREAM, chain([first], arrays), rate, settings.sample_rate, number)


def _is_mono(recording: Recording) -> bool:
    if isinstance(recording, Samples):
        return recording.values.squeeze().ndim < 2
    with open_decoder(recording) as decoder:
        return decoder.channels == 1
