"""Tells sedlib's own detections from labels that a person made or edited."""

from functools import lru_cache
from pathlib import Path

from sedlib.util.journal import Journal, written_key
from sedlib.util.stamps import file_hash, stamp

FOLDER_JOURNAL = "sedlib"
"""The output whose journal speaks for a whole folder of outputs."""


def is_own_detections(path: Path) -> bool:
    """Whether `sedlib detect` wrote the file, by a journal beside or above it, and nobody has edited it."""
    path = path.absolute()
    table = path.with_name(path.name.removesuffix(".failed.tsv") or path.name)
    outputs = [table, *(folder / FOLDER_JOURNAL for folder in path.parents)]
    journals = [(file, version) for file in map(Journal.path_for, outputs) if (version := stamp(file))]
    if not journals:
        return False
    key = written_key(path, file_hash(path))
    return any(key in _keys(*journal) for journal in journals)


@lru_cache(maxsize=16)
def _keys(journal: Path, _version: str) -> frozenset[str]:
    return frozenset(Journal(journal).entries)
