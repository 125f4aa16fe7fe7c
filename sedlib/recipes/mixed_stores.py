"""Writes the audio of a mixed set."""

import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from sedlib.config.audio import AudioSettings
from sedlib.data.audio.reading import stream_array
from sedlib.data.records import Labels
from sedlib.data.stores import write_audio
from sedlib.data.synthesis.isolated import isolated_mixer, mixture
from sedlib.recipes.mixing import MixedSet


def store_mixed(mixed: MixedSet, own: AudioSettings, stores: Mapping[Path, AudioSettings]) -> Labels:
    """All `stores` hold the same mixtures, each as long as a window of the project's `own` settings."""
    highest = max(settings.sample_rate for settings in stores.values())
    mixer = isolated_mixer(mixed.clips, mixed.backgrounds, own.model_copy(update={"sample_rate": highest}))
    names, labels = [f"{mixed.name}_{number:05}.wav" for number in range(mixed.size)], Labels()

    def blocks(number: int, rate: int) -> Iterator[np.ndarray]:
        samples, labels[names[number]] = mixture(mixer, number, zlib.crc32(mixed.name.encode()))
        yield from stream_array(samples, highest, rate)

    for path, settings in stores.items():
        streams = {name: blocks(number, settings.sample_rate) for number, name in enumerate(names)}
        write_audio(path, streams, settings)
    return labels
