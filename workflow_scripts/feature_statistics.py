"""Measure the training sets' features."""

from pathlib import Path

from sedlib.data.stores import Store
from sedlib.features import Statistics
from sedlib.files import write_json
from sedlib.pipeline.job import run


def main(stores: list[Path], of_bands: bool, statistics: Path) -> None:
    measure = Statistics.of if of_bands else Statistics.of_levels
    write_json(statistics, measure([Store(path) for path in stores]).model_dump())


run(main)
