"""A spectrogram picture, for the report and for plots of recordings."""

import numpy as np
from matplotlib.axes import Axes
from numpy.lib.stride_tricks import sliding_window_view

COLUMNS = 1600
RANGE_DB = 70


def draw_spectrogram(
    axes: Axes,
    samples: np.ndarray,
    rate: int,
    start_seconds: float = 0,
    band: tuple[float, float] | None = None,
) -> None:
    """Draw mono or (frames, channels) samples that begin at `start_seconds`, across `band` in hertz."""
    mono = samples.mean(1) if samples.ndim == 2 else samples
    low, high = band or (0, rate / 2)
    # About 256 rows in the band, but no window so long that a short excerpt is smeared.
    length = 1 << round(np.log2(np.clip(min(256 * rate / (high - low), len(mono) / 16), 16, 1 << 16)))
    hertz = np.fft.rfftfreq(length, 1 / rate)
    power = _power(mono, length)
    half_row = hertz[1] / 2
    levels = 10 * np.log10(power + 1e-20)
    top = levels[(hertz > low - half_row) & (hertz < high + half_row)].max(initial=RANGE_DB - 200)
    end_seconds = start_seconds + max(1, len(mono)) / rate
    axes.imshow(
        levels,
        cmap="magma",
        vmin=top - RANGE_DB,
        vmax=top,
        origin="lower",
        aspect="auto",
        extent=(start_seconds, end_seconds, -half_row, hertz[-1] + half_row),
    )
    axes.set(ylim=(low, high), xlabel="Time (s)", ylabel="Frequency (Hz)")


def _power(mono: np.ndarray, length: int) -> np.ndarray:
    """(bins, columns). A column is the maximum of its frames, so a click shows in a long recording."""
    padded = np.pad(mono - (mono.mean() if len(mono) else 0), length // 2)
    hop = int(np.clip(len(mono) // COLUMNS, length // 8, length // 2))
    frames, taper = sliding_window_view(padded, length)[::hop], np.hanning(length)
    edges = np.linspace(0, len(frames), min(COLUMNS, len(frames)) + 1).round().astype(int)
    columns = np.split(frames, edges[1:-1])
    return np.stack([np.abs(np.fft.rfft(column * taper)).max(0) ** 2 for column in columns], 1)
