"""Put the main scores of several systems into one table."""

import json
from pathlib import Path

from sedlib.jobs.job import run
from sedlib.util.files import write_table

METRICS = "psds1", "psds2", "collar_f1", "tag_f1"


def main(entries: list[Path], table: Path) -> None:
    rows = []
    for path in entries:
        entry = json.loads(path.read_bytes())
        rows.append(
            [
                path.parents[1].name,
                path.parent.name,
                *(f"{entry[key]:.3f}" if key in entry else "" for key in METRICS),
            ]
        )
    write_table(table, ["system", "set", *METRICS], rows)


run(main)
