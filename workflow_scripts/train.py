"""Train those members of a pack that the cache lacks."""

import json
from pathlib import Path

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
    members: list[Path],
) -> None:
    signature = Signature(
        classes=json.loads(classes.read_bytes()),
        audio=audio_settings,
        features=feature_settings,
        statistics=Statistics.model_validate_json(statistics.read_bytes()),
    )
    inputs = [*audio, *labels, validation_features, validation_labels]
    with cached_seats(members, stage, seed, method, signature, code, inputs) as seats:
        if seats:
            sets = [
                TrainingSet(Store(store), read_labels(table), **method.shares[name].model_dump())
                for name, store, table in zip(sorted(method.shares), audio, labels, strict=True)
            ]
            held_out = Store(validation_features), read_labels(validation_labels)
            with job_device() as device:
                train_pack(seats, signature, sets, held_out, device)


run(main)
