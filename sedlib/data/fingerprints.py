"""Content hashes, so that copying, touching or re-saving data reruns nothing."""

import hashlib
import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sedlib.data.dataset import Dataset
from sedlib.files import write_text


def digests(paths: Iterable[Path], cache: Path) -> dict[Path, str]:
    """Hash the files' content. `cache` is a JSON file that remembers hashes by inode, size and time."""
    stamps = {path: _stamp(path) for path in paths}
    known = _load(cache)
    if unknown := {stamp: path for path, stamp in stamps.items() if stamp not in known}:
        with ThreadPoolExecutor(int(os.environ.get("OMP_NUM_THREADS", 8))) as pool:
            known |= dict(zip(unknown, pool.map(_digest, unknown.values()), strict=True))
        # Read again to keep what other jobs stored meanwhile. A lost entry only costs its hashing.
        write_text(cache, json.dumps(_load(cache) | known))
    return {path: known[stamp] for path, stamp in stamps.items()}


def audio_fingerprint(dataset: Dataset, cache: Path) -> str:
    content = digests(dataset.recordings.values(), cache)
    recordings = sorted((name, content[path]) for name, path in dataset.recordings.items())
    return _fingerprint([recordings, dataset.missing])


def labels_fingerprint(dataset: Dataset) -> str:
    """Faulty rows count too: they add no label, but must be reported."""
    clips = [
        (name, sorted((float(e.onset), float(e.offset), e.label) for e in clip.events), sorted(clip.untimed))
        for name, clip in dataset.labels.items()
    ]
    return _fingerprint([dataset.kind, sorted(clips), len(dataset.faults)])


def _stamp(path: Path) -> str:
    """Survives a move of the project. The inode tells apart namesakes unpacked with one size and time."""
    status = path.stat()
    return f"{path.name}:{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _load(cache: Path) -> dict[str, str]:
    try:
        return json.loads(cache.read_bytes())
    except (OSError, ValueError):
        return {}
