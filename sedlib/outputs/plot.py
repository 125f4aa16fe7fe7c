"""A picture of part of a recording: what the detector hears, its scores, and its events."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import dropwhile, takewhile
from pathlib import Path

import numpy as np
from matplotlib import colormaps, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sedlib.data.corpus.summary import printable
from sedlib.data.records import Event
from sedlib.data.scores import Scores
from sedlib.decoding.chunks import filter_margin
from sedlib.decoding.events import find_events
from sedlib.inference.detector import Detector
from sedlib.inference.recordings import Channel, read_blocks, require_channel
from sedlib.outputs.clock import recording_start
from sedlib.report.spectrogram import draw_spectrogram
from sedlib.util.errors import InputError
from sedlib.util.files import atomic

SUFFIXES = ".png", ".svg", ".pdf"
DEFAULT_WINDOWS = 12
MOST_SAMPLES = 60_000_000
MOST_ROWS = 12


def plot_recording(
    detector: Detector,
    path: Path,
    thresholds: Mapping[str, float],
    channel: Channel = None,
    start: float = 0,
    end: float | None = None,
) -> Figure:
    """From `start` to `end` in seconds, or for twelve windows' length."""
    require_channel(channel)
    rate = detector.audio.sample_rate
    end = start + DEFAULT_WINDOWS * detector.audio.clip_seconds if end is None else end
    if not 0 <= start < end <= start + MOST_SAMPLES / rate < math.inf:
        raise InputError(f"a plot must end after it starts, by at most {MOST_SAMPLES / rate:g} s")
    samples = np.concatenate(
        [*_between(read_blocks(path, detector.audio, channel), start * rate, end * rate)]
    )
    if not len(samples):
        raise InputError(f"{path}: has no audio from {start:g} s on")
    end = start + len(samples) / rate
    chunks = _scores_around(detector, path, channel, start, end)
    events = [e for e in find_events(chunks, thresholds).events if e.offset > start and e.onset < end]
    times = np.concatenate([chunk.onsets for chunk in chunks] + [chunks[-1].offsets[-1:]])
    scores = np.hstack([chunk.values for chunk in chunks]).clip(0)  # cSEBB gives -inf between events
    values = dict(zip(detector.classes, scores, strict=True))
    shown = _strongest(values, events)

    with rc_context({"text.parse_math": False}):
        figure = Figure((12, 3.8 + 0.55 * len(shown)), layout="constrained")
        top, *rows = figure.subplots(1 + len(shown), sharex=True, height_ratios=[6] + [1] * len(shown))
        draw_spectrogram(top, samples, rate, start, detector.band)
        top.set(title=_title(path, len(shown), len(values)), xlabel="", xlim=(start, end))
        for number, (axes, label) in enumerate(zip(rows, shown, strict=True)):
            own = [event for event in events if event.label == label]
            _draw_class(axes, times, values[label], thresholds[label], own, colormaps["tab10"](number % 10))
            axes.set_ylabel(printable(label)[:30], rotation=0, ha="right", va="center")
        rows[-1].set_xlabel("Time (s).  Line: score.  Dashes: threshold.  Shade: event.")
        rows[-1].ticklabel_format(axis="x", useOffset=False)
    return figure


def require_picture(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a plot's name must end in {', '.join(SUFFIXES)}")


def save_plot(figure: Figure, path: Path) -> None:
    require_picture(path)
    with atomic(path) as partial:
        figure.savefig(partial, dpi=130)


def _between(blocks: Iterable[np.ndarray], start: float, end: float) -> Iterator[np.ndarray]:
    position = 0
    for block in blocks:
        yield block[max(0, round(start) - position) : round(end) - position].copy()
        if (position := position + len(block)) >= end:
            return


def _scores_around(
    detector: Detector, path: Path, channel: Channel, start: float, end: float
) -> list[Scores]:
    """Only the windows that bear on the span are scored, so it gets the scores that `detect` gives it."""
    audio, margin = detector.audio, (filter_margin(detector.tuning) + 1) * detector.ensemble.frame
    first, last = start * audio.sample_rate - margin, end * audio.sample_rate + margin
    (windows,) = detector.windows([path], channel)
    windows = dropwhile(lambda window: window.start + len(window.samples) < first, windows)
    return list(next(detector.processed_scores([takewhile(lambda window: window.start < last, windows)])))


def _strongest(values: Mapping[str, np.ndarray], events: Sequence[Event]) -> list[str]:
    """The classes that get a row: first those with events, then those with the highest scores."""
    found = {event.label for event in events}
    ranked = sorted(values, key=lambda label: (label not in found, -values[label].max()))
    return [label for label in values if label in ranked[:MOST_ROWS]]


def _title(path: Path, shown: int, classes: int) -> str:
    began = recording_start(path)
    notes = [f"began {began}"] * bool(began) + [f"{shown} of {classes} classes"] * (shown < classes)
    return ",  ".join([printable(path.name), *notes])


def _draw_class(
    axes: Axes,
    times: np.ndarray,
    scores: np.ndarray,
    threshold: float,
    events: Sequence[Event],
    colour: tuple,
) -> None:
    spans = [(event.onset, event.offset - event.onset) for event in events]
    axes.broken_barh(spans, (-0.1, 1.2), color=colour, alpha=0.25, linewidth=0)
    axes.plot(times, np.r_[scores, scores[-1]], drawstyle="steps-post", color=colour, linewidth=1.2)
    axes.axhline(threshold, color="0.4", linestyle="--", linewidth=0.7)
    axes.set(ylim=(-0.1, 1.1), yticks=(0, 1))
    axes.tick_params("y", labelsize=7)
