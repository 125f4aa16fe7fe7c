"""Decode a set's raw scores, and score the result."""

from pathlib import Path

from sedlib.data.labels import read_labels, write_labels
from sedlib.data.scores import load_scores, save_scores
from sedlib.decoding.choices import Tuning
from sedlib.decoding.evaluation import evaluate
from sedlib.jobs.job import run
from sedlib.metrics.text import printed_notes
from sedlib.util.files import write_json
from sedlib.util.progress import say


def main(
    raw: Path, tuning: Path, labels: Path, timed: bool, events: Path, scores: Path, metrics: Path
) -> None:
    result = evaluate(load_scores(raw), Tuning.load(tuning), read_labels(labels), timed)
    write_labels(events, result.events, scored=True)
    save_scores(scores, result.scores)
    write_json(metrics, result.metrics)
    for note in printed_notes(result.metrics):
        say(note)


run(main)
