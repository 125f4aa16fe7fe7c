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
    training_labels: list[Path],
    grid: PseudoLabelGrid,
    criteria: list[str],
    kind: Kind,
    fixed_median: float | None,
    tuning: Path,
    tagger_tuning: Path | None = None,
) -> None:
    truth, trained_on = read_labels(labels), list(map(read_labels, training_labels))
    if fixed_median is not None:
        tuned = fixed_tuning(load_scores(raw), criteria, fixed_median)
    else:
        inherited = Tuning.load(tagger_tuning).tag_thresholds if tagger_tuning else None
        tuned = tune(
            load_scores(raw), truth, grid, criteria, inherited, weak=kind == "weak", trained_on=trained_on
        )
    tuned.with_bands([truth, *trained_on]).save(tuning)


run(main)
