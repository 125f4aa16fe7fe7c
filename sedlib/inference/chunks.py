"""Decoding a recording of any length in chunks, with the result of decoding it at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sedlib.data.records import Event
from sedlib.data.scores import Scores
from sedlib.decoding.choices import Step, Tuning
from sedlib.decoding.decode import process

CRITERION = "collar_f1"
CHUNK_FRAMES = 4096


@dataclass(frozen=True)
class Frames:
    """The next raw scores of a recording."""

    first: int
    values: np.ndarray  # (score types, classes, frames)
    end: float | None = None  # in seconds, with the recording's last frames


def needed_score_types(tuning: Tuning) -> list[str]:
    return sorted(tuning.score_types(CRITERION))


def filter_margin(tuning: Tuning) -> int:
    """The frames to each side on which a processed score depends."""
    filters = (choice.filter for choice in tuning.of(CRITERION).values())
    return max(one.margin(tuning.hop_seconds) for one in filters if not isinstance(one, Step))


def process_chunks(
    raw: Iterable[Frames], classes: Sequence[str], tuning: Tuning, hop: float, size: int = CHUNK_FRAMES
) -> Iterator[Scores]:
    """Filtered and masked scores, in consecutive chunks of at least `size` frames, the last one aside."""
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
        arrays = (chunk_of(classes, edges[:-1], edges[1:], score_type) for score_type in values)
        scores = process(dict(zip(score_types, arrays, strict=True)), tuning, CRITERION)
        new = slice(done, stop)
        yield chunk_of(classes, scores.onsets[new], scores.offsets[new], scores.values[:, new])
        done = min(margin, stop)
        held = [values[..., stop - done :]]


def chunk_of(classes: Sequence[str], onsets: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> Scores:
    return Scores(tuple(classes), ("the recording",), np.array([0, len(onsets)]), onsets, offsets, values)


@dataclass(frozen=True)
class Result:
    events: tuple[Event, ...]
    duration: float


@dataclass
class _Run:
    onset: float
    offset: float
    total: float = 0.0
    frames: int = 0


def find_events(chunks: Iterable[Scores], thresholds: Mapping[str, float]) -> Result:
    """The runs above the thresholds, with their mean scores. A run across a seam is one event."""
    runs: dict[str, list[_Run]] = {label: [] for label in thresholds}
    for chunk in chunks:
        chunk.require_numbers()
        labels, _, firsts, lasts = chunk.runs_above(np.array([thresholds[name] for name in chunk.classes]))
        for label, first, last in zip(labels.tolist(), firsts.tolist(), lasts.tolist(), strict=True):
            earlier, onset = runs[chunk.classes[label]], float(chunk.onsets[first])
            if not earlier or earlier[-1].offset != onset:
                earlier.append(_Run(onset, onset))
            run = earlier[-1]
            run.offset = float(chunk.offsets[last])
            run.total += float(chunk.values[label, first : last + 1].sum(dtype=np.float64))
            run.frames += last + 1 - first
    events = (
        Event(run.onset, run.offset, label, run.total / run.frames)
        for label in chunk.classes
        for run in runs[label]
    )
    return Result(tuple(sorted(events, key=lambda event: event.onset)), float(chunk.offsets[-1]))
