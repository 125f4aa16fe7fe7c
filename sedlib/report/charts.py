"""The report's pictures, as WebP files.

They hold no class or file name: the page sets those as text, so that any script or sign shows as it is.
"""

import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np
from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from sedlib.data.records import Event
from sedlib.data.stretches import Stretch
from sedlib.metrics.psds import PsdRoc
from sedlib.report.spectrogram import draw_spectrogram
from sedlib.report.training import History

INK, MUTED, TRUE, DETECTED = "#1c2430", "#5d6877", "#13876b", "#d9730d"
PALETTE = (
    *("#3b76c4", "#e68a2e", "#2f9e77", "#d1495b", "#8e6bbf"),
    *("#9c6b4e", "#dd7fb8", "#7f8a99", "#b0a92c", "#35b3c9"),
)
STYLE: list[str | dict] = [
    "default",
    {
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#c5ccd6",
        "axes.labelcolor": MUTED,
        "axes.titlesize": 9,
        "axes.titlecolor": MUTED,
        "axes.titley": 1.0,  # a fixed place spares a layout pass
        "axes.formatter.useoffset": False,
        "grid.color": "#e9ecf1",
        "xtick.color": MUTED,
        "ytick.color": MUTED,
    },
]


def colours(names: Sequence[str]) -> dict[str, str]:
    """A colour for each name, or for none if there are too many to tell apart."""
    return dict(zip(names, PALETTE, strict=False)) if len(names) <= len(PALETTE) else {}


@style.context(STYLE)
def roc_chart(roc: PsdRoc, class_colours: Mapping[str, str]) -> bytes:
    figure = Figure(figsize=(5.2, 3.1))
    axes = figure.add_axes((0.11, 0.15, 0.86, 0.82))
    for label, curve in roc.per_class.items():
        colour, alpha = (class_colours[label], 0.9) if label in class_colours else ("#b6bcc5", 0.4)
        axes.step(*curve, where="post", color=colour, alpha=alpha, linewidth=1)
    axes.fill_between(*roc.overall, step="post", color=INK, alpha=0.06, linewidth=0)
    axes.step(*roc.overall, where="post", color=INK, linewidth=2.2)
    axes.set(xlim=(0, roc.overall.efpr[-1]), ylim=(0, 1.02))
    axes.set(xlabel="Effective false positives per hour", ylabel="True positive ratio")
    axes.grid()
    return _webp(figure)


@style.context(STYLE)
def training_chart(histories: Iterable[History]) -> bytes:
    figure = Figure(figsize=(5.2, 2.0))
    panels = figure.subplots(1, 2, gridspec_kw={"left": 0.09, "right": 0.97, "bottom": 0.22, "wspace": 0.28})
    for history, colour in zip(histories, cycle(PALETTE)):
        steps = [point["step"] for point in history]
        kept = max(range(len(history)), key=lambda number: (history[number]["validation"], number))
        for axes, key in zip(panels, ("loss", "validation"), strict=True):
            axes.plot(steps, [point[key] for point in history], "o-", color=colour, ms=4, markevery=[kept])
    for axes, title in zip(panels, ("Training loss", "Validation F1"), strict=True):
        axes.set(title=title, xlabel="Step", xlim=(0, None))
        axes.xaxis.set(major_locator=MaxNLocator(4, integer=True), major_formatter=EngFormatter(sep=""))
        axes.yaxis.set_major_locator(MaxNLocator(4))
        axes.grid()
    return _webp(figure)


@style.context(STYLE)
def excerpt_chart(
    samples: np.ndarray,
    rate: int,
    start: float,
    band: tuple[float, float],
    mistake: Event,
    true: Iterable[Event],
    detected: Iterable[Event],
    unknown: Iterable[Stretch] = (),
) -> bytes:
    """A spectrogram under two lanes of events. Dashed lines mark the mistake, hatching the `unknown`."""
    figure, end = Figure(figsize=(5.2, 2.7)), start + len(samples) / rate
    axes, lanes = figure.add_axes((0.13, 0.17, 0.83, 0.66)), figure.add_axes((0.13, 0.86, 0.83, 0.13))
    draw_spectrogram(axes, samples, rate, start, band)
    for time in mistake.onset, mistake.offset:
        axes.axvline(time, color="white", linestyle="--", linewidth=1)
    axes.set_xlim(start, end)
    axes.locator_params(nbins=5)
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    hatched = [(first, min(last, end) - first) for first, last in unknown if first < end and last > start]
    lanes.broken_barh(hatched, (0.65, 0.7), facecolor="#e9ecf1", edgecolor=MUTED, hatch="/////", linewidth=0)
    for lane, (events, colour) in enumerate([(detected, DETECTED), (true, TRUE)]):
        shown = (event for event in events if event.onset < end and event.offset > start)
        spans = [(event.onset, event.offset - event.onset) for event in shown]
        lanes.broken_barh(spans, (lane - 0.35, 0.7), color=colour, linewidth=0.5)
    lanes.set(xlim=(start, end), ylim=(-0.5, 1.5), xticks=[], frame_on=False)
    lanes.set_yticks([0, 1], ["detected", "true"])
    lanes.tick_params(length=0)
    return _webp(figure)


def _webp(figure: Figure) -> bytes:
    file = io.BytesIO()
    figure.savefig(file, format="webp", dpi=170, pil_kwargs={"quality": 80, "method": 1})
    return file.getvalue()
