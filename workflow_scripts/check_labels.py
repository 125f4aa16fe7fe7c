"""Write a set's labels as one clean table, or list all that is wrong with them."""

from dataclasses import asdict
from pathlib import Path

from sedlib.data.check import check_labels
from sedlib.data.findings import Findings
from sedlib.data.labels import read_durations, write_labels
from sedlib.files import write_json
from sedlib.pipeline.job import run
from sedlib.pipeline.snapshot import planned_set
from sedlib.progress import say


def main(name: str, clips: Path, labels: Path, findings: Path) -> None:
    dataset = planned_set(name)
    clean, found = check_labels(dataset, read_durations(clips))
    found.raise_errors()
    found += Findings(counts={"recordings": len(clean), "missing": len(dataset.missing)})
    if found.warnings:
        say(f"{name}: {len(found.warnings)} warnings about the labels; see {findings}")
    write_labels(labels, clean)
    write_json(findings, asdict(found))


run(main)
