"""Store a set's audio, resampled and cut into windows."""

from pathlib import Path

from sedlib.config.audio import AudioSettings
from sedlib.data.audio import stream
from sedlib.data.corpus import resolve_set
from sedlib.data.stores import write_audio
from sedlib.pipeline.job import data_settings, run


def main(name: str, settings: AudioSettings, audio: Path) -> None:
    recordings = resolve_set(data_settings(), name).recordings
    streams = {key: stream(path, settings.sample_rate, settings.channel) for key, path in recordings.items()}
    write_audio(audio, streams, settings)


run(main)
