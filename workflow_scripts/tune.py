"""Tune a system's decoding on its validation scores."""

from pathlib import Path

from sedlib.config.data import Kind
from sedlib.config.tuning import PseudoLabelGrid
from sedlib.data.labels import read_labels
from sedlib.data.scores import load_scores
from sedlib.decoding.fixed import fixed_tuning
from sedlib.decoding.tuning import Tuning, tune
from sedlib.jobs.job import run


def main(
    raw: Path,
    labels: Path,
    grid: PseudoLabelGrid,
    criteria: list[str],
    kind: Kind,
    fixed_median: float | None,
    tuning: Path,
    tagger_tuning: Path | None = None,
) -> None:
    if fixed_median is not None:
        fixed_tuning(load_scores(raw), criteria, fixed_median).save(tuning)
        return
    inherited = Tuning.load(tagger_tuning).tag_thresholds if tagger_tuning else None
    tune(load_scores(raw), read_labels(labels), grid, criteria, inherited, weak=kind == "weak").save(tuning)


run(main)
