"""The user's data as a run found it at its start. Its jobs work on that, whatever happens meanwhile."""

import atexit
import json
import os
import shutil
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from sedlib.config.classes import Classes
from sedlib.config.data import DataSettings, DemoSettings
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.fingerprints import (
    audio_fingerprint,
    labels_fingerprint,
    recording_digests,
    truth_fingerprint,
)
from sedlib.data.corpus.sets import resolve_set, resolve_sets
from sedlib.jobs.calls import spec
from sedlib.jobs.job import chosen_classes, data_settings
from sedlib.recipes import layout
from sedlib.util.errors import InputError
from sedlib.util.files import write_text
from sedlib.util.stamps import digest, stamp

FOLDER_VARIABLE = "SEDLIB_SNAPSHOT"


@dataclass(frozen=True)
class SavedSet:
    dataset: Dataset
    digests: dict[str, str | None]
    """By recording."""


class Snapshot:
    """Identifies each set's content for the rules, and hands the same content to their jobs."""

    def __init__(
        self, datasets: Mapping[str, Dataset], demo: DemoSettings, classes: Classes | None = None
    ) -> None:
        """The demo has no `datasets`: it is known by the settings and code that generate it."""
        self.datasets, self.demo, self.digests = datasets, demo, cache(self._digests)
        self.classes = classes

    def audio(self, name: str) -> str:
        return self._generated(name) or audio_fingerprint(self.datasets[name], self.digests(name))

    def labels(self, name: str) -> str:
        return self._generated(name, self.classes) or labels_fingerprint(self.datasets[name])

    def truth(self, name: str) -> str:
        return self._generated(name, self.classes) or truth_fingerprint(self.datasets[name])

    def share(self) -> None:
        """Save the sets for the jobs, until this process ends."""
        if not self.datasets:
            return
        folder = layout.SNAPSHOTS / uuid.uuid4().hex
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        for name, dataset in self.datasets.items():
            saved = SavedSet(dataset, self.digests(name))
            write_text(folder / f"{name}.json", json.dumps(saved, default=_plain))
        os.environ[FOLDER_VARIABLE] = str(folder)

    def _generated(self, name: str, *more: object) -> str | None:
        if self.datasets:
            return None
        return digest(spec("demo_sounds", settings=self.demo.of_sets([name])), *more)

    def _digests(self, name: str) -> dict[str, str | None]:
        saved = _saved(name)
        return saved.digests if saved else recording_digests(self.datasets[name], layout.DIGESTS)


def planned_sets(data: DataSettings, classes: Classes | None = None) -> dict[str, Dataset]:
    """In a cluster's job, which makes the plan again, they are those of its run."""
    if not (folder := os.environ.get(FOLDER_VARIABLE)):
        return resolve_sets(data, classes)
    return {path.stem: _load(path).dataset for path in sorted(Path(folder).iterdir())}


def planned_set(name: str) -> Dataset:
    saved = _saved(name)
    return saved.dataset if saved else resolve_set(data_settings(), name, chosen_classes())


@contextmanager
def planned_audio(name: str) -> Iterator[Dataset]:
    """The set, for a job that reads its recordings. Stops if one has changed before or during the block."""
    dataset = planned_set(name)
    stamps = _stamps(dataset)
    if saved := _saved(name):
        _require_same(dataset, saved.digests, recording_digests(dataset, layout.DIGESTS))
    try:
        yield dataset
    finally:
        _require_same(dataset, stamps, _stamps(dataset))


def _stamps(dataset: Dataset) -> dict[str, str | None]:
    return {name: stamp(path) if path.is_file() else None for name, path in dataset.recordings.items()}


def _require_same(dataset: Dataset, before: Mapping[str, object], now: Mapping[str, object]) -> None:
    if changed := [name for name in before if before[name] != now[name]]:
        fate = "changed" if now[changed[0]] else "removed"
        others = f", as were {len(changed) - 1:,} more of the set {dataset.name}" if changed[1:] else ""
        raise InputError(
            f"{dataset.recordings[changed[0]]}: was {fate} during the run{others}. "
            "Run again to use the data as it is now; finished work is kept."
        )


def _saved(name: str) -> SavedSet | None:
    folder = os.environ.get(FOLDER_VARIABLE)
    return _load(Path(folder, f"{name}.json")) if folder else None


@cache
def _load(path: Path) -> SavedSet:
    return TypeAdapter(SavedSet).validate_python(json.loads(path.read_bytes()))


def _plain(value: Any) -> object:
    """For `json`, which unlike pydantic writes file names that are no valid Unicode."""
    if isinstance(value, Path):
        return str(value)
    if isinstance(value, frozenset):
        return sorted(value)
    return {field.name: getattr(value, field.name) for field in fields(value)}
