"""Write the table and the plot that compare the experiments."""

import json
from pathlib import Path

from sedlib.jobs.job import run
from sedlib.recipes.comparison import Row
from sedlib.report.comparison import ScoredComparison
from sedlib.report.comparison_plot import comparison_plot
from sedlib.util.files import write_text


def main(
    rows: list[Row],
    seeds: list[int],
    scored_on: str,
    notes: list[str],
    entries: list[Path],
    markdown: Path,
    csv: Path,
    runs: Path,
    plot: Path,
) -> None:
    """`entries` are the metrics of each row's systems."""
    systems = [system for row in rows for system in row.systems]
    metrics = {system: json.loads(path.read_bytes()) for system, path in zip(systems, entries, strict=True)}
    comparison = ScoredComparison(rows, seeds, scored_on, metrics, notes)
    write_text(markdown, comparison.markdown())
    write_text(csv, comparison.csv())
    write_text(runs, comparison.runs_csv())
    write_text(plot, comparison_plot(comparison))


run(main)
