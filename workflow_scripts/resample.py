"""Store a set's audio, resampled and cut into windows."""

from pathlib import Path

from sedlib.config.audio import AudioSettings
from sedlib.data.audio.reading import stream
from sedlib.data.stores import write_audio
from sedlib.jobs.job import run
from sedlib.jobs.snapshot import planned_audio


def main(name: str, settings: AudioSettings, audio: Path) -> None:
    with planned_audio(name) as dataset:
        rate, recordings = settings.sample_rate, dataset.recordings
        streams = {key: stream(path, rate, settings.channel) for key, path in recordings.items()}
        write_audio(audio, streams, settings)


run(main)
