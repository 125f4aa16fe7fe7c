"""Store a teacher's probabilities for each frame of a training set."""

from pathlib import Path

from sedlib.data.stores import Store, write_features
from sedlib.inference.ensemble import Ensemble
from sedlib.inference.labelling import soft_labels
from sedlib.jobs.devices import job_device
from sedlib.jobs.job import run
from sedlib.jobs.own_code import shared_code


def main(members: list[Path], features: Path, labels: Path, embeddings: Path | None = None) -> None:
    store, embedded = Store(features), Store(embeddings) if embeddings else None
    with job_device() as device:
        ensemble = Ensemble.of(members, code=shared_code()).to(device)
        write_features(labels, soft_labels(ensemble, store, embedded), store.index)


run(main)
