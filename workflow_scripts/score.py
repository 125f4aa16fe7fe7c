"""Store a system's raw scores on a set."""

from pathlib import Path

from sedlib.data.scores import save_stream
from sedlib.data.stores import Store
from sedlib.inference.ensemble import Ensemble
from sedlib.jobs.devices import job_device
from sedlib.jobs.job import run
from sedlib.jobs.own_code import shared_code


def main(
    members: list[Path],
    taggers: list[Path],
    features: Path,
    score_types: list[str],
    raw: Path,
    tagger_tuning: Path | None = None,
    embeddings: Path | None = None,
) -> None:
    with job_device() as device:
        ensemble = Ensemble.of(members, taggers, tagger_tuning, code=shared_code()).to(device)
        store, embedded = Store(features), Store(embeddings) if embeddings else None
        save_stream(
            raw, ensemble.frames_of(store), score_types, ensemble.stream_store(store, score_types, embedded)
        )


run(main)
