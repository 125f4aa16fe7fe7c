"""The demo's corpus: generated sounds in DESED's layout."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from sedlib.config.data import DataSettings, DemoSettings, SetSettings
from sedlib.data.labels import write_labels
from sedlib.data.records import Labels
from sedlib.data.synthesis.noise import coloured_noise, shaped_noise
from sedlib.data.synthesis.soundscapes import Mixer, write_clip
from sedlib.util.files import write_text

SYNTHETIC_SPREAD = 0.3
"""The share of each sound's range that the synthetic set covers, which leaves self-training room to gain."""


@dataclass(frozen=True)
class Voice:
    """Draws the parameters of one sound from the middle `spread` of their ranges."""

    rng: np.random.Generator
    spread: float
    rate: int
    time: np.ndarray

    def between(self, low: float, high: float) -> float:
        return low * (high / low) ** (0.5 + self.spread * self.rng.uniform(-0.5, 0.5))

    def cycle(self, low_hz: float, high_hz: float) -> np.ndarray:
        """A ramp from 0 to 1 that repeats."""
        return self.time * self.between(low_hz, high_hz) % 1

    def tone(self, hz: np.ndarray | float, harmonics: int) -> np.ndarray:
        phase = (np.cumsum(np.broadcast_to(hz, self.time.shape)) / self.rate % 1).astype(np.float32)
        order = np.arange(1, harmonics + 1, dtype=np.float32)[:, None]
        return (np.sin(2 * np.pi * order * phase) / order).sum(axis=0)

    def noise(self, centre_hz: float, octaves: float) -> np.ndarray:
        length = len(self.time)
        return shaped_noise(
            self.rng, length, self.rate, lambda hz: np.exp(-((np.log2(hz / centre_hz) / octaves) ** 2))
        )


def alarm(voice: Voice) -> np.ndarray:
    return voice.tone(voice.between(700, 2200), 3) * (voice.cycle(6, 12) < 0.65)


def bird(voice: Voice) -> np.ndarray:
    sweep = voice.cycle(7, 16)
    return voice.tone(voice.between(2000, 4500) * (1 + 0.5 * sweep), 1) * np.sin(np.pi * sweep)


def engine(voice: Voice) -> np.ndarray:
    return voice.tone(voice.between(70, 200), 10) * (1 - 0.4 * voice.cycle(8, 25))


def rattle(voice: Voice) -> np.ndarray:
    return voice.noise(voice.between(600, 2400), 1.2) * np.exp(-6 * voice.cycle(10, 22))


def steam(voice: Voice) -> np.ndarray:
    return voice.noise(voice.between(2500, 6500), voice.between(0.25, 0.6))


SOUNDS = (alarm, bird, engine, rattle, steam)


def demo_data(root: Path, settings: DemoSettings) -> DataSettings:
    """The sets that `write_demo` writes under `root`."""
    return DataSettings(root=root, sets={name: _set_settings(name) for name in settings.clips})


def write_demo(root: Path, settings: DemoSettings, sample_rate: int = 16_000) -> None:
    for name, place in demo_data(root, settings).sets.items():
        labels = _write_audio(root / place.audio, name, settings, sample_rate)
        assert isinstance(place.labels, Path)
        if place.truth:
            write_labels(root / place.truth, labels)
        if place.kind == "unlabelled":
            write_text(root / place.labels, "\n".join(["filename", *labels, ""]))
        elif place.kind == "weak":
            rows = [f"{file}\t{','.join(sorted(clip.tags))}" for file, clip in labels.items()]
            write_text(root / place.labels, "\n".join(["filename\tevent_labels", *rows, ""]))
        else:
            write_labels(root / place.labels, labels)


def _set_settings(name: str) -> SetSettings:
    role = (
        name.removeprefix("synthetic_") if name in ("validation", "synthetic_validation", "eval") else "train"
    )
    withheld = name in ("weak", "unlabelled")
    return SetSettings.model_validate(
        {
            "audio": f"audio/{role}/{name}",
            "labels": f"metadata/{role}/{name}.tsv",
            "role": role,
            "kind": name if withheld else "strong",
            "origin": "synthetic" if name.startswith("synthetic") else "real",
            "truth": f"withheld/{name}.tsv" if withheld else None,
        }
    )


def _write_audio(folder: Path, name: str, settings: DemoSettings, rate: int) -> Labels:
    dry = name.startswith("synthetic")
    spread = SYNTHETIC_SPREAD if dry else 1.0
    mixer = Mixer(
        events={
            sound.__name__: partial(_event, sound, spread, rate, settings.event_seconds) for sound in SOUNDS
        },
        background=partial(coloured_noise, round(settings.seconds * rate), rate),
        rate=rate,
        seconds=settings.seconds,
        snr_db=(6, 18),
        max_events=settings.most_events,
        empty_share=0.08,
    )
    labels = {}
    for index in range(settings.clips[name]):
        rng = np.random.default_rng([zlib.crc32(name.encode()), index])
        file = f"{name}_{index:05}.wav"
        samples, labels[file] = mixer(rng)
        write_clip(folder / file, samples if dry else _room_and_microphone(rng, samples, rate), rate, rng)
    return labels


def _event(
    sound: Callable[[Voice], np.ndarray],
    spread: float,
    rate: int,
    seconds: tuple[float, float],
    rng: np.random.Generator,
) -> np.ndarray:
    time = np.arange(round(rng.uniform(min(seconds), max(seconds)) * rate), dtype=np.float32) / rate
    fade = np.minimum(1, np.minimum(time, time[::-1]) / 0.01)
    return sound(Voice(rng, spread, rate, time)) * fade


def _room_and_microphone(rng: np.random.Generator, samples: np.ndarray, rate: int) -> np.ndarray:
    """Add a short echo tail and a smooth frequency response."""
    time = np.arange(rate // 12) / rate
    response = rng.standard_normal(len(time)) * 10 ** (-3 * time / rng.uniform(0.05, 0.2))
    response *= 10 ** (-rng.uniform(3, 12) / 20) / np.linalg.norm(response)
    response[0] = 1
    size = 1 << (len(samples) + len(time)).bit_length()
    gains = 10 ** (rng.uniform(-6, 6, 7) / 20)
    gain = np.interp(np.linspace(0, 1, size // 2 + 1), np.linspace(0, 1, 7) ** 2, gains).astype(np.float32)
    spectrum = np.fft.rfft(samples, size) * np.fft.rfft(response.astype(np.float32), size)
    return np.fft.irfft(spectrum * gain)[: len(samples)]
