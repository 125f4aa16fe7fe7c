"""Train those members of a pack that the cache lacks."""

import json
from pathlib import Path

from safetensors.torch import load_file

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.data.labels import read_labels
from sedlib.data.stores import Store
from sedlib.features import Statistics
from sedlib.pipeline.cache import cached_seats
from sedlib.pipeline.devices import job_device
from sedlib.pipeline.job import run
from sedlib.pipeline.parts import Method
from sedlib.training.clips import TrainingSet
from sedlib.training.pack import train_pack
from sedlib.training.validation import HeldOut
from sedlib.weights import Signature


def main(
    code: str,
    stage: str,
    seed: int,
    method: Method,
    audio_settings: AudioSettings,
    feature_settings: FeatureSettings,
    audio: list[Path],
    labels: list[Path],
    validation_features: Path,
    validation_labels: Path,
    classes: Path,
    statistics: Path,
    embeddings: list[Path],
    pretrained: list[Path],
    members: list[Path],
) -> None:
    """`embeddings` are the training sets', then the validation set's. `pretrained` is one file or none."""
    signature = Signature(
        classes=json.loads(classes.read_bytes()),
        audio=audio_settings,
        features=feature_settings,
        statistics=Statistics.model_validate_json(statistics.read_bytes()),
    )
    embedded = [Store(path) for path in embeddings]
    width = embedded[0].values.shape[1] if embedded else 0
    inputs = [*audio, *labels, validation_features, validation_labels, *embeddings, *pretrained]
    with cached_seats(members, stage, seed, method, signature, code, inputs, width) as seats:
        if seats:
            stores = iter(embedded)
            sets = [
                TrainingSet(
                    Store(store), read_labels(table), **share.model_dump(), embeddings=next(stores, None)
                )
                for (_, share), store, table in zip(sorted(method.shares.items()), audio, labels, strict=True)
            ]
            held_out = HeldOut(Store(validation_features), read_labels(validation_labels), next(stores, None))
            with job_device() as device:
                train_pack(seats, signature, sets, held_out, device, *map(load_file, pretrained))


run(main)
