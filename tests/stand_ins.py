"""Small stores and signatures for tests."""

import numpy as np

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.data.stores import Store, write_audio, write_features
from sedlib.models.front_end import Statistics
from sedlib.models.weights import DataSpec

RATE = 1000
DATA_SPEC = DataSpec(
    classes=("high", "low"),
    audio=AudioSettings(sample_rate=RATE),
    features=FeatureSettings(bands=16, low_hz=0),
    statistics=Statistics(mean=(-5,) * 16, std=(4,) * 16, quiet_peak=0.01),
)
HERTZ = {"high": 400, "low": 100}


def render(clip, seconds=10.0, noise=1e-3):
    """Each event is a tone at its class's pitch."""
    time = np.arange(round(seconds * RATE)) / RATE
    audio = noise * np.random.default_rng(0).standard_normal(len(time))
    for event in clip.events:
        audio += np.sin(2 * np.pi * HERTZ[event.label] * time) * (event.onset <= time) * (time < event.offset)
    return audio.astype(np.float32)


def audio_store(path, recordings, settings=DATA_SPEC.audio):
    write_audio(path, {name: [audio] for name, audio in recordings.items()}, settings)
    return Store(path)


def feature_store(path, audio):
    write_features(path, map(DATA_SPEC.front_end().extract, audio), audio.index)
    return Store(path)
