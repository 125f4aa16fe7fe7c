"""The papers' tables, filled with our scores, as Markdown, CSV and LaTeX."""

import csv
import io
import re
import statistics
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sedlib.recipes.tables import Row, Table

DESED_CLASSES = {
    *("Alarm_bell_ringing", "Blender", "Cat", "Dishes", "Dog"),
    *("Electric_shaver_toothbrush", "Frying", "Running_water", "Speech", "Vacuum_cleaner"),
}
HEADINGS = {
    "psds1_50": "PSDS1",
    "psds2_50": "PSDS2",
    "collar_f1": "Collar F1",
    "intersection_f1": "Intersection F1",
    "tag_f1": "Tag F1",
}
LEGEND = "In percent; mean ± sample standard deviation over n systems; PSDS at 50 thresholds."
LATEX = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


@dataclass(frozen=True)
class FilledTable:
    table: Table
    entries: Mapping[str, Mapping[str, Any]]
    """The content of each file that a row names."""
    classes: Collection[str]

    @property
    def shows_published(self) -> bool:
        return set(self.classes) == DESED_CLASSES and any(row.published for row in self.table.rows)

    @property
    def legend(self) -> str:
        return LEGEND + " Published figures are in parentheses." * self.shows_published

    def figures(self, row: Row) -> Iterator[tuple[float | None, float | None, str]]:
        """For each metric our mean and deviation, and the published figure."""
        published = dict(zip(self.table.metrics, row.published * self.shows_published, strict=False))
        for metric in self.table.metrics:
            found = (self.entries[path].get(metric) for path in row.entries)
            values = [100 * value for value in found if value is not None]
            mean = statistics.fmean(values) if values else None
            yield mean, statistics.stdev(values) if len(values) > 1 else None, published.get(metric, "")

    def cells(self) -> Iterator[list[str]]:
        yield ["", "Set", "n", *(HEADINGS[metric] for metric in self.table.metrics)]
        for row in self.table.rows:
            yield [row.label, row.set, str(len(row.systems)), *(cell(*one) for one in self.figures(row))]

    def markdown(self) -> str:
        header, *rows = (f"| {' | '.join(map(plain_markdown, cells))} |" for cells in self.cells())
        grid = "\n".join([header, "|---|---|" + "--:|" * (1 + len(self.table.metrics)), *rows])
        notes = "\n".join(f"- {plain_markdown(note)}" for note in self.table.notes)
        parts = [f"## {self.table.title}", *([grid, self.legend] if rows else []), notes]
        return "\n\n".join(filter(None, parts)) + "\n"

    def latex(self) -> str:
        header, *rows = (" & ".join(map(plain_latex, cells)) + r" \\" for cells in self.cells())
        caption = plain_latex(" ".join([f"{self.table.title}.", self.legend, *self.table.notes]))
        columns = "ll" + "r" * (1 + len(self.table.metrics))
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{caption}}}",
            rf"\begin{{tabular}}{{{columns}}}",
        ]
        lines += [r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", r"\end{table}"]
        return "\n".join(lines) + "\n"

    def csv(self) -> str:
        suffixes = ["", "_sd", *["_published", "_published_sd"] * self.shows_published]
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        writer.writerow(["row", "set", "n", *(one + end for one in self.table.metrics for end in suffixes)])
        for row in self.table.rows:
            values = []
            for mean, deviation, published in self.figures(row):
                ours = ("" if value is None else f"{value:.3f}" for value in (mean, deviation))
                values += [*ours, *published.partition("±")[::2]][: len(suffixes)]
            writer.writerow([row.label, row.set, len(row.systems), *values])
        return text.getvalue()


def cell(mean: float | None, deviation: float | None, published: str) -> str:
    ours = "±".join(f"{value:.1f}" for value in (mean, deviation) if value is not None) or "-"
    return f"{ours} ({published})" if published else ours


def plain_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def plain_latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in " ".join(text.split()))
