"""The one way to cut a recording into windows, and to join the windows' scores again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from sedlib.config.audio import AudioSettings

FULL_SCALE = 32767
PEAK_MARGIN = 1e-3  # added to the peak by which a window is divided
GRID = 50  # windows start on multiples of a fiftieth of their length


@dataclass(frozen=True)
class Window:
    start: int  # in samples
    samples: np.ndarray  # int16, without offset, normalised by the peak
    peak: float

    @classmethod
    def normalised(cls, start: int, audio: np.ndarray) -> "Window":
        samples, peak = to_full_scale(audio)
        return cls(start, samples.astype(np.int16), peak.item())


def to_full_scale(audio: Any, library: ModuleType = np) -> tuple[Any, Any]:
    """(..., samples) as a `Window` holds them, and their (..., 1) peaks. `library` is numpy or torch."""
    audio = audio - audio.mean(-1)[..., None]
    peak = library.amax(abs(audio), -1)[..., None]
    audio *= FULL_SCALE / (peak + PEAK_MARGIN)
    return library.round(audio, out=audio), peak


def window_length(settings: AudioSettings) -> int:
    return round(settings.clip_seconds * settings.sample_rate)


def window_grid(settings: AudioSettings) -> int:
    return max(1, window_length(settings) // GRID)


def window_step(settings: AudioSettings) -> int:
    """Samples from the start of one window to that of the next."""
    return min(window_length(settings), window_grid(settings) * round(GRID * (1 - settings.overlap)))


def cut(blocks: Iterable[np.ndarray], settings: AudioSettings) -> Iterator[Window]:
    """Overlapping windows over a stream of audio. The last one is moved back to end with the recording."""
    length, grid, step = window_length(settings), window_grid(settings), window_step(settings)
    held, first, end = [np.empty(0, np.float32)], 0, 0  # the audio from sample `first` to `end`
    start = covered = 0
    for block in blocks:
        held.append(block)
        end += len(block)
        while start + length <= end:
            audio = np.concatenate(held) if len(held) > 1 else held[0]
            held, first = [audio[start - first :]], start
            yield Window.normalised(start, held[0][:length])
            covered, start = start + length, start + step
    if end > covered:
        start = min(start, max(0, -((length - end) // grid) * grid))
        yield Window.normalised(start, np.concatenate(held)[start - first :])


class ScoredWindow(NamedTuple):
    start: int  # in samples
    length: int
    values: np.ndarray  # (..., frames)


@dataclass(frozen=True)
class Frames:
    """The next values of a recording."""

    first: int
    values: np.ndarray  # (..., frames)
    end: float | None = None  # in seconds, with the recording's last frames


def stitch(windows: Iterable[ScoredWindow], frame: int, rate: int) -> Iterator[Frames]:
    """Average a recording's windows on frames of `frame` samples, trusting each window's middle most.

    Each window settles the frames before its start, as no later one starts earlier.
    """
    held = 0  # the first frame of the weighted sums
    total: np.ndarray = np.zeros(0)
    weight: np.ndarray = np.zeros(0)
    for start, length, values in windows:
        first, stop = start // frame, -(-(start + length) // frame)
        nearest = np.rint(np.arange(first, stop) - start / frame).astype(int)
        new_weight = np.hanning(stop - first + 2)[1:-1]
        new_total = values[..., nearest.clip(0, -(-length // frame) - 1)] * new_weight
        if len(weight):
            settled = first - held
            yield Frames(held, (total[..., :settled] / weight[:settled]).astype(np.float32))
            shared = len(weight) - settled
            new_total[..., :shared] += total[..., settled:]
            new_weight[:shared] += weight[settled:]
        held, total, weight = first, new_total, new_weight
    yield Frames(held, (total / weight).astype(np.float32), (start + length) / rate)
