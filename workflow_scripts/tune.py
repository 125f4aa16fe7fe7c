"""Tune a system's decoding on its validation scores."""

from pathlib import Path

from sedlib.config.data import Kind
from sedlib.config.tuning import PseudoLabelGrid
from sedlib.data.labels import read_labels
from sedlib.data.scores import load_scores
from sedlib.decoding.tuning import Tuning, tune
from sedlib.pipeline.job import run


def main(
    raw: Path,
    labels: Path,
    grid: PseudoLabelGrid,
    criteria: list[str],
    kind: Kind,
    tuning: Path,
    tagger_tuning: Path | None = None,
) -> None:
    inherited = Tuning.load(tagger_tuning).tag_thresholds if tagger_tuning else None
    tune(load_scores(raw), read_labels(labels), grid, criteria, inherited, weak=kind == "weak").save(tuning)


run(main)
