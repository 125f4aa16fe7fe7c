"""From the data settings to the sets that the workflow trains, selects and reports on."""

import os
from collections.abc import Mapping
from pathlib import Path

from sedlib.config.data import DataSettings
from sedlib.data.dataset import Dataset
from sedlib.data.discovery import discover
from sedlib.data.reading import SetReader
from sedlib.data.split import hold_out
from sedlib.errors import InputError

__all__ = ["Dataset", "resolve_set", "resolve_sets"]

VALIDATION = "validation"
PREFERENCE = [("strong", "real"), ("strong", "synthetic"), ("weak", "real"), ("weak", "synthetic")]
"""What to split a validation set from, best first."""


def resolve_sets(data: DataSettings) -> dict[str, Dataset]:
    """The declared sets, or else those found under the root, with a validation set among them."""
    reader = _reader(data)
    sets = {name: reader.read(name) for name in reader.sets}
    if not data.sets:  # discovery leaves a place for recordings without labels, which may stay empty
        sets = {name: found for name, found in sets.items() if found.recordings or reader.sources[name]}
    return sets if _has_validation(reader) else _split(sets, data)


def resolve_set(data: DataSettings, name: str) -> Dataset:
    """One of `resolve_sets`. The others are read only if they share its folder, or a split may touch it."""
    reader = _reader(data)
    if name in reader.sets and (_has_validation(reader) or reader.sets[name].role == "eval"):
        return reader.read(name)
    sets = resolve_sets(data)
    if name not in sets:
        raise InputError(f"no set is named {name}; the sets are {', '.join(sets)}")
    return sets[name]


def _reader(data: DataSettings) -> SetReader:
    if not (data.sets or data.root):
        raise InputError("the settings name no data; set data.root")
    return SetReader(data if data.sets else data.model_copy(update={"sets": discover(data)}))


def _has_validation(reader: SetReader) -> bool:
    return any(place.role == "validation" for place in reader.sets.values())


def _split(sets: dict[str, Dataset], data: DataSettings) -> dict[str, Dataset]:
    if VALIDATION in sets:
        raise InputError(f"data.sets.{VALIDATION} has the role {sets[VALIDATION].role}; set role: validation")
    labelled = [found for found in sets.values() if found.role == "train" and found.kind != "unlabelled"]
    backgrounds = [found for found in labelled if not found.classes]
    for preferred in PREFERENCE:
        pool = [found for found in labelled if (found.kind, found.origin) == preferred and found.classes]
        if pool and (validation := _validation_from(pool + backgrounds, data.validation_share)).classes:
            held = set(validation.recordings.values())
            rest = {
                name: found.without(held) if found.role == "train" else found for name, found in sets.items()
            }
            kept = {
                name: found for name, found in rest.items() if found.recordings or not sets[name].recordings
            }
            return kept | {VALIDATION: validation}
    raise InputError(_why_no_split(labelled, data))


def _validation_from(pool: list[Dataset], share: float) -> Dataset:
    owners = {path: (found, name) for found in pool for name, path in found.recordings.items()}
    names = {path: name for path, (_, name) in owners.items()}
    held = hold_out(names, {path: found.labels[name].tags for path, (found, name) in owners.items()}, share)
    folder = Path(os.path.commonpath([found.folder for found in pool]))
    if len(pool) > 1:
        names = {path: path.relative_to(folder).as_posix() for path in held}
    recordings = dict(sorted((names[path], path) for path in held))
    taken: Mapping[str, tuple[Dataset, str]] = {name: owners[path] for name, path in recordings.items()}
    return Dataset(
        name=VALIDATION,
        role="validation",
        kind=pool[0].kind,
        origin=pool[0].origin,
        folder=folder,
        recordings=recordings,
        labels={name: found.labels[old] for name, (found, old) in taken.items()},
        sources={name: found.sources[old] for name, (found, old) in taken.items()},
    )


def _why_no_split(labelled: list[Dataset], data: DataSettings) -> str:
    """Faults and missing audio come first, since they are the likelier cause."""
    causes = [fault for found in labelled for fault in found.faults]
    causes += [
        f"{found.folder}: labelled recordings are missing: {len(found.missing)}, such as {found.missing[0]}"
        for found in labelled
        if found.missing
    ]
    count = sum(bool(clip.tags) for found in labelled for clip in found.labels.values())
    cause = {
        0: "no training recording has a labelled event",
        1: "only one recording has labelled events, and training and validation each need their own; "
        "label a second one",
    }.get(
        count, "no recording can be held out for validation without taking a class from training; label more"
    )
    return "\n".join([*causes, f"{data.locate(Path())}: {cause}"])
