"""The sets that `train` takes: those that a project has prepared, or prepared here from recordings."""

import json
import warnings
from pathlib import Path

import numpy as np

from sedlib.config.settings import Config
from sedlib.data.corpus.check import check_audio, check_corpus, check_labels
from sedlib.data.corpus.streams import part_streams
from sedlib.data.labels import read_labels
from sedlib.data.stores import Store, write_audio
from sedlib.data.windows import window_length
from sedlib.inference.first_model.completion import completed
from sedlib.models.feature_store import store_features
from sedlib.models.front_end import Statistics
from sedlib.models.weights import DataSpec
from sedlib.recipes import layout
from sedlib.recipes.mixed_stores import store_mixed
from sedlib.recipes.plan import Plan
from sedlib.training.validation import HeldOut
from sedlib.util.errors import InputError

SHOWN_WARNINGS = 10
Stored = tuple[DataSpec, dict[str, HeldOut]]
"""Each set's features and labels by name, and how they were made."""


def prepare(plan: Plan, folder: Path) -> Stored:
    """Check the sets as a run does, and store their features in `folder`."""
    config, audio, labels = plan.config, plan.config.audio, {}
    findings = check_corpus(plan.datasets, folder / "digests.json")
    for name, dataset in plan.datasets.items():
        durations, of_audio = check_audio(dataset, plan.data, channel=audio.channel)
        clean, of_labels = check_labels(dataset, durations)
        labels[name] = dataset.part_labels(clean)
        findings += of_audio + of_labels
    findings.raise_errors()
    for message in findings.warnings[:SHOWN_WARNINGS]:
        warnings.warn(message, stacklevel=3)

    features, samples = {}, folder / "audio"
    for name in plan.sets:
        if name in plan.mixed:
            labels[name] = store_mixed(plan.mixed[name], audio, {samples: audio})
        else:
            write_audio(samples, part_streams(plan.datasets[name], audio.sample_rate, audio.channel), audio)
        store_features(Store(samples), config.features, folder / f"{name}.h5")
        features[name] = Store(folder / f"{name}.h5")
        samples.unlink()
    additions, notes = completed(plan.completion.kinds, features, labels)
    for message in notes:
        warnings.warn(message, stacklevel=3)
    sets = {name: HeldOut(features[name], additions.get(name, labels[name])) for name in features}
    training = [sets[one.name] for one in plan.sets.with_role("train")]
    classes = sorted({tag for one in training for clip in one.labels.values() for tag in clip.tags})
    measure = Statistics.of if config.features.scaling == "standard" else Statistics.of_levels
    return data_spec_of(config, classes, measure([one.features for one in training])), sets


def read_prepared(plan: Plan, project: Path) -> Stored:
    """What a run has left in the project. Only sets that neither train nor select may be missing."""
    config, again = plan.config, f"run `sedlib run results/features` in {project.absolute()}"

    def existing(file: str) -> Path:
        if not (project / file).exists():
            raise InputError(f"{project / file}: is not prepared yet; {again}")
        return project / file

    classes = json.loads(existing(layout.CLASSES).read_bytes())
    statistics = Statistics.model_validate_json(existing(layout.statistics("default")).read_bytes())
    data_spec, sets = data_spec_of(config, classes, statistics), {}
    needed = [one.name for one in (*plan.sets.with_role("train"), plan.sets.validation)]
    for name in plan.sets:
        files = plan.prepared_files(name)
        if name in needed or all((project / file).exists() for file in files):
            features, labels, *embeddings = map(existing, files)
            sets[name] = HeldOut(Store(features), read_labels(labels), *map(Store, embeddings))
            audio = project / layout.audio(name)
            if audio.exists() and not follows(sets[name].features, Store(audio), data_spec):
                raise InputError(f"{features}: was made with other audio or feature settings; {again}")
    return data_spec, sets


def data_spec_of(config: Config, classes: list[str], statistics: Statistics) -> DataSpec:
    return DataSpec(
        classes=tuple(classes), audio=config.audio, features=config.features, statistics=statistics
    )


def follows(features: Store, audio: Store, data_spec: DataSpec) -> bool:
    """Stores do not hold their settings, so compare the windows' lengths and compute the loudest anew."""
    index, length = audio.index, window_length(data_spec.audio)
    is_cut = (np.bincount(index.recording) > 1).any()
    fits = index.length.max() == length if is_cut else index.length.max() <= length
    if not fits or index.rate != data_spec.audio.sample_rate or len(index) != len(features.index):
        return False
    window = int(index.peak.argmax())
    anew = data_spec.front_end().extract(audio[window], index.peak[window])
    return anew.shape == features[window].shape and np.allclose(anew, features[window], atol=0.05)
