"""The tables of results/comparison."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sedlib.data.labels.cells import escape
from sedlib.metrics.headlines import RECALLS, TITLES, headlines
from sedlib.metrics.seeds import FEWEST_SEEDS, OverSeeds
from sedlib.recipes.comparison import Row
from sedlib.report.tables import plain_markdown
from sedlib.util.files import format_rows


@dataclass(frozen=True)
class ScoredComparison:
    rows: Sequence[Row]
    seeds: Sequence[int]
    scored_on: str
    entries: Mapping[str, Mapping[str, Any]]
    """Each system's metrics."""
    notes: Sequence[str] = ()

    @cached_property
    def scores(self) -> dict[str, dict[str, OverSeeds]]:
        """By metric and experiment. The first experiment is the others' reference."""
        scores = {}
        for metric in TITLES:
            if all(metric in headlines(entry) for entry in self.entries.values()):
                first, *others = ([self.entries[one][metric] for one in row.systems] for row in self.rows)
                results = [OverSeeds(first), *(OverSeeds(values, first) for values in others)]
                scores[metric] = {row.name: one for row, one in zip(self.rows, results, strict=True)}
        return scores

    @property
    def title(self) -> str:
        seeds = f"{len(self.seeds)} seeds" if self.seeds[1:] else "1 seed"
        return f"Scores on {self.scored_on}, over {seeds}"

    def explanations(self) -> Iterator[str]:
        if len(self.seeds) > 1:
            yield "SD is the sample standard deviation over the seeds."
        else:
            yield "One seed shows no spread; set `seeds` higher."
        if self.rows[1:]:
            yield f"Differences are from the first experiment, {self.rows[0].name}."
            yield from self.explanations_of_p()
        yield f"Decoding was tuned on {self.scored_on} too, so expect lower scores on new recordings."
        if self.scores.keys() & RECALLS:
            yield "Recall stands in for F1, which needs known negatives. It ignores false detections."
        yield from self.notes

    def explanations_of_p(self) -> Iterator[str]:
        if len(self.seeds) < FEWEST_SEEDS:
            yield f"No p-value: a paired test needs at least {FEWEST_SEEDS} seeds to judge their spread."
            return
        yield "p is from a two-sided t-test paired by seed, with no correction for the number of tests."
        tested = (one for results in self.scores.values() for one in results.values() if one.reference)
        if any(one.p_value is None for one in tested):
            yield "No p-value where all seeds give the same difference."

    def markdown(self) -> str:
        grid = [["Metric", "Experiment", "Mean", "SD", "Difference", "p"]]
        for metric, results in self.scores.items():
            for name, one in results.items():
                figures = (
                    number(one.mean, ".3f"),
                    number(one.deviation, ".3f"),
                    number(one.difference, "+z.3f"),
                )
                grid.append([TITLES[metric], name, *figures, p_value(one.p_value)])
        notes = (f"- {plain_markdown(note)}" for note in self.explanations())
        return "\n".join(
            [f"## {plain_markdown(self.title)}", "", *aligned(grid, text_columns=2), "", *notes, ""]
        )

    def csv(self) -> str:
        lines: list[list[object]] = [["metric", "experiment", "seeds", "mean", "sd", "difference", "p_value"]]
        for metric, results in self.scores.items():
            for name, one in results.items():
                figures = one.mean, one.deviation, one.difference, one.p_value
                lines.append([metric, escape(name), len(self.seeds), *(number(x, ".6g") for x in figures)])
        return format_rows(lines, ",")

    def runs_csv(self) -> str:
        """Each single result, and where its files lie."""
        lines: list[list[object]] = [["experiment", "seed", *self.scores, "folder"]]
        for row in self.rows:
            for seed, system in zip(self.seeds, row.systems, strict=True):
                figures = (self.entries[system][metric] for metric in self.scores)
                lines.append([escape(row.name), seed, *figures, f"results/{system}"])
        return format_rows(lines, ",")


def number(value: float | None, form: str) -> str:
    return "" if value is None else format(value, form)


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else number(value, ".3f")


def aligned(grid: list[list[str]], text_columns: int) -> list[str]:
    """The lines of a Markdown table, padded for a terminal, which shows them without their escapes."""
    widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
    texts, figures = widths[:text_columns], widths[text_columns:]
    lines = []
    for row in grid:
        left = (
            plain_markdown(cell) + " " * (width - len(cell)) for cell, width in zip(row, texts, strict=False)
        )
        right = (cell.rjust(width) for cell, width in zip(row[text_columns:], figures, strict=True))
        lines.append([*left, *right])
    lines.insert(1, [*("-" * width for width in texts), *(":".rjust(width, "-") for width in figures)])
    return [f"| {' | '.join(cells)} |" for cells in lines]
