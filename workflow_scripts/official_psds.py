"""Compute the 50-threshold PSDS with psds_eval itself."""

from pathlib import Path

from sedlib.data.labels import read_labels
from sedlib.data.scores import load_scores
from sedlib.jobs.job import run
from sedlib.metrics.official import official_psds
from sedlib.util.files import write_json


def main(scores: Path, labels: Path, official: Path) -> None:
    stored = load_scores(scores)
    first, second = stored["psds1"], stored["psds2"]
    write_json(
        official,
        official_psds(read_labels(labels), first.durations, psds1=first, psds2=second, classes=first.classes),
    )


run(main)
