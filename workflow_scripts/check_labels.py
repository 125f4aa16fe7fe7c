"""Write a set's labels as one clean table, or list all that is wrong with them."""

from dataclasses import asdict
from pathlib import Path

from sedlib.data.corpus.check import check_labels
from sedlib.data.corpus.findings import Findings
from sedlib.data.labels import read_durations, write_labels
from sedlib.jobs.job import run
from sedlib.jobs.snapshot import planned_set
from sedlib.util.files import write_json
from sedlib.util.progress import say


def main(name: str, clips: Path, labels: Path, findings: Path) -> None:
    dataset = planned_set(name)
    clean, found = check_labels(dataset, read_durations(clips) | dataset.shared_durations)
    found.raise_errors()
    found += Findings(counts={"recordings": len(clean), "missing": len(dataset.missing)})
    if found.warnings:
        say(f"{name}: {len(found.warnings)} warnings about the labels; see {findings}")
    write_labels(labels, dataset.part_labels(clean))
    write_json(findings, asdict(found))


run(main)
