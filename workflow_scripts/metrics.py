"""Gather a system's metrics on all its sets."""

import json
from pathlib import Path

from sedlib.jobs.job import run
from sedlib.util.files import write_json


def main(entries: list[Path], officials: list[Path], metrics: Path) -> None:
    sets = {path.parent.name: json.loads(path.read_bytes()) for path in entries}
    for path in officials:
        sets[path.parent.name]["psds_eval"] = json.loads(path.read_bytes())
    write_json(metrics, sets)


run(main)
