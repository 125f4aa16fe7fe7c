"""Checks of a detector file's content. Each raises ValueError with the cause."""

import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from sedlib.config.settings import MOST_FRAMES
from sedlib.data.windows import Window, window_length
from sedlib.decoding.choices import DETECTION, Median, Step, Tuning
from sedlib.decoding.chunks import needed_score_types
from sedlib.inference.ensemble import Ensemble, EnsembleMetadata
from sedlib.models.weights import DataSpec
from sedlib.util.errors import InputError

MOST_VALUES = 100_000_000  # in any one array of the front end
MOST_NETWORKS = 256
MOST_LAYERS = 128
MOST_FILTER_FRAMES = 100_000


@contextmanager
def reported_as(verdict: str) -> Iterator[None]:
    """Turn what a file's content makes fail into an InputError."""
    try:
        yield
    except (ValueError, RuntimeError, TypeError, LookupError, ArithmeticError) as error:
        raise InputError(f"{verdict}: {' '.join(str(error).split())[:300]}") from None


def checksum(weights: Mapping[str, Tensor]) -> int:
    total = 0
    for name in sorted(weights):
        total = zlib.crc32(weights[name].cpu().contiguous().view(-1).view(torch.uint8).numpy().data, total)
    return total


def check_description(metadata: EnsembleMetadata, tuning: Tuning) -> None:
    """Refuse what would take unbounded time or memory, before anything is built."""
    _check_front_end(metadata.data_spec)
    networks = metadata.members + metadata.taggers
    _require(
        metadata.members and len(networks) <= MOST_NETWORKS, f"it lists {len(metadata.members):,} members"
    )
    lists = (size for one in networks for size in one.sizes.values() if isinstance(size, list))
    _require(max(map(len, lists), default=0) <= MOST_LAYERS, "a network has an absurd number of layers")

    classes = sorted(metadata.data_spec.classes)
    _require(DETECTION in tuning.choices, "it was not tuned to find events")
    tables: list[Mapping] = [tuning.of(DETECTION), tuning.tag_thresholds]
    if metadata.taggers:
        tables.append(metadata.tag_thresholds)
    _require(
        classes
        and all(sorted(table) == classes for table in tables)
        and all(one.classes == len(classes) for one in networks),
        "its classes differ between its networks and its tuning",
    )
    hop = min(one.hop_seconds for one in networks)
    _require(
        all(isinstance(choice.filter, Median) for choice in tuning.median_choices.values()),
        "its median decoding has another filter",
    )
    for label, choice in (*tuning.of(DETECTION).items(), *tuning.median_choices.items()):
        if isinstance(choice.filter, Step):
            raise ValueError(f"the filter of {label!r} is neither a median nor cSEBB")
        context = (
            choice.score_type.removeprefix("context_") if choice.score_type.startswith("context_") else 0
        )
        _require(
            2 * choice.filter.margin(tuning.hop_seconds) <= MOST_FILTER_FRAMES
            and 0 <= float(context) <= MOST_FRAMES * hop,
            f"the filter or context of {label!r} has an absurd length",
        )


def _check_front_end(data_spec: DataSpec) -> None:
    audio, features, statistics = data_spec.audio, data_spec.features, data_spec.statistics
    frames = audio.clip_seconds / features.hop_seconds
    window = features.window_seconds * audio.sample_rate
    _require(
        1 / audio.sample_rate <= features.hop_seconds <= features.window_seconds <= audio.clip_seconds
        and frames <= MOST_FRAMES
        and window * max(frames, features.bands) <= MOST_VALUES,
        "its hop, window and clip lengths are absurd",
    )
    _require(min(statistics.std, default=1) > 0, "its feature statistics are not positive")


def check_networks(ensemble: Ensemble, tuning: Tuning) -> None:
    """Score a moment of noise, which shows any misfit between the front end, the networks and the tuning."""
    _require(
        math.isclose(tuning.hop_seconds, ensemble.frame_seconds, abs_tol=1e-8),
        f"its tuning has frames of {tuning.hop_seconds:g} s, its networks of {ensemble.frame_seconds:g} s",
    )
    length = min(8 * ensemble.frame, window_length(ensemble.metadata.data_spec.audio))
    noise = Window.normalised(0, np.random.default_rng(0).standard_normal(length, np.float32))
    score_types = {*needed_score_types(tuning), *needed_score_types(tuning.with_medians())}
    try:
        (scores,) = ensemble.score_audio([noise], sorted(score_types))
    except KeyError as error:
        raise ValueError(f"its tuning needs the scores {error}, which its networks do not give") from None
    _require(np.isfinite(scores).all(), "its networks give scores that are not numbers")


def _require(condition: object, fault: str) -> None:
    if not condition:
        raise ValueError(fault)
