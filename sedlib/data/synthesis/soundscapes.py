"""Mix isolated events and backgrounds into clips with strong labels."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedlib.data.labels.repair import merge_events
from sedlib.data.records import Clip, Event
from sedlib.util.files import atomic

Sound = Callable[[np.random.Generator], np.ndarray]
"""Draws mono samples at the mixer's rate."""

ACTIVE_DB = 25
"""A source is active where it is within this many decibels of its loudest frame."""
FRAMES_PER_GAP = 20


@dataclass(frozen=True)
class Mixer:
    events: Mapping[str, Sound]
    background: Sound
    rate: int = 16_000
    seconds: float = 10.0
    snr_db: tuple[float, float] = (6.0, 20.0)
    max_events: int = 3
    empty_share: float = 0.05
    gap: float = 0.2
    """Pauses up to this many seconds do not end an event."""

    def __call__(self, rng: np.random.Generator) -> tuple[np.ndarray, Clip]:
        """One clip and its labels. A class repeats only when every class has sounded."""
        length = round(self.seconds * self.rate)
        mixture = np.resize(excerpt(rng, self.background(rng), length), length).astype(np.float32)
        mixture /= _level(mixture)
        count = 0 if rng.random() < self.empty_share else int(rng.integers(self.max_events)) + 1
        classes, events = sorted(self.events), []
        for index in np.resize(rng.permutation(len(classes)), count):
            label = classes[index]
            source, spans = self._isolate(excerpt(rng, self.events[label](rng), length))
            start = int(rng.integers(length - len(source) + 1))
            mixture[start : start + len(source)] += source * 10 ** (rng.uniform(*self.snr_db) / 20)
            events += [Event(on, off, label) for on, off in ((start + spans) / self.rate).tolist()]
        return mixture, Clip(merge_events(events, self.gap))

    def _isolate(self, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The source without its quiet ends, at unit level, and its active (spans, 2) in samples."""
        frame = max(1, round(self.gap * self.rate / FRAMES_PER_GAP))
        power = np.square(np.pad(source, (0, -len(source) % frame))).reshape(-1, frame).mean(axis=1)
        active = power > power.max(initial=0) * 10 ** (-ACTIVE_DB / 10)
        if not active.any():
            return source[:0], np.empty((0, 2))
        spans = np.minimum(np.flatnonzero(np.diff(np.pad(active, 1))) * frame, len(source)).reshape(-1, 2)
        first, last = spans[0, 0], spans[-1, 1]
        return source[first:last] / np.sqrt(power[active].mean()), spans - first


def excerpt(rng: np.random.Generator, samples: np.ndarray, length: int) -> np.ndarray:
    """A random stretch of at most `length` samples."""
    start = rng.integers(max(0, len(samples) - length) + 1)
    return samples[start : start + length]


def write_clip(path: Path, samples: np.ndarray, rate: int, rng: np.random.Generator) -> None:
    """Save a mixture at a random level below full scale."""
    import soundfile  # here, so that making a plan needs no audio library

    gain = rng.uniform(0.2, 0.95) / max(np.abs(samples).max(), 1e-9)
    sound = io.BytesIO()  # given a path, soundfile waits for the disk; given a file, it hides its errors
    soundfile.write(sound, samples * gain, rate, subtype="PCM_16", format="WAV")
    with atomic(path) as partial:
        partial.write_bytes(sound.getbuffer())


def _level(samples: np.ndarray) -> float:
    return float(np.sqrt(np.square(samples).mean())) or 1.0
