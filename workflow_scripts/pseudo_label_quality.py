"""Score each table of pseudo labels against the truth that training never saw."""

from pathlib import Path

from sedlib.data.labels import read_labels
from sedlib.data.stores import Store
from sedlib.decoding.quality import pseudo_label_quality
from sedlib.files import write_table
from sedlib.pipeline.job import run


def main(
    tables: list[Path], truths: list[Path], stores: list[Path], criteria: list[str], quality: Path
) -> None:
    rows = []
    for table, truth, store, criterion in zip(tables, truths, stores, criteria, strict=True):
        index = Store(store).index
        durations = dict(zip(index.names, index.length / index.rate, strict=True))
        figures = pseudo_label_quality(
            read_labels(table), index.cut_labels(read_labels(truth)), durations, criterion
        )
        rows.append({"labels": table.parent.name, "set": table.stem, **figures})
    write_table(quality, list(rows[0]), (row.values() for row in rows))


run(main)
