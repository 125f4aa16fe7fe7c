"""The plot of results/comparison: a panel for each metric, and a line for each experiment."""

import io
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sedlib.metrics.headlines import TITLES
from sedlib.metrics.seeds import OverSeeds
from sedlib.report.charts import INK, MUTED, PALETTE, STYLE
from sedlib.report.comparison import ScoredComparison, p_value

# Names stay text, which the viewer sets in a font that has their script.
AS_TEXT = {"svg.fonttype": "none", "svg.hashsalt": "sedlib", "text.parse_math": False}
LEGEND = "Dots: seeds. Diamond and bar: mean and standard deviation. Dashed: the first experiment's mean."


@style.context([*STYLE, AS_TEXT])
def comparison_plot(comparison: ScoredComparison) -> str:
    """As SVG."""
    names, metrics = [row.name for row in comparison.rows], comparison.scores
    width = max(6.5, 0.08 * max(map(len, names)) + 2.8 * len(metrics))
    figure = Figure(figsize=(width, 1.3 + 0.36 * len(names)), layout="constrained")
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False, gridspec_kw={"wspace": 0.12})[0]
    for axes, (metric, results) in zip(panels, metrics.items(), strict=True):
        draw_panel(axes, list(results.values()))
        axes.set_title(TITLES[metric], color=INK)
    panels[0].set_yticks(range(len(names)), names, color=INK)
    panels[0].set_ylim(len(names) - 0.5, -0.5)
    figure.suptitle(comparison.title, color=INK)
    figure.supxlabel(LEGEND, color=MUTED, fontsize=8)
    file = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def draw_panel(axes: Axes, results: Sequence[OverSeeds]) -> None:
    axes.axvline(results[0].mean, color=MUTED, linestyle="--", linewidth=0.8)
    for line, one in enumerate(results):
        axes.plot(one.values, np.full(len(one.values), line + 0.22), "o", color=PALETTE[0], ms=3.5, alpha=0.6)
        axes.errorbar(one.mean, line, xerr=one.deviation, fmt="D", color=INK, ms=4.5, linewidth=1.4)
        if one.p_value is not None:
            beside = axes.get_yaxis_transform()
            label = f"p {p_value(one.p_value)}"
            axes.text(1.02, line, label, transform=beside, va="center", color=MUTED, fontsize=8)
    axes.locator_params(axis="x", nbins=4)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")
    axes.margins(x=0.1)
