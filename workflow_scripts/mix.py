"""Mix the short clips of class folders into backgrounds, as a set with strong labels."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from sedlib.config.audio import AudioSettings
from sedlib.data.corpus.check import check_audio
from sedlib.data.corpus.findings import Findings
from sedlib.data.labels import write_labels
from sedlib.jobs.job import data_settings, run
from sedlib.jobs.snapshot import planned_audio
from sedlib.recipes.mixed_stores import store_mixed
from sedlib.recipes.mixing import mixed_sets
from sedlib.util.files import write_json, write_table


def main(
    role: str,
    sources: list[str],
    settings: list[AudioSettings],
    audio: list[Path],
    clips: Path,
    labels: Path,
    findings: Path,
) -> None:
    """There is a store for each of the `settings`, of which the first are the project's own."""
    own = settings[0]
    with ExitStack() as unchanged:
        datasets = {one: unchanged.enter_context(planned_audio(one)) for one in sources}
        for dataset in datasets.values():
            _, found = check_audio(dataset, data_settings(), channel=own.channel)
            (found + Findings(list(dataset.faults))).raise_errors()
        (mixed,) = (one for one in mixed_sets(datasets, own.clip_seconds).values() if one.role == role)
        truth = store_mixed(mixed, own, dict(zip(audio, settings, strict=True)))
    write_table(clips, ["filename", "duration"], ((file, own.clip_seconds) for file in truth))
    write_labels(labels, truth)
    write_json(findings, asdict(Findings(counts={"recordings": len(truth), "missing": 0})))


run(main)
