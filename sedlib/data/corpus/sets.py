"""From the data settings to the sets that the workflow trains, selects and reports on."""

import os
from pathlib import Path

from sedlib.config.data import DataSettings
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.discovery import discover
from sedlib.data.corpus.reading import SetReader
from sedlib.data.corpus.split import hold_out
from sedlib.util.errors import InputError

__all__ = ["Dataset", "read_sets", "resolve_set", "resolve_sets", "with_validation"]

VALIDATION = "validation"
PREFERENCE = [("strong", "real"), ("strong", "synthetic"), ("weak", "real"), ("weak", "synthetic")]
"""What to split a validation set from, best first."""
SYNTHETIC_WARNING = (
    "validation is split from synthetic clips, which share their sources; its scores will flatter"
)


def resolve_sets(data: DataSettings) -> dict[str, Dataset]:
    """The declared sets, or else those found under the root, with a validation set among them."""
    return with_validation(read_sets(data), data)


def resolve_set(data: DataSettings, name: str) -> Dataset:
    """One of `resolve_sets`. The others are read only if they share its folder, or a split may touch it."""
    reader = _reader(data)
    roles = {name: place.role for name, place in reader.sets.items()}
    if name in roles and (roles[name] == "eval" or "validation" in roles.values()):
        return reader.read(name)
    sets = with_validation(_read_all(reader, data), data)
    if name not in sets:
        raise InputError(f"no set is named {name}; the sets are {', '.join(sets)}")
    return sets[name]


def read_sets(data: DataSettings) -> dict[str, Dataset]:
    """The sets before any split."""
    return _read_all(_reader(data), data)


def _reader(data: DataSettings) -> SetReader:
    if not (data.sets or data.root):
        raise InputError("the settings name no data; set data.root")
    return SetReader(data if data.sets else data.model_copy(update={"sets": discover(data)}))


def _read_all(reader: SetReader, data: DataSettings) -> dict[str, Dataset]:
    """Discovery leaves places for recordings without labels. Those that stay empty are dropped."""
    sets = {name: reader.read(name) for name in reader.sets}
    return {
        name: found for name, found in sets.items() if data.sets or found.recordings or reader.sources[name]
    }


def with_validation(sets: dict[str, Dataset], data: DataSettings) -> dict[str, Dataset]:
    """Unless a set has that role, move a share of the best-labelled training recordings to a new one."""
    if any(found.role == "validation" for found in sets.values()):
        return sets
    if VALIDATION in sets:
        raise InputError(f"data.sets.{VALIDATION} has the role {sets[VALIDATION].role}; set role: validation")
    labelled = [found for found in sets.values() if found.role == "train" and found.kind != "unlabelled"]
    backgrounds = [found for found in labelled if not found.classes]
    for preferred in PREFERENCE:
        pool = [found for found in labelled if (found.kind, found.origin) == preferred and found.classes]
        if pool and (validation := _validation_from(pool + backgrounds, data.validation_share)).classes:
            return _training_without(sets, set(validation.recordings.values())) | {VALIDATION: validation}
    raise InputError(_why_no_split(labelled, data))


def _training_without(sets: dict[str, Dataset], held: set[Path]) -> dict[str, Dataset]:
    """A set that loses all of its recordings is dropped."""
    rest = {name: found.without(held) if found.role == "train" else found for name, found in sets.items()}
    return {name: found for name, found in rest.items() if found.recordings or not sets[name].recordings}


def _validation_from(pool: list[Dataset], share: float) -> Dataset:
    owners = {path: (found, name) for found in pool for name, path in found.recordings.items()}
    names = {path: name for path, (_, name) in owners.items()}
    held = hold_out(names, {path: found.labels[name].tags for path, (found, name) in owners.items()}, share)
    folder = Path(os.path.commonpath([found.folder for found in pool]))
    if len(pool) > 1:
        names = {path: path.relative_to(folder).as_posix() for path in held}
    recordings = dict(sorted((names[path], path) for path in held))
    taken = {name: owners[path] for name, path in recordings.items()}
    return Dataset(
        name=VALIDATION,
        role="validation",
        kind=pool[0].kind,
        origin=pool[0].origin,
        folder=folder,
        recordings=recordings,
        labels={name: found.labels[old] for name, (found, old) in taken.items()},
        sources={name: found.sources[old] for name, (found, old) in taken.items()},
        warnings=(f"{folder}: {SYNTHETIC_WARNING}",) if pool[0].origin == "synthetic" else (),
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
