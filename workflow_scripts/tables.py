"""Write both papers' tables."""

import json
from pathlib import Path

from sedlib.files import write_text
from sedlib.pipeline.job import run
from sedlib.pipeline.tables import Table
from sedlib.tables import FilledTable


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
