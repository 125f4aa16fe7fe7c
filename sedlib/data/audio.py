"""Recordings and arrays as mono float32 at one rate: the whole audio, or an InputError that says why not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr

from sedlib.data.decoders import BLOCK_FRAMES, open_decoder
from sedlib.data.folders import AUDIO_SUFFIXES, find_audio
from sedlib.errors import InputError

__all__ = ["AUDIO_SUFFIXES", "AudioInfo", "excerpt", "find_audio", "probe", "read", "stream", "stream_array"]

MAX_ARRAY_CHANNELS = 64
MAX_UPSAMPLING = 1000


@dataclass(frozen=True, slots=True)
class AudioInfo:
    rate: int
    channels: int
    frames: int
    duration: float


def probe(path: Path) -> AudioInfo:
    """Read the header and the last frame. A file whose header has no exact length is decoded to count it."""
    with open_decoder(Path(path)) as decoder:
        start = max(0, (decoder.frames or 0) - 1)
        frames = start + sum(len(block) for block in decoder.blocks(start))
    if frames == 0:
        raise InputError(f"{path}: holds no audio")
    return AudioInfo(decoder.rate, decoder.channels, frames, frames / decoder.rate)


def stream(path: Path, rate: int, channel: int | None = None) -> Iterator[np.ndarray]:
    """Yield blocks of the mean of all channels, or of one `channel` counted from 1."""
    with open_decoder(Path(path)) as decoder:
        yield from _convert(str(path), decoder.blocks(), decoder.rate, rate, channel)


def read(path: Path, rate: int, channel: int | None = None) -> np.ndarray:
    return np.concatenate(list(stream(path, rate, channel)))


def stream_array(
    samples: np.ndarray, source_rate: int, rate: int, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Like `stream`, for floats or integer PCM. Of two axes, the shorter one holds the channels."""
    samples = np.asarray(samples)
    if samples.dtype.kind not in "fiu" or (samples.dtype.kind != "f" and samples.itemsize > 4):
        raise InputError(f"audio array: expected floats or 8, 16 or 32-bit PCM, got {samples.dtype}")
    if samples.size == 0:
        raise InputError("audio array: holds no audio")
    if not (samples.ndim == 1 or (samples.ndim == 2 and min(samples.shape) <= MAX_ARRAY_CHANNELS)):
        raise InputError(
            f"audio array: expected 1 to {MAX_ARRAY_CHANNELS} channels, got shape {samples.shape}"
        )
    frames = samples.reshape(len(samples), -1)
    if frames.shape[1] > frames.shape[0]:
        frames = frames.T
    blocks = (frames[start : start + BLOCK_FRAMES] for start in range(0, len(frames), BLOCK_FRAMES))
    return _convert("audio array", blocks, source_rate, rate, channel)


def excerpt(path: Path, start_seconds: float, end_seconds: float) -> tuple[np.ndarray, int]:
    """The part of a span that lies in the recording, as (frames, channels) float32, and its rate."""
    with open_decoder(Path(path)) as decoder:
        start, end = (max(0, round(seconds * decoder.rate)) for seconds in (start_seconds, end_seconds))
        parts, missing = [np.empty((0, decoder.channels), np.float32)], end - start
        blocks = decoder.blocks(start)
        while missing > 0 and (block := next(blocks, None)) is not None:
            parts.append(_to_float(block[:missing]))
            missing -= len(block)
    samples = np.concatenate(parts)
    _require_finite(str(path), samples, start, decoder.rate)
    return samples, decoder.rate


def _convert(
    source: str, blocks: Iterable[np.ndarray], source_rate: int, rate: int, channel: int | None
) -> Iterator[np.ndarray]:
    if not 0 < rate <= source_rate * MAX_UPSAMPLING < np.inf:
        raise InputError(f"{source}: cannot resample from {source_rate} Hz to {rate} Hz")
    mono = _mono(source, blocks, source_rate, channel)
    is_empty = True
    for block in mono if source_rate == rate else _resample(mono, source_rate, rate):
        if len(block):
            is_empty = False
            yield block
    if is_empty:
        raise InputError(f"{source}: holds no audio")


def _mono(source: str, blocks: Iterable[np.ndarray], rate: int, channel: int | None) -> Iterator[np.ndarray]:
    position = 0
    for block in blocks:
        channels = block.shape[1]
        if channel is not None and not 1 <= channel <= channels:
            raise InputError(f"{source}: has no channel {channel}; it has {channels}, counted from 1")
        # Adding columns is several times faster than a mean along the short axis.
        first, *others = block.T if channel is None else [block[:, channel - 1]]
        mono = _to_float(first)
        for other in others:
            mono += _to_float(other)
        if others:
            mono /= channels
        if block.dtype.kind == "f":
            _require_finite(source, mono, position, rate)
        position += len(mono)
        yield mono


def _resample(blocks: Iterable[np.ndarray], source_rate: int, rate: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(source_rate, rate, 1, dtype="float32")
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _to_float(samples: np.ndarray) -> np.ndarray:
    """A float32 copy, with integer PCM scaled to [-1, 1)."""
    floats = samples.astype(np.float32)
    if samples.dtype.kind != "f":
        floats *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        floats -= 1
    return floats


def _require_finite(source: str, samples: np.ndarray, start: int, rate: int) -> None:
    if not (is_finite := np.isfinite(samples)).all():
        frame = start + np.argwhere(~is_finite)[0, 0]
        raise InputError(f"{source}: NaN or infinite sample at {frame / rate:.3f} s")
