"""Content hashes, so that copying, touching or re-saving data reruns nothing."""

import json
import os
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from sedlib.data.corpus.dataset import Dataset
from sedlib.data.records import Event, Labels
from sedlib.util.files import write_text
from sedlib.util.stamps import HASH_CHARACTERS, digest, file_hash, stamp


def digests(paths: Iterable[Path], cache: Path) -> dict[Path, str]:
    """Hash the files' content. `cache` is a JSON file that remembers hashes by `stamp`."""
    stamps = {path: stamp(path) or "" for path in paths}
    known = _load(cache)
    if unknown := {key: path for path, key in stamps.items() if key not in known}:
        with ThreadPoolExecutor(int(os.environ.get("OMP_NUM_THREADS", 8))) as pool:
            known |= dict(zip(unknown, pool.map(_digest, unknown.values()), strict=True))
        # Read again to keep what other jobs stored meanwhile. A lost entry only costs its hashing.
        with suppress(OSError):  # such as a full disk
            write_text(cache, json.dumps(_load(cache) | known))
    return {path: known[key] for path, key in stamps.items()}


def recording_digests(dataset: Dataset, cache: Path) -> dict[str, str | None]:
    """By name. A recording that is gone, or a broken link, has none."""
    content = digests(filter(Path.is_file, dataset.recordings.values()), cache)
    return {name: content.get(path) for name, path in dataset.recordings.items()}


def audio_fingerprint(dataset: Dataset, content: Mapping[str, str | None]) -> str:
    """`content` holds its `recording_digests`."""
    return digest(sorted(content.items()), dataset.missing, dataset.parts)


def labels_fingerprint(dataset: Dataset) -> str:
    """Faulty rows count too: they add no label, but must be reported."""
    return digest(dataset.kind, _sorted_labels(dataset.labels), len(dataset.faults), dataset.labelled)


def truth_fingerprint(dataset: Dataset) -> str:
    return digest(_sorted_labels(dataset.withheld), len(dataset.withheld_faults))


def _sorted_labels(labels: Labels) -> list[tuple]:
    return sorted(
        (name, sorted(clip.untimed), *map(_sorted, (clip.events, clip.absent, clip.unknown, clip.reviewed)))
        for name, clip in labels.items()
    )


def _sorted(events: Iterable[Event]) -> list[tuple]:
    return sorted(
        (float(one.onset), float(one.offset), one.label, one.as_played, one.band or (), one.channel or 0)
        for one in events
    )


def _digest(path: Path) -> str:
    return file_hash(path)[:HASH_CHARACTERS]


def _load(cache: Path) -> dict[str, str]:
    try:
        return json.loads(cache.read_bytes())
    except (OSError, ValueError):
        return {}
