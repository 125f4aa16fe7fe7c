"""Store a system's raw scores on a set."""

from pathlib import Path

from sedlib.data.scores import save_scores
from sedlib.data.stores import Store
from sedlib.ensemble import Ensemble
from sedlib.pipeline.devices import job_device
from sedlib.pipeline.job import run


def main(
    members: list[Path],
    taggers: list[Path],
    features: Path,
    views: list[str],
    raw: Path,
    tagger_tuning: Path | None = None,
    embeddings: Path | None = None,
) -> None:
    with job_device() as device:
        ensemble = Ensemble.of(members, taggers, tagger_tuning).to(device)
        save_scores(
            raw, ensemble.score_store(Store(features), views, Store(embeddings) if embeddings else None)
        )


run(main)
