"""Add to the labels what a first model finds: where they stop early, and where tags sound."""

from pathlib import Path

from sedlib.config.data import Kind
from sedlib.data.labels import read_labels, write_labels
from sedlib.data.stores import Store
from sedlib.inference.first_model.completion import completed
from sedlib.jobs.job import run
from sedlib.util.files import write_json
from sedlib.util.progress import say


def main(
    kinds: dict[str, Kind], features: list[Path], given: list[Path], labels: list[Path], notes: Path
) -> None:
    """The lists follow the alphabetical order of the sets, whose `kinds` are given by name."""
    names = sorted(kinds)
    stores = dict(zip(names, map(Store, features), strict=True))
    result, sentences = completed(kinds, stores, dict(zip(names, map(read_labels, given), strict=True)))
    for name, path in zip(names, labels, strict=True):
        write_labels(path, result[name])
    write_json(notes, {"notes": sentences})
    for sentence in sentences:
        say(sentence)


run(main)
