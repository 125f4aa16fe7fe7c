"""Put a system's networks and tuning into one file."""

from pathlib import Path

from sedlib.decoding.choices import Tuning
from sedlib.inference.detector import Detector
from sedlib.inference.ensemble import Ensemble
from sedlib.jobs.job import run
from sedlib.jobs.own_code import shared_code


def main(
    members: list[Path],
    taggers: list[Path],
    tuning: Path,
    detector: Path,
    tagger_tuning: Path | None = None,
    encoder: Path | None = None,
) -> None:
    ensemble = Ensemble.of(members, taggers, tagger_tuning, encoder, shared_code())
    Detector(ensemble, Tuning.load(tuning)).save(detector)


run(main)
