"""Filtering a recording of any length in chunks, with the result of filtering it at once."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from sedlib.data.scores import Scores
from sedlib.data.windows import Frames
from sedlib.decoding.choices import DETECTION, Step, Tuning
from sedlib.decoding.decode import process

CHUNK_FRAMES = 4096


def needed_score_types(tuning: Tuning) -> list[str]:
    return sorted(tuning.score_types(DETECTION))


def filter_margin(tuning: Tuning) -> int:
    """The frames to each side on which a processed score depends."""
    filters = (choice.filter for choice in tuning.of(DETECTION).values())
    return max(one.margin(tuning.hop_seconds) for one in filters if not isinstance(one, Step))


def process_chunks(
    raw: Iterable[Frames], classes: Sequence[str], tuning: Tuning, hop: float, size: int = CHUNK_FRAMES
) -> Iterator[Scores]:
    """Filtered and masked scores, in consecutive chunks of at least `size` frames, the last one aside.

    `raw` holds the `needed_score_types`, as (score types, classes, frames).
    """
    margin, score_types = filter_margin(tuning), needed_score_types(tuning)
    held: list[np.ndarray] = []
    done = 0  # held frames that were handed out before, and now serve as the margin
    for frames in raw:
        held.append(frames.values)
        count = sum(values.shape[-1] for values in held)
        stop = count - margin if frames.end is None else count
        if frames.end is None and stop - done < size:
            continue
        values, last = np.concatenate(held, -1), frames.first + frames.values.shape[-1]
        edges = np.round(np.arange(last - count, last + 1) * hop, 9)
        edges[-1] = frames.end or edges[-1]
        arrays = (chunk_of(classes, edges[:-1], edges[1:], one) for one in values)
        scores = process(dict(zip(score_types, arrays, strict=True)), tuning, DETECTION)
        new = slice(done, stop)
        yield chunk_of(classes, scores.onsets[new], scores.offsets[new], scores.values[:, new])
        done = min(margin, stop)
        held = [values[..., stop - done :]]


def chunk_of(classes: Sequence[str], onsets: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> Scores:
    return Scores(tuple(classes), ("the recording",), np.array([0, len(onsets)]), onsets, offsets, values)
