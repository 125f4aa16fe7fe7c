"""Write a table of pseudo labels for a set."""

from pathlib import Path

from sedlib.data.labels import read_labels, write_labels
from sedlib.data.stores import Store
from sedlib.decoding.choices import Tuning
from sedlib.inference.ensemble import Ensemble
from sedlib.inference.labelling import Criterion, label_store
from sedlib.jobs.devices import job_device
from sedlib.jobs.job import run


def main(
    members: list[Path],
    taggers: list[Path],
    tuning: Path,
    features: Path,
    criterion: Criterion,
    table: Path,
    tagger_tuning: Path | None = None,
    truth: Path | None = None,
    embeddings: Path | None = None,
) -> None:
    known, embedded = read_labels(truth) if truth else None, Store(embeddings) if embeddings else None
    with job_device() as device:
        ensemble = Ensemble.of(members, taggers, tagger_tuning).to(device)
        write_labels(
            table, label_store(ensemble, Tuning.load(tuning), criterion, Store(features), known, embedded)
        )


run(main)
