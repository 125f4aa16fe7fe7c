"""Trained networks at work: from windows of features to averaged raw scores."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from sedlib.config.section import Section
from sedlib.data.scores import Scores
from sedlib.data.stores import Store
from sedlib.data.windows import Frames, ScoredWindow, Window, stitch, window_length
from sedlib.decoding.choices import Tuning
from sedlib.models.front_end import pad
from sedlib.models.last_layer import frame_vectors, watch_last_layers
from sedlib.models.network import Network, NetworkSpec
from sedlib.models.own import Code, find_class, own_sizes
from sedlib.models.weights import DataSpec, TrainedMember, load_weights
from sedlib.util.hardware import BATCH_FRAMES, reduced_precision
from sedlib.util.progress import track


class EnsembleMetadata(Section):
    data_spec: DataSpec = Field(alias="signature")
    members: tuple[NetworkSpec, ...]
    taggers: tuple[NetworkSpec, ...] = ()
    """Networks whose thresholded tags condition the members."""
    tag_thresholds: dict[str, float] = {}
    encoder: NetworkSpec | None = None
    """The pretrained network whose embeddings the members take."""

    @property
    def networks(self) -> list[NetworkSpec]:
        return [*self.members, *self.taggers, *([self.encoder] if self.encoder else [])]


class WindowInputs(NamedTuple):
    """What the networks get of one window."""

    features: np.ndarray
    peak: float
    embeddings: np.ndarray | None = None


class Ensemble(nn.Module):
    def __init__(
        self,
        metadata: EnsembleMetadata,
        weights: Mapping[str, Tensor],
        own_class: type[nn.Module] | None = None,
    ) -> None:
        super().__init__()
        self.metadata, self.classes = metadata, metadata.data_spec.classes
        self.front_end, self.own_class = metadata.data_spec.front_end(), own_class
        with torch.device("meta"):
            self.networks = nn.ModuleList(network_spec.build(own_class) for network_spec in metadata.networks)
        self.networks.load_state_dict(weights, assign=True)
        networks: Iterator[Any] = iter(self.networks)
        self.members, self.taggers = (
            list(islice(networks, len(part))) for part in (metadata.members, metadata.taggers)
        )
        self.eval().requires_grad_(False)

    @classmethod
    def of(
        cls,
        members: Sequence[Path | TrainedMember],
        taggers: Sequence[Path] = (),
        tagger_tuning: Path | None = None,
        encoder: Path | None = None,
        code: Code | None = None,
    ) -> "Ensemble":
        """Join what training and tuning made. Stored embeddings need no `encoder`."""
        trained = [TrainedMember.load(one) if isinstance(one, Path) else one for one in [*members, *taggers]]
        network_specs = tuple(one.metadata.network_spec for one in trained)
        encoder_spec, encoder_weights = (
            load_weights(encoder, "encoder", NetworkSpec) if encoder else (None, {})
        )
        metadata = EnsembleMetadata(
            data_spec=trained[0].metadata.data_spec,
            members=network_specs[: len(members)],
            taggers=network_specs[len(members) :],
            tag_thresholds=Tuning.load(tagger_tuning).tag_thresholds if tagger_tuning else {},
            encoder=encoder_spec,
        )
        states = [*(one.weights for one in trained), encoder_weights]
        weights = {f"{i}.{name}": value for i, state in enumerate(states) for name, value in state.items()}
        sizes = own_sizes(network_specs)
        return cls(
            metadata, weights, find_class(sizes, trained[0].own_class or code or []) if sizes else None
        )

    @property
    def device(self) -> torch.device:
        return self.front_end.bank.device

    @property
    def stride(self) -> int:
        return self.members[0].stride

    @property
    def frame(self) -> int:
        """Samples per frame of scores."""
        return self.front_end.hop * self.stride

    @property
    def frame_seconds(self) -> float:
        return self.frame / self.front_end.rate

    @property
    def batch_size(self) -> int:
        samples = BATCH_FRAMES[self.device.type] * self.front_end.hop
        return max(1, samples // window_length(self.metadata.data_spec.audio))

    def score_audio(
        self, windows: Iterable[Window], score_types: Sequence[str], batch_size: int | None = None
    ) -> Iterator[np.ndarray]:
        """From each window's samples to its (score types, classes, frames) scores."""
        return self._in_batches(self, map(self.inputs_of, windows), score_types, batch_size=batch_size)

    def embed_audio(self, windows: Iterable[Window], score_type: str) -> Iterator[np.ndarray]:
        """From each window's samples to the (width, frames) vectors from which `score_type` is computed."""
        return self._in_batches(self._embed, map(self.inputs_of, windows), [score_type])

    def inputs_of(self, window: Window) -> WindowInputs:
        encoder: Any = self.networks[-1] if self.metadata.encoder else None
        features = self.front_end.extract(window.samples, window.peak)
        return WindowInputs(features, window.peak, encoder.extract(window.samples) if encoder else None)

    def score_windows(
        self,
        windows: Iterable[WindowInputs],
        score_types: Sequence[str],
        tags: Iterable[np.ndarray] | None = None,
    ) -> Iterator[np.ndarray]:
        """From each window to its (score types, classes, frames) scores.

        `tags`, if known, take the taggers' place.
        """
        return self._in_batches(self, windows, score_types, tags)

    def _in_batches(
        self,
        compute: Callable[..., Tensor],
        windows: Iterable[WindowInputs],
        score_types: Sequence[str],
        tags: Iterable[np.ndarray] | None = None,
        batch_size: int | None = None,
    ) -> Iterator[np.ndarray]:
        """`compute` takes what `forward` takes. A blank window gets zeros."""
        windows, tags = iter(windows), None if tags is None else iter(tags)
        while batch := list(islice(windows, batch_size or self.batch_size)):
            log_mel, frames = pad((one.features for one in batch), self.device)
            given = [one.embeddings for one in batch if one.embeddings is not None]
            embeddings = pad(given, self.device)[0] if given else None
            known = None
            if tags is not None:
                known = torch.tensor(np.array(list(islice(tags, len(batch)))), device=self.device)
            outputs = compute(log_mel, frames, score_types, known, embeddings).cpu().numpy()
            for (features, peak, _), values in zip(batch, outputs, strict=True):
                length = -(-len(features) // self.stride)
                yield values[..., :length] * (not self.front_end.is_blank(features, peak))

    @torch.inference_mode()
    def forward(
        self,
        log_mel: Tensor,
        frames: Tensor,
        score_types: Sequence[str],
        tags: Tensor | None = None,
        embeddings: Tensor | None = None,
    ) -> Tensor:
        """(clips, score types, classes, frames)."""
        features, scores = self.front_end.normalise(log_mel, frames), {}
        with reduced_precision(self.device):
            if self.taggers and tags is None:
                scores = average(self.taggers, features, frames, None, ["tags"])
                tags = scores["tags"][:, 0] > features.new_tensor(
                    [self.metadata.tag_thresholds[c] for c in self.classes]
                )
            elif self.taggers and tags is not None:
                scores = {"tags": tags[:, None].float()}
            missing = [score_type for score_type in score_types if score_type not in scores]
            scores |= average(self.members, features, frames, tags, missing, embeddings)
        length = -(-features.shape[1] // self.stride)
        return torch.stack([scores[score_type].expand(-1, length, -1).mT for score_type in score_types], 1)

    @torch.inference_mode()
    def _embed(self, *arguments: Any) -> Tensor:
        """(clips, width, frames): what enters the members' last layers during `forward`, side by side."""
        with ExitStack() as hooks:
            calls = [hooks.enter_context(watch_last_layers(one, len(self.classes))) for one in self.members]
            frames = self(*arguments).shape[-1]
        return torch.cat([frame_vectors(own, frames) for own in calls], 2).mT

    def stitch(self, windows: Iterable[ScoredWindow]) -> Iterator[Frames]:
        """One recording's windows, joined on this ensemble's frames."""
        return stitch(windows, self.frame, self.front_end.rate)

    def stream_store(
        self, store: Store, score_types: Sequence[str], embeddings: Store | None = None
    ) -> Iterator[np.ndarray]:
        """The raw scores of whole recordings, one after another, in (score types, classes, frames) pieces."""
        index = store.index
        scores = self.score_windows(read_windows(store, embeddings), score_types)
        for _, numbers in groupby(range(len(index)), index.recording.__getitem__):
            windows = (ScoredWindow(index.start[i], index.length[i], next(scores)) for i in numbers)
            yield from (frames.values for frames in self.stitch(windows))

    def frames_of(self, store: Store) -> Scores:
        """The clips, classes and frames that `stream_store` fills, without values."""
        ends = dict(zip(store.index.recording, store.index.start + store.index.length, strict=True))
        clips = {store.index.recordings[i]: np.empty((0, -(-end // self.frame))) for i, end in ends.items()}
        return Scores.on_grid(self.classes, clips, self.frame_seconds, store.index.durations)

    def score_store(
        self, store: Store, score_types: Sequence[str], embeddings: Store | None = None
    ) -> dict[str, Scores]:
        """All of `stream_store` in memory."""
        values = np.concatenate(list(self.stream_store(store, score_types, embeddings)), -1)
        return dict(zip(score_types, map(self.frames_of(store).with_values, values), strict=True))

    def as_scores(
        self, clips: Mapping[str, np.ndarray], score_types: Sequence[str], durations: Mapping[str, float]
    ) -> dict[str, Scores]:
        """Each clip's (score types, classes, frames) array as one `Scores` a score type."""
        first = Scores.on_grid(
            self.classes, {name: x[0] for name, x in clips.items()}, self.frame_seconds, durations
        )
        return {
            score_type: first.with_values(np.hstack([x[i] for x in clips.values()]))
            for i, score_type in enumerate(score_types)
        }


def read_windows(store: Store, embeddings: Store | None = None) -> Iterator[WindowInputs]:
    for window in track(range(len(store.index)), f"{store.file.filename}: scored windows"):
        yield WindowInputs(
            store[window], store.index.peak[window], embeddings[window] if embeddings else None
        )


def average(
    networks: Sequence[Network],
    features: Tensor,
    frames: Tensor,
    tags: Tensor | None,
    score_types: Collection[str],
    embeddings: Tensor | None = None,
) -> dict[str, Tensor]:
    scores = [
        network.predict(features, frames, tags, score_types, embeddings)
        for network in networks
        if score_types
    ]
    return {
        score_type: torch.stack([member[score_type] for member in scores]).mean(0)
        for score_type in score_types
    }
