"""List a set's recordings with their durations, or all that is wrong with them."""

from pathlib import Path

from sedlib.data.check import check_audio
from sedlib.data.labels.cells import guard_name
from sedlib.files import write_table
from sedlib.pipeline.job import data_settings, run
from sedlib.pipeline.snapshot import planned_audio


def main(name: str, channel: int | None, clips: Path) -> None:
    with planned_audio(name) as dataset:
        durations, findings = check_audio(dataset, data_settings(), channel=channel)
    findings.raise_errors()
    write_table(
        clips, ["filename", "duration"], zip(map(guard_name, durations), durations.values(), strict=True)
    )


run(main)
