"""Write both papers' tables."""

import json
from pathlib import Path

from sedlib.jobs.job import run
from sedlib.recipes.tables import Table
from sedlib.report.tables import FilledTable
from sedlib.util.files import write_text


def main(
    tables: list[Table], entries: list[str], classes: Path, markdown: Path, csv: list[Path], latex: list[Path]
) -> None:
    scores = {path: json.loads(Path(path).read_bytes()) for path in entries}
    filled = [FilledTable(table, scores, json.loads(classes.read_bytes())) for table in tables]
    write_text(markdown, "\n".join(table.markdown() for table in filled))
    for table, csv_file, latex_file in zip(filled, csv, latex, strict=True):
        write_text(csv_file, table.csv())
        write_text(latex_file, table.latex())


run(main)
