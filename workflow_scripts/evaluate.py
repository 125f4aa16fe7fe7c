"""Decode a set's raw scores, and score the result."""

from pathlib import Path

from sedlib.data.labels import read_labels, write_labels
from sedlib.data.scores import load_scores, save_scores
from sedlib.decoding.choices import Tuning
from sedlib.decoding.decode import detect_tags, process, threshold
from sedlib.jobs.job import run
from sedlib.metrics.summary import summarise
from sedlib.util.files import write_json


def main(
    raw: Path, tuning: Path, labels: Path, timed: bool, events: Path, scores: Path, metrics: Path
) -> None:
    raw_scores, tuned = load_scores(raw), Tuning.load(tuning)
    processed = {criterion: process(raw_scores, tuned, criterion) for criterion in tuned.choices}
    detected = threshold(processed["collar_f1"], tuned.thresholds("collar_f1"))
    entry = summarise(
        read_labels(labels),
        raw_scores["tags"].durations,
        psds1=processed["psds1"] if timed else None,
        psds2=processed["psds2"] if timed else None,
        events=detected if timed else None,
        tags=detect_tags(raw_scores, tuned),
        classes=raw_scores["tags"].classes,
        intervals=True,
    )
    write_labels(events, detected, scored=True)
    save_scores(scores, processed)
    write_json(metrics, entry)


run(main)
