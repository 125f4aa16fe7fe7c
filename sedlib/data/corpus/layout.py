"""What a data folder holds, and the names of folders that have a meaning."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from sedlib.util.folders import find_files

BACKGROUND_FOLDERS = frozenset({"background", "backgrounds", "noise", "negative", "negatives"})
UNLABELLED_FOLDERS = frozenset({"unlabelled", "unlabeled"})


def data_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files under `folder`, without the results of a project that lies in it."""
    is_project = cache(lambda parts: Path(*parts, "config.yaml").exists())
    depth = len(folder.parts)
    return [
        path
        for path in find_files(folder, suffixes)
        if "results" not in path.parts[depth:]
        or not is_project(path.parts[: path.parts.index("results", depth)])
    ]


def lies_in(path: Path, *folders: Path) -> bool:
    """Like `Path.is_relative_to`, but many times faster."""
    return any(path.parts[: len(folder.parts)] == folder.parts for folder in folders)
