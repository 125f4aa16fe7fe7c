"""List a set's recordings, or its parts of them, with their durations, or all that is wrong with them."""

from pathlib import Path

from sedlib.data.corpus.check import check_audio
from sedlib.data.labels.cells import escape_name
from sedlib.jobs.job import data_settings, run
from sedlib.jobs.snapshot import planned_audio
from sedlib.util.files import write_table


def main(name: str, channel: int | None, clips: Path) -> None:
    with planned_audio(name) as dataset:
        durations, findings = check_audio(dataset, data_settings(), channel=channel)
    findings.raise_errors()
    durations = dataset.part_durations(durations)
    write_table(
        clips, ["filename", "duration"], zip(map(escape_name, durations), durations.values(), strict=True)
    )


run(main)
