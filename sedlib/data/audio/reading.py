"""Recordings and arrays as mono float32 at one rate: the whole audio, or an InputError that says why not."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr

from sedlib.data.audio.decoders import BLOCK_FRAMES, open_decoder
from sedlib.data.audio.downmix import downmix
from sedlib.data.audio.timing import Timing
from sedlib.util.errors import InputError
from sedlib.util.folders import AUDIO_SUFFIXES, find_audio

__all__ = [
    "AUDIO_SUFFIXES",
    "AudioInfo",
    "convert",
    "excerpt",
    "find_audio",
    "missing_band",
    "probe",
    "read",
    "require_samples",
    "stream",
    "stream_array",
]

MAX_ARRAY_CHANNELS = 64
MAX_UPSAMPLING = 1000


@dataclass(frozen=True, slots=True)
class AudioInfo:
    rate: int
    channels: int
    frames: int
    duration: float
    timing: Timing = field(default=Timing(), compare=False)
    remarks: tuple[str, ...] = field(default=(), compare=False)


def probe(path: Path) -> AudioInfo:
    """Read the header and the last frame. A file whose header has no exact length is decoded to count it."""
    with open_decoder(Path(path)) as decoder:
        start = max(0, (decoder.frames or 0) - 1)
        frames = start + sum(len(block) for block in decoder.blocks(start))
    if frames == 0:
        raise InputError(f"{path}: holds no audio")
    return AudioInfo(
        decoder.rate, decoder.channels, frames, frames / decoder.rate, decoder.timing, decoder.remarks
    )


def stream(path: Path, rate: int, channel: int | None = None) -> Iterator[np.ndarray]:
    """Yield blocks of the downmix of all channels, or of one `channel` counted from 1."""
    with open_decoder(Path(path)) as decoder:
        yield from convert(str(path), decoder.blocks(), decoder.rate, rate, channel)


def read(path: Path, rate: int, channel: int | None = None) -> np.ndarray:
    return np.concatenate(list(stream(path, rate, channel)))


def stream_array(
    samples: np.ndarray, source_rate: int, rate: int, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Like `stream`, for floats or integer PCM. Of two axes, the shorter one holds the channels."""
    samples = np.asarray(samples)
    if samples.size == 0:
        raise InputError("audio array: holds no audio")
    require_samples("audio array", samples)
    frames = samples.reshape(len(samples), -1)
    if frames.shape[1] > frames.shape[0]:
        frames = frames.T
    blocks = (frames[start : start + BLOCK_FRAMES] for start in range(0, len(frames), BLOCK_FRAMES))
    return convert("audio array", blocks, source_rate, rate, channel)


def require_samples(source: str, samples: np.ndarray) -> None:
    if samples.dtype.kind not in "fiu" or (samples.dtype.kind != "f" and samples.itemsize > 4):
        raise InputError(f"{source}: expected floats or 8, 16 or 32-bit PCM, got {samples.dtype}")
    if not (samples.ndim == 1 or (samples.ndim == 2 and min(samples.shape) <= MAX_ARRAY_CHANNELS)):
        raise InputError(f"{source}: expected 1 to {MAX_ARRAY_CHANNELS} channels, got shape {samples.shape}")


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


def missing_band(rate: int, band: tuple[float, float]) -> list[str]:
    """A remark, if audio at this rate cannot fill a detector's band."""
    low, high = band
    if not 0 < rate / 2 < high:
        return []
    share = min(1, (high - rate / 2) / (high - low))
    return [
        f"sampled at {rate:,} Hz, so nothing above {rate / 2:,g} Hz was recorded: {share:.0%} of the "
        f"detector's band ({low:,g} to {high:,g} Hz) is missing, and sounds there cannot be found"
    ]


def convert(
    source: str, blocks: Iterable[np.ndarray], source_rate: int, rate: int, channel: int | None
) -> Iterator[np.ndarray]:
    """From (frames, channels) blocks to mono at `rate`. Errors name the `source`."""
    if not 0 < rate <= source_rate * MAX_UPSAMPLING < np.inf:
        raise InputError(f"{source}: cannot resample from {source_rate} Hz to {rate} Hz")
    mono = downmix(_channels(source, blocks, source_rate, channel), source_rate)
    is_empty = True
    for block in mono if source_rate == rate else _resample(mono, source_rate, rate):
        if len(block):
            is_empty = False
            yield block
    if is_empty:
        raise InputError(f"{source}: holds no audio")


def _channels(
    source: str, blocks: Iterable[np.ndarray], rate: int, channel: int | None
) -> Iterator[np.ndarray]:
    """Float32 blocks of (channels, frames), with all channels or the one."""
    position = 0
    for block in blocks:
        channels = block.shape[1]
        if channel is not None and not 1 <= channel <= channels:
            raise InputError(f"{source}: has no channel {channel}; it has {channels}, counted from 1")
        floats = _to_float(block.T if channel is None else block.T[channel - 1 : channel])
        if block.dtype.kind == "f":
            _require_finite(source, floats.T, position, rate)
        position += len(block)
        yield floats


def _resample(blocks: Iterable[np.ndarray], source_rate: int, rate: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(source_rate, rate, 1, dtype="float32")
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _to_float(samples: np.ndarray) -> np.ndarray:
    """A float32 copy, with integer PCM scaled to [-1, 1)."""
    floats = samples.astype(np.float32, order="C")
    if samples.dtype.kind != "f":
        floats *= 2.0 ** (1 - 8 * samples.itemsize)
    if samples.dtype.kind == "u":
        floats -= 1
    return floats


def _require_finite(source: str, samples: np.ndarray, start: int, rate: int) -> None:
    if not (is_finite := np.isfinite(samples)).all():
        frame = start + np.argwhere(~is_finite)[0, 0]
        raise InputError(f"{source}: NaN or infinite sample at {frame / rate:.3f} s")
