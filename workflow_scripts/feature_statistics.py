"""Measure the training sets' features."""

from pathlib import Path

from sedlib.data.stores import Store
from sedlib.jobs.job import run
from sedlib.models.front_end import Statistics
from sedlib.util.files import write_json


def main(stores: list[Path], of_bands: bool, statistics: Path) -> None:
    measure = Statistics.of if of_bands else Statistics.of_levels
    write_json(statistics, measure([Store(path) for path in stores]).model_dump())


run(main)
