"""List the classes of the training sets."""

from pathlib import Path

from sedlib.data.labels import read_labels
from sedlib.jobs.job import run
from sedlib.util.files import write_json


def main(labels: list[Path], classes: Path) -> None:
    write_json(
        classes, sorted({tag for path in labels for clip in read_labels(path).values() for tag in clip.tags})
    )


run(main)
