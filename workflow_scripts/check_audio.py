"""List a set's recordings with their durations, or all that is wrong with them."""

from pathlib import Path

from sedlib.data.check import check_audio
from sedlib.data.corpus import resolve_set
from sedlib.files import write_table
from sedlib.pipeline.job import data_settings, run


def main(name: str, channel: int | None, clips: Path) -> None:
    data = data_settings()
    durations, findings = check_audio(resolve_set(data, name), data, channel=channel)
    findings.raise_errors()
    write_table(clips, ["filename", "duration"], durations.items())


run(main)
