"""Train those members of a pack that the cache lacks."""

import json
from pathlib import Path

from safetensors.torch import load_file

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.config.method import Method, Share
from sedlib.data.labels import read_labels
from sedlib.data.stores import Store
from sedlib.jobs.cache import uncached_members
from sedlib.jobs.devices import job_device
from sedlib.jobs.job import run
from sedlib.jobs.own_code import chosen
from sedlib.models.front_end import Statistics
from sedlib.models.weights import DataSpec
from sedlib.training.clips import TrainingSet
from sedlib.training.train import PreparedSets, train
from sedlib.training.validation import HeldOut
from sedlib.util.files import write_bytes
from sedlib.util.progress import say

SetFiles = dict[str, Path]


def main(
    code: str,
    own_code: dict[str, str],
    stage: str,
    seed: int,
    method: Method,
    audio_settings: AudioSettings,
    feature_settings: FeatureSettings,
    training: dict[str, SetFiles],
    validation: SetFiles,
    classes: Path,
    statistics: Path,
    pretrained: list[Path],
    members: list[Path],
    is_round: bool,
) -> None:
    if is_round and not any(
        leaves_open(method.shares[name], own["labels"]) for name, own in training.items()
    ):
        say(f"{stage}: the labels leave nothing to a teacher, so the members stay as they are")
        starts = {path.name: path for path in pretrained}
        for member in members:
            write_bytes(member, starts[member.name].read_bytes())
        return
    data_spec = DataSpec(
        classes=json.loads(classes.read_bytes()),
        audio=audio_settings,
        features=feature_settings,
        statistics=Statistics.model_validate_json(statistics.read_bytes()),
    )
    settings = [code, own_code, seed, method.model_dump_json(), data_spec.model_dump_json()]
    inputs = [path for files in (*training.values(), validation) for path in files.values()] + pretrained
    with uncached_members(stage, members, settings, inputs) as missing:
        if not missing:
            return
        sets = PreparedSets(
            data_spec,
            training={name: TrainingSet(**opened(files)) for name, files in training.items()},
            validation=HeldOut(**opened(validation)),
        )
        with job_device() as device:
            train(
                chosen(method.own_network, own_code) if method.own_network else method.architecture,
                sets,
                method,
                loss=chosen(method.own_loss, own_code) if method.own_loss else None,
                members=list(missing),
                seed=seed,
                stage=stage,
                start_from=[load_file(path) for path in pretrained],
                device=device,
                files=missing,
            )


def leaves_open(share: Share, labels: Path) -> bool:
    return share.kind != "strong" or not all(clip.is_complete for clip in read_labels(labels).values())


def opened(files: SetFiles) -> dict:
    return {part: read_labels(path) if part == "labels" else Store(path) for part, path in files.items()}


run(main)
