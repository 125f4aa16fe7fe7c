"""A set's audio, clip by clip."""

from collections.abc import Iterator, Sequence

import numpy as np

from sedlib.data.audio.reading import stream
from sedlib.data.corpus.dataset import Dataset, part_name
from sedlib.data.stretches import Stretch


def part_streams(dataset: Dataset, rate: int, channel: int | None = None) -> dict[str, Iterator[np.ndarray]]:
    """Mono blocks of each whole recording and each part. Read them in order: parts share one decoder."""
    streams: dict[str, Iterator[np.ndarray]] = {}
    for name, path in dataset.recordings.items():
        blocks = stream(path, rate, channel)
        if parts := dataset.parts.get(name):
            streams |= zip((part_name(name, part) for part in parts), _cut(blocks, parts, rate), strict=True)
        else:
            streams[name] = blocks
    return streams


def _cut(blocks: Iterator[np.ndarray], parts: Sequence[Stretch], rate: int) -> list[Iterator[np.ndarray]]:
    block, first = np.empty(0, np.float32), 0  # the latest block, and the position of its first sample

    def samples(start: int, end: int) -> Iterator[np.ndarray]:
        nonlocal block, first
        while True:
            if len(inside := block[max(start - first, 0) : max(end - first, 0)]):
                yield inside
            if first + len(block) >= end or (following := next(blocks, None)) is None:
                return
            block, first = following, first + len(block)

    return [samples(round(start * rate), round(end * rate)) for start, end in parts]
