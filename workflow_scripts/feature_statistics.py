"""Measure the training sets' features."""

from pathlib import Path

from sedlib.data.stores import Store
from sedlib.features import Statistics
from sedlib.files import write_json
from sedlib.pipeline.job import run


def main(features: list[Path], statistics: Path) -> None:
    write_json(statistics, Statistics.of([Store(path) for path in features]).model_dump())


run(main)
