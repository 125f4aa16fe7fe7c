"""Put the main scores of several systems into one table."""

import json
from pathlib import Path

from sedlib.jobs.job import run
from sedlib.metrics.headlines import HEADLINES
from sedlib.util.files import write_table


def main(entries: list[Path], table: Path) -> None:
    rows = []
    for path in entries:
        entry = json.loads(path.read_bytes())
        rows.append(
            [
                path.parents[1].name,
                path.parent.name,
                *("" if entry.get(key) is None else f"{entry[key]:.3f}" for key in HEADLINES),
            ]
        )
    write_table(table, ["system", "set", *HEADLINES], rows)


run(main)
