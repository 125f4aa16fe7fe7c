"""The one way to cut a recording into windows, and to join the windows' scores again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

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


def cut(blocks: Iterable[np.ndarray], settings: AudioSettings) -> Iterator[Window]:
    """Overlapping windows over a stream of audio. The last one is moved back to end with the recording."""
    length = window_length(settings)
    grid = max(1, length // GRID)
    stride = min(length, grid * round(GRID * (1 - settings.overlap)))
    held, first = np.empty(0, np.float32), 0  # the audio from sample `first` on
    start = covered = 0
    for block in blocks:
        held = np.concatenate([held, block])
        while start + length <= first + len(held):
            held, first = held[start - first :], start
            yield Window.normalised(start, held[:length])
            covered, start = start + length, start + stride
    end = first + len(held)
    if end > covered:
        start = min(start, max(0, -((length - end) // grid) * grid))
        yield Window.normalised(start, held[start - first :])


class Stitcher:
    """Averages the frame scores of a recording's windows, trusting each window's middle most."""

    def __init__(self, frame: int) -> None:
        self.frame = frame  # in samples
        self.first = 0  # the earliest frame that a later window may still change
        self.total: np.ndarray = np.zeros(0)
        self.weight: np.ndarray = np.zeros(0)

    def add(self, start: int, length: int, scores: np.ndarray) -> np.ndarray:
        """Take the next window's (..., frames) scores, and return the frames that are now final."""
        first, end = start // self.frame, -(-(start + length) // self.frame)
        final = self.take(first - self.first) if self.total.size else scores[..., :0]
        nearest = np.rint(np.arange(first, end) - start / self.frame).astype(int)
        weight = np.hanning(end - first + 2)[1:-1]
        total = scores[..., nearest.clip(0, -(-length // self.frame) - 1)] * weight
        total[..., : len(self.weight)] += self.total
        weight[: len(self.weight)] += self.weight
        self.first, self.total, self.weight = first, total, weight
        return final

    def take(self, frames: int | None = None) -> np.ndarray:
        """Hand over the next `frames` frames, or all that are left at the end of the recording."""
        frames = len(self.weight) if frames is None else frames
        final = (self.total[..., :frames] / self.weight[:frames]).astype(np.float32)
        self.total, self.weight = self.total[..., frames:], self.weight[frames:]
        return final
