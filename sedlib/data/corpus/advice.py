"""Suggests settings for sounds outside the usual range, such as bats and whales."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from math import floor, log10
from statistics import median, median_low

from sedlib.config.settings import Config
from sedlib.config.tuning import Grid
from sedlib.data.audio.reading import probe
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.labels.retiming import in_real_time
from sedlib.util.errors import InputError

PROBED_RECORDINGS = 50
HIGHEST_ORDINARY_RATE = 96_000
LOWEST_ORDINARY_RATE = 8_000
ORDINARY_EVENT_SECONDS = (0.1, 10.0)
CLIP_SAMPLES = (32_000, 1_000_000)
"""Fewer leave a hop hardly any samples; more make batches too large."""
LEAST_WINDOW_SAMPLES = 512


@dataclass(frozen=True)
class Advice:
    reasons: list[str]
    settings: dict[str, dict[str, float | list[float]]]


def advise(sets: Mapping[str, Dataset]) -> Advice | None:
    """Keep the recordings' rate, and stretch time until a typical event spans the usual number of frames."""
    audio, features = Config().audio, Config().features
    training = [found for found in sets.values() if found.role == "train"]
    lengths = [
        event.offset - event.onset
        for found in training
        for name, clip in found.labels.items()
        for event in in_real_time(clip, found.recordings[name]).events
    ]
    reasons, stretch = [], 1.0
    rate = _typical_rate(training) or audio.sample_rate
    if LOWEST_ORDINARY_RATE <= rate <= HIGHEST_ORDINARY_RATE:
        rate = audio.sample_rate
    else:
        reasons.append(f"the recordings are sampled at {rate:,} Hz")
        stretch = audio.sample_rate / rate
    if lengths and not ORDINARY_EVENT_SECONDS[0] <= median(lengths) <= ORDINARY_EVENT_SECONDS[1]:
        reasons.append(f"a typical event lasts {median(lengths):.3g} s")
    if not reasons:
        return None
    least, most = (samples / rate / audio.clip_seconds for samples in CLIP_SAMPLES)
    stretch = min(
        max(median(lengths) if lengths else stretch, least), most
    )  # the defaults suit events of 1 s
    stretch = round(stretch, -floor(log10(stretch)))
    return Advice(
        reasons,
        {
            "audio": {"sample_rate": rate, "clip_seconds": _tidy(audio.clip_seconds * stretch)},
            "features": {
                "hop_seconds": _tidy(features.hop_seconds * stretch),
                "window_seconds": _tidy(max(features.window_seconds * stretch, LEAST_WINDOW_SAMPLES / rate)),
                "low_hz": _tidy(features.low_hz * rate / audio.sample_rate),
            },
            "tuning": _stretched(Config().tuning, stretch),
            "pseudo_labels": _stretched(Config().pseudo_labels, stretch),
        },
    )


def _stretched(grid: Grid, stretch: float) -> dict[str, float | list[float]]:
    return {
        key: [_tidy(one * stretch) for one in value] if isinstance(value, tuple) else _tidy(value * stretch)
        for key, value in grid
        if key.endswith("_seconds")
    }


def _typical_rate(sets: list[Dataset]) -> int | None:
    paths = [path for found in sets for path in found.recordings.values()]
    rates = []
    for path in paths[:: len(paths) // PROBED_RECORDINGS + 1]:
        with suppress(InputError, OSError):  # `sedlib check` reports these
            rates.append(probe(path).rate)
    return median_low(rates) if rates else None


def _tidy(value: float) -> float:
    return float(f"{value:.3g}")
