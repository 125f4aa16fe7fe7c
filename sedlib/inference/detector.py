"""A saved system: load it, call it."""

import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch

from sedlib.config.audio import AudioSettings
from sedlib.config.section import Section
from sedlib.data.records import Event
from sedlib.data.scores import Scores
from sedlib.data.windows import Window, cut
from sedlib.decoding.choices import Tuning
from sedlib.inference.chunks import find_events, needed_score_types, process_chunks
from sedlib.inference.ensemble import Ensemble, EnsembleMetadata
from sedlib.inference.recordings import (
    Channel,
    Recording,
    Samples,
    find_recordings,
    read_blocks,
    require_channel,
)
from sedlib.inference.scoring import score_recordings
from sedlib.inference.soundness import check_description, check_networks, checksum
from sedlib.inference.sources import warn_about
from sedlib.inference.thresholds import Threshold, choose_thresholds
from sedlib.models.weights import load_weights, save_weights
from sedlib.util.errors import InputError
from sedlib.util.hardware import choose_device

FILE_NAME = "detector.sed"


class DetectorMetadata(Section):
    ensemble: EnsembleMetadata
    tuning: Tuning
    checksum: int | None = None
    """Of the weights."""


class Detections(dict[str, list[Event]]):
    """Events by recording. A recording that could not be read is no key: `failed` has its cause."""

    def __init__(self) -> None:
        super().__init__()
        self.failed: dict[str, str] = {}


class Detector:
    def __init__(self, ensemble: Ensemble, tuning: Tuning) -> None:
        self.ensemble, self.tuning = ensemble, tuning

    @classmethod
    def load(cls, path: str | os.PathLike, device: str | torch.device | None = None) -> "Detector":
        """Read a detector file, or the one in a system's folder. It runs on a GPU if one works."""
        device = choose_device(device)
        path = Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)
        metadata, weights = load_weights(path, "detector", DetectorMetadata)
        try:
            if metadata.checksum not in (None, checksum(weights)):
                raise ValueError("its weights do not match their checksum")
            check_description(metadata.ensemble, metadata.tuning)
            ensemble = Ensemble(metadata.ensemble, weights)
            check_networks(ensemble, metadata.tuning)
        except (ValueError, RuntimeError, TypeError, LookupError, ArithmeticError) as error:
            cause = " ".join(str(error).split())[:300]
            raise InputError(f"{path}: a damaged or inconsistent detector file: {cause}") from None
        return cls(ensemble.to(device), metadata.tuning)

    def save(self, path: str | os.PathLike) -> None:
        weights = self.ensemble.networks.state_dict()
        metadata = DetectorMetadata(
            ensemble=self.ensemble.metadata, tuning=self.tuning, checksum=checksum(weights)
        )
        save_weights(Path(path), "detector", metadata, weights)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.ensemble.classes

    @property
    def audio(self) -> AudioSettings:
        return self.ensemble.metadata.data_spec.audio

    @property
    def band(self) -> tuple[float, float]:
        """The frequencies that the networks hear, in hertz."""
        features = self.ensemble.metadata.data_spec.features
        return features.low_hz, features.high_hz or self.audio.sample_rate / 2

    def __call__(
        self,
        source: Any,
        rate: int | None = None,
        *,
        channel: Channel = None,
        threshold: Threshold = None,
        false_alarms_per_hour: float | None = None,
    ) -> list[Event] | Detections:
        """The events in a file, or in an array or tensor sampled at `rate`, in the order of their onsets.

        A folder, or a list of paths or of arrays, gives `Detections`, and a warning for each that fails.
        """
        thresholds = choose_thresholds(self.tuning, threshold, false_alarms_per_hour)
        is_path = isinstance(source, str | os.PathLike)
        is_list = not is_path and isinstance(source, Iterable) and not hasattr(source, "shape")
        recordings = _named(list(source) if is_list else [source], rate)
        streams = self.scores(recordings.values(), channel)
        warn_about(recordings.values(), self.audio, self.band)
        if not (is_list or (is_path and Path(source).is_dir())):
            return list(find_events(next(streams), thresholds).events)
        detections = Detections()
        for name, chunks in zip(recordings, streams, strict=True):
            try:
                detections[name] = list(find_events(chunks, thresholds).events)
            except InputError as error:
                detections.failed[name] = str(error)
                warnings.warn(f"skipped {name}: {error}", stacklevel=2)
        return detections

    def scores(self, recordings: Iterable[Recording], channel: Channel = None) -> Iterator[Iterator[Scores]]:
        """For each recording in turn, the chunks of the scores that the thresholds apply to."""
        require_channel(channel)
        return self.window_scores(
            cut(read_blocks(recording, self.audio, channel), self.audio) for recording in recordings
        )

    def window_scores(self, recordings: Iterable[Iterable[Window]]) -> Iterator[Iterator[Scores]]:
        """Like `scores`, for recordings that are cut already."""
        for raw in score_recordings(self.ensemble, recordings, needed_score_types(self.tuning)):
            yield process_chunks(raw, self.classes, self.tuning, self.ensemble.frame_seconds)


def _named(sources: list[Any], rate: int | None) -> dict[str, Recording]:
    if not all(isinstance(source, str | os.PathLike) for source in sources):
        return {str(number): Samples.of(source, rate) for number, source in enumerate(sources)}
    if rate is not None and sources:
        raise InputError(f"{sources[0]}: a file states its own sample rate; `rate` is for arrays")
    return dict(find_recordings(map(Path, sources)))
