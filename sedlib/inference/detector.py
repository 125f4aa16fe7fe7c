"""A saved system: load it, call it. `Detector.processed_scores` shows the way from a file to its events."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from sedlib.config.audio import AudioSettings
from sedlib.config.section import Section
from sedlib.data.audio.live import STREAM
from sedlib.data.audio.reading import missing_band
from sedlib.data.records import Event
from sedlib.data.scores import Scores
from sedlib.data.windows import ScoredWindow, Window, cut, window_length, window_step
from sedlib.decoding.bands import with_bands
from sedlib.decoding.choices import DETECTION, Tuning
from sedlib.decoding.chunks import CHUNK_FRAMES, filter_margin, needed_score_types, process_chunks
from sedlib.decoding.events import find_events, stream_events
from sedlib.decoding.thresholds import Threshold, choose_thresholds
from sedlib.inference.ensemble import Ensemble, EnsembleMetadata
from sedlib.inference.recordings import (
    Channel,
    Recording,
    Samples,
    name_recordings,
    read_blocks,
    read_live,
    require_channel,
    require_rate,
)
from sedlib.inference.scoring import Scorer, score_recordings
from sedlib.inference.soundness import check_description, check_networks, checksum, reported_as
from sedlib.inference.sources import Source, warn_about
from sedlib.models.own import Code, OwnSizes, find_class, has_changed, own_sizes
from sedlib.models.weights import load_weights, save_weights
from sedlib.util.errors import InputError
from sedlib.util.hardware import choose_device

Answer = TypeVar("Answer")
FILE_NAME = "detector.sed"


class DetectorMetadata(Section):
    ensemble: EnsembleMetadata
    tuning: Tuning
    checksum: int | None = None
    """Of the weights."""


class ByRecording(dict[str, Answer]):
    """Answers by recording. A recording that could not be read is no key: `failed` has its cause."""

    def __init__(self) -> None:
        super().__init__()
        self.failed: dict[str, str] = {}


@dataclass(frozen=True, eq=False)
class FrameScores:
    """How likely each class is in each frame of one recording."""

    values: np.ndarray
    """(frames, classes) probabilities."""
    times: np.ndarray
    """(frames,) the second at which each frame starts."""
    classes: tuple[str, ...]


class Detector:
    """Trained networks with their tuned decoding. Get one from `Detector.load`."""

    def __init__(self, ensemble: Ensemble, tuning: Tuning) -> None:
        self.ensemble, self.tuning = ensemble, tuning

    @classmethod
    def load(
        cls, path: str | os.PathLike, device: str | torch.device | None = None, *, code: Code | None = None
    ) -> "Detector":
        """Read a detector file, or the one in a system's folder. It runs on a GPU if one works.

        The file holds no code. An own network needs `code`: the Python file that defines it, or its class.
        """
        device = choose_device(device)
        path = _detector_file(path)
        metadata, weights = load_weights(path, "detector", DetectorMetadata)
        damaged = f"{path}: a damaged or inconsistent detector file"
        with reported_as(damaged):
            if metadata.checksum not in (None, checksum(weights)):
                raise ValueError("its weights do not match their checksum")
            check_description(metadata.ensemble, metadata.tuning)
            sizes = own_sizes(metadata.ensemble.networks)
        own_class = _own_class(path, sizes, code) if sizes else None
        with reported_as(f"{path}: does not fit the code given for {sizes.name}" if sizes else damaged):
            ensemble = Ensemble(metadata.ensemble, weights, own_class)
            check_networks(ensemble, metadata.tuning)
        return cls(ensemble.to(device), metadata.tuning)

    def save(self, path: str | os.PathLike) -> None:
        """Write the one file that `load` needs. In a folder, it is `detector.sed`."""
        weights = self.ensemble.networks.state_dict()
        metadata = DetectorMetadata(
            ensemble=self.ensemble.metadata, tuning=self.tuning, checksum=checksum(weights)
        )
        save_weights(_detector_file(path), "detector", metadata, weights)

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

    @property
    def frame_seconds(self) -> float:
        """The time from one row of `scores` or `embeddings` to the next."""
        return self.ensemble.frame_seconds

    @property
    def delay(self) -> float:
        """The most seconds of audio that `stream` needs after an event's end to report it.

        It is a window, the step between windows, and the filters' margin. Resampling and mixing channels
        hold back a little more.
        """
        windows = (window_length(self.audio) + window_step(self.audio)) / self.audio.sample_rate
        return windows + (filter_margin(self.tuning) + 1) * self.frame_seconds

    def with_medians(self) -> "Detector":
        """This detector with median filters in place of cSEBB, which shortens its `delay`.

        They were tuned on validation too. A file that lacks them gets untuned ones, and a warning.
        """
        if untuned := [name for name in self.tuning.csebb_classes if name not in self.tuning.median_choices]:
            warnings.warn(
                f"the detector file has no tuned median decoding for {', '.join(map(repr, untuned))}, so an "
                "untuned one is used; `sedlib run` in its project writes a file that has it",
                stacklevel=2,
            )
        return Detector(self.ensemble, self.tuning.with_medians())

    def __call__(
        self,
        source: Any,
        rate: int | None = None,
        *,
        channel: Channel = None,
        threshold: Threshold = None,
        false_alarms_per_hour: float | None = None,
    ) -> list[Event] | ByRecording[list[Event]]:
        """The events in a file, or in an array or tensor sampled at `rate`, in the order of their onsets.

        A folder, or a list of paths or of arrays, gives a dict by name, and a warning for each that fails.

        `channel` is counted from 1, or "mean"; by default it is the one trained on. `threshold` replaces the
        tuned thresholds: one number, or a dict for some classes. Or `false_alarms_per_hour` picks those that
        gave at most so many on validation.

        An event's `band` is its class's, if the labels had boxes, as far as the recording holds it.
        """
        thresholds = choose_thresholds(self.tuning, threshold, false_alarms_per_hour)

        def events(chunks: Iterator[Scores], recording: Recording) -> list[Event]:
            found, bands = find_events(chunks, thresholds).events, self.tuning.bands
            return list(with_bands(found, bands, self._rate_of(recording)) if bands else found)

        return self._answer(
            source,
            rate,
            lambda recordings: self.processed_scores(self.windows(recordings, channel)),
            events,
        )

    def scores(
        self, source: Any, rate: int | None = None, *, channel: Channel = None
    ) -> FrameScores | ByRecording[FrameScores]:
        """Each class's probability in each frame, before any filter, tag mask or threshold.

        It takes the sources and the `channel` that a call takes. An ensemble gives its members' mean.
        """
        score_types, choices = needed_score_types(self.tuning), self.tuning.of(DETECTION)
        rows = [score_types.index(choices[name].score_type) for name in self.classes]

        def frame_scores(windows: Iterator[ScoredWindow], _: Recording) -> FrameScores:
            pieces = (frames.values[rows, range(len(rows))].T for frames in self.ensemble.stitch(windows))
            values = np.concatenate(list(pieces))
            return FrameScores(values, np.round(np.arange(len(values)) * self.frame_seconds, 9), self.classes)

        scorer = partial(self.ensemble.score_audio, score_types=score_types)
        return self._answer(source, rate, partial(self._scored, scorer, channel), frame_scores)

    def embeddings(
        self, source: Any, rate: int | None = None, *, channel: Channel = None
    ) -> np.ndarray | ByRecording[np.ndarray]:
        """The (frames, width) vectors that enter the network's last layer, on the frames of `scores`.

        It takes the sources and the `channel` that a call takes. An ensemble gives its members' vectors side
        by side, without those of its taggers. An FBCRNN gives both directions, over the context that most
        classes were tuned to. Silence, which scores 0, gives zeros.
        """
        used = Counter(choice.score_type for choice in self.tuning.of(DETECTION).values())
        score_type = "frames" if self.ensemble.taggers else used.most_common(1)[0][0]

        def vectors(windows: Iterator[ScoredWindow], _: Recording) -> np.ndarray:
            return np.concatenate([frames.values.T for frames in self.ensemble.stitch(windows)])

        scorer = partial(self.ensemble.embed_audio, score_type=score_type)
        return self._answer(source, rate, partial(self._scored, scorer, channel), vectors)

    def stream(
        self,
        blocks: Iterable[Any],
        rate: int,
        *,
        channel: Channel = None,
        threshold: Threshold = None,
        false_alarms_per_hour: float | None = None,
    ) -> Iterator[Event]:
        """The events that a call finds in the joined `blocks`, each within `delay` seconds of its end.

        Blocks are arrays or tensors of any lengths, (frames,) or (frames, channels), sampled at `rate`. They
        may never end: memory stays bounded. Events come in the order of their offsets, with times from the
        first sample. The options are those of a call. For a short delay, use `with_medians().stream`.
        """
        thresholds = choose_thresholds(self.tuning, threshold, false_alarms_per_hour)
        require_channel(channel)
        if isinstance(blocks, str | bytes | os.PathLike) or not isinstance(blocks, Iterable):
            raise InputError(f"{STREAM}: expected arrays one after another, not {type(blocks).__name__}")
        rate = require_rate(rate, STREAM, "detector.stream(blocks, 44100)")
        for remark in missing_band(rate, self.band):
            warnings.warn(f"{STREAM}: {remark}", stacklevel=2)

        def events() -> Iterator[Event]:
            windows = cut(read_live(blocks, rate, self.audio, channel), self.audio)
            yield from stream_events(next(self.processed_scores([windows], live=True)), thresholds)

        return with_bands(events(), self.tuning.bands, rate)

    def windows(self, recordings: Iterable[Recording], channel: Channel = None) -> Iterator[Iterator[Window]]:
        """Each recording, read as mono audio at the detector's rate and cut into overlapping windows."""
        require_channel(channel)
        return (cut(read_blocks(recording, self.audio, channel), self.audio) for recording in recordings)

    def processed_scores(
        self, recordings: Iterable[Iterable[Window]], live: bool = False
    ) -> Iterator[Iterator[Scores]]:
        """For each recording's `windows` in turn, chunks of the scores that `find_events` turns into events.

        `live` waits neither for a full batch nor for a full chunk.
        """
        batch_size, chunk_size = (1, 1) if live else (None, CHUNK_FRAMES)
        score_types = needed_score_types(self.tuning)
        scorer = partial(self.ensemble.score_audio, score_types=score_types, batch_size=batch_size)
        for scored_windows in score_recordings(recordings, scorer):
            raw = self.ensemble.stitch(scored_windows)
            yield process_chunks(raw, self.classes, self.tuning, self.frame_seconds, chunk_size)

    def _rate_of(self, recording: Recording) -> int | None:
        if isinstance(recording, Samples):
            return recording.rate
        return Source.of(recording, self.audio, "mean", self.band).rate

    def _scored(
        self, scorer: Scorer, channel: Channel, recordings: Iterable[Recording]
    ) -> Iterator[Iterator[ScoredWindow]]:
        return score_recordings(self.windows(recordings, channel), scorer)

    def _answer(
        self,
        source: Any,
        rate: int | None,
        analyse: Callable[[Iterable[Recording]], Iterator[Iterator]],
        collect: Callable[[Iterator, Recording], Answer],
    ) -> Answer | ByRecording[Answer]:
        """`analyse` gives a stream for each recording of `source`, and `collect` makes an answer of one."""
        is_path = isinstance(source, str | os.PathLike)
        is_list = not is_path and isinstance(source, Iterable) and not hasattr(source, "shape")
        recordings = name_recordings(list(source) if is_list else [source], rate)
        streams = analyse(recordings.values())
        warn_about(recordings.values(), self.audio, self.band)
        if not (is_list or (is_path and Path(source).is_dir())):
            return collect(next(streams), *recordings.values())
        answers = ByRecording[Answer]()
        for (name, recording), stream in zip(recordings.items(), streams, strict=True):
            try:
                answers[name] = collect(stream, recording)
            except InputError as error:
                answers.failed[name] = str(error)
                warnings.warn(f"skipped {name}: {error}", stacklevel=3)
        return answers


def _detector_file(path: str | os.PathLike) -> Path:
    return Path(path, FILE_NAME) if Path(path).is_dir() else Path(path)


def _own_class(path: Path, sizes: OwnSizes, code: Code | None) -> type[nn.Module]:
    if code is None:
        raise InputError(
            f"{path}: its network {sizes.name} is not part of sedlib, and a detector file holds no code. "
            "Name the Python file that defines it, if you trust that file: --code FILE, or "
            "Detector.load(path, code=FILE)."
        )
    own_class = find_class(sizes, code)
    if has_changed(sizes, own_class):
        warnings.warn(
            f"{path}: the code of {sizes.name} has changed since the training, so its scores and tuned "
            "thresholds may no longer hold",
            stacklevel=3,
        )
    return own_class
