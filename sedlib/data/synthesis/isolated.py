"""Mixes the short clips of class folders into backgrounds, so that a detector hears where sounds begin."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from statistics import median

import numpy as np
from scipy.ndimage import binary_closing, binary_dilation

from sedlib.config.audio import AudioSettings
from sedlib.data.audio.reading import probe, read
from sedlib.data.records import Clip
from sedlib.data.synthesis.from_folders import excerpts_from
from sedlib.data.synthesis.noise import coloured_noise
from sedlib.data.synthesis.soundscapes import Mixer, Sound

SNR_DB = 0, 24
MOST_EVENTS = 30
GAP_SHARE = 0.02  # of a window: shorter pauses do not end an event
NOISE_SHARE = 0.25  # of the backgrounds are generated, even if there are recorded ones
FRAMES_A_GAP = 10
BINS_A_BAND = 16  # with fewer, noise flickers too much
STANDS_OUT_DB = 14
"""A clip holds some background of its own if a band rises this far above its quiet frames."""


def isolated_mixer(
    clips: Mapping[str, Sequence[Path]], backgrounds: Sequence[Path], audio: AudioSettings
) -> Mixer:
    """Of the `clips` of each class. Events fill about half of a window."""
    rate, seconds, gap = audio.sample_rate, audio.clip_seconds, GAP_SHARE * audio.clip_seconds

    @lru_cache(256)
    def sound(path: Path) -> np.ndarray:
        return without_background(read(path, rate, audio.channel), round(gap * rate))

    def one_of(paths: Sequence[Path], rng: np.random.Generator) -> np.ndarray:
        return sound(paths[int(rng.integers(len(paths)))])

    typical = median(probe(paths[0]).duration for paths in clips.values())
    return Mixer(
        events={label: partial(one_of, paths) for label, paths in clips.items()},
        background=background_of(backgrounds, audio),
        rate=rate,
        seconds=seconds,
        snr_db=SNR_DB,
        max_events=min(max(round(seconds / typical), 2), MOST_EVENTS),
        gap=gap,
    )


def mixture(mixer: Mixer, number: int, seed: int) -> tuple[np.ndarray, Clip]:
    """The first mixtures hold one class each, so that none is missing."""
    if number < len(mixer.events):
        label = sorted(mixer.events)[number]
        mixer = replace(mixer, events={label: mixer.events[label]}, max_events=1, empty_share=0)
    samples, clip = mixer(np.random.default_rng([seed, number]))
    return samples * np.float32(0.5 / max(np.abs(samples).max(), 1e-9)), clip


def background_of(paths: Sequence[Path], audio: AudioSettings) -> Sound:
    durations = {path: probe(path).duration for path in paths}
    recorded = excerpts_from(durations, audio.sample_rate, audio.clip_seconds, audio.channel)

    def draw(rng: np.random.Generator) -> np.ndarray:
        if paths and rng.random() > NOISE_SHARE:
            return recorded(rng)
        return coloured_noise(round(audio.clip_seconds * audio.sample_rate), audio.sample_rate, rng)

    return draw


def without_background(samples: np.ndarray, gap: int) -> np.ndarray:
    """Silence the stretches, at least `gap` long, in which nothing stands out. A steady sound stays."""
    samples = samples - samples.mean()
    frame = max(4 * BINS_A_BAND, gap // FRAMES_A_GAP)
    frames = np.pad(samples, (0, -len(samples) % frame), "reflect").reshape(-1, frame)
    power = np.abs(np.fft.rfft(frames * np.hanning(frame))) ** 2
    power += 1e-5 * power.max() + 1e-30  # 50 dB down, nothing is heard
    rise = power / np.quantile(power, 0.3, axis=0)
    bands = np.array_split(rise, rise.shape[1] // BINS_A_BAND, axis=1)
    decibels = 10 * np.log10([band.mean(1) for band in bands])
    contrast = (decibels - np.quantile(decibels, 0.2, axis=1, keepdims=True)).max(0)
    if contrast.max() < STANDS_OUT_DB:
        return samples
    # The ends count as sound, so that only a long quiet start or end is cut.
    sounding = np.pad(contrast > STANDS_OUT_DB / 2, FRAMES_A_GAP, constant_values=True)
    sounding = binary_dilation(binary_closing(sounding, np.ones(FRAMES_A_GAP))[FRAMES_A_GAP:-FRAMES_A_GAP])
    fade = np.interp(np.arange(len(samples)), (np.arange(len(frames)) + 0.5) * frame, sounding)
    return (samples * fade).astype(np.float32)
