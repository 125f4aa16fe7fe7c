"""From the data settings to the sets that the workflow trains, selects and reports on."""

from dataclasses import replace

from sedlib.config.classes import Classes
from sedlib.config.data import DataSettings
from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.discovery import discover
from sedlib.data.corpus.reading import SetReader
from sedlib.data.corpus.validation import with_validation
from sedlib.util.errors import InputError

__all__ = ["Dataset", "read_all", "read_sets", "reader_of", "resolve_set", "resolve_sets", "with_validation"]


def resolve_sets(data: DataSettings, classes: Classes | None = None) -> dict[str, Dataset]:
    """The declared sets, or else those found under the root, with a validation set among them."""
    return with_validation(read_sets(data, classes), data)


def resolve_set(data: DataSettings, name: str, classes: Classes | None = None) -> Dataset:
    """One of `resolve_sets`. The others are read only if they share its folder, or a split may touch it."""
    reader = reader_of(data, classes)
    roles = {name: place.role for name, place in reader.sets.items()}
    if name in roles and (roles[name] == "eval" or "validation" in roles.values()):
        return reader.read(name)
    sets = with_validation(read_all(reader), data)
    if name not in sets:
        raise InputError(f"no set is named {name}; the sets are {', '.join(sets)}")
    return sets[name]


def read_sets(data: DataSettings, classes: Classes | None = None) -> dict[str, Dataset]:
    """The sets before any split."""
    return read_all(reader_of(data, classes))


def reader_of(data: DataSettings, classes: Classes | None = None) -> SetReader:
    if not (data.sets or data.root):
        raise InputError("the settings name no data; set data.root")
    if data.sets:
        return SetReader(data, classes)
    return SetReader(data.model_copy(update={"sets": discover(data)}), classes, is_discovered=True)


def read_all(reader: SetReader) -> dict[str, Dataset]:
    """Discovery leaves places for recordings without labels. Those that stay empty are dropped."""
    sets = {name: reader.read(name) for name in reader.sets}
    sets = {
        name: found
        for name, found in sets.items()
        if not reader.is_discovered or found.recordings or reader.sources[name]
    }
    if not any(found.faults for found in sets.values()) and (faults := reader.faults_of_settings()):
        raise InputError("\n".join(faults))
    if first := next(iter(sets.values()), None):
        remarks = reader.naming.near_misses(reader.labels_seen)
        sets[first.name] = replace(first, warnings=(*first.warnings, *remarks))
    return sets
