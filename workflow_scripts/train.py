"""Train those members of a pack that the cache lacks."""

import json
from pathlib import Path

from safetensors.torch import load_file

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.config.method import Method
from sedlib.data.labels import read_labels
from sedlib.data.stores import Store
from sedlib.jobs.cache import uncached_members
from sedlib.jobs.devices import job_device
from sedlib.jobs.job import run
from sedlib.models.front_end import Statistics
from sedlib.models.weights import DataSpec
from sedlib.training.clips import TrainingSet
from sedlib.training.pack import train_pack
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut


def main(
    code: str,
    stage: str,
    seed: int,
    method: Method,
    audio_settings: AudioSettings,
    feature_settings: FeatureSettings,
    windows: list[Path],
    labels: list[Path],
    validation_features: Path,
    validation_labels: Path,
    classes: Path,
    statistics: Path,
    embeddings: list[Path],
    soft_labels: list[Path],
    pretrained: list[Path],
    members: list[Path],
) -> None:
    """`embeddings` are the training sets', then the validation set's. `soft_labels` are the untimed sets'."""
    data_spec = DataSpec(
        classes=json.loads(classes.read_bytes()),
        audio=audio_settings,
        features=feature_settings,
        statistics=Statistics.model_validate_json(statistics.read_bytes()),
    )
    stores, embedded = [Store(path) for path in windows], [Store(path) for path in embeddings]
    sizes = embedded[0].values.shape[1] if embedded else 0, sum(len(store.index) for store in stores)
    tasks = [task_of(stage, member.stem, seed, method, data_spec, *sizes) for member in members]
    settings = [code, method.model_dump_json(), data_spec.model_dump_json()]
    inputs = [
        *windows,
        *labels,
        validation_features,
        validation_labels,
        *embeddings,
        *soft_labels,
        *pretrained,
    ]
    with uncached_members(members, tasks, settings, inputs) as jobs:
        if not jobs:
            return
        extras, lessons = iter(embedded), map(Store, soft_labels)
        sets = [
            TrainingSet(
                store,
                read_labels(table),
                **share.model_dump(),
                embeddings=next(extras, None),
                soft_labels=None if share.kind == "strong" else next(lessons, None),
            )
            for (_, share), store, table in zip(sorted(method.shares.items()), stores, labels, strict=True)
        ]
        held_out = HeldOut(Store(validation_features), read_labels(validation_labels), next(extras, None))
        with job_device() as device:
            train_pack(jobs, data_spec, sets, held_out, device, list(map(load_file, pretrained)))


run(main)
