"""Store a set's audio, resampled and cut into windows."""

from pathlib import Path

from sedlib.config.audio import AudioSettings
from sedlib.data.corpus.streams import part_streams
from sedlib.data.stores import write_audio
from sedlib.jobs.job import run
from sedlib.jobs.snapshot import planned_audio


def main(name: str, settings: AudioSettings, audio: Path) -> None:
    with planned_audio(name) as dataset:
        write_audio(audio, part_streams(dataset, settings.sample_rate, settings.channel), settings)


run(main)
