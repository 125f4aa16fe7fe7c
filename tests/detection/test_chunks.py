from itertools import pairwise

import numpy as np
import pytest
from scipy import ndimage

from sedlib.data.records import Event
from sedlib.data.scores import Scores
from sedlib.data.windows import Frames
from sedlib.decoding.choices import Choice, Median, Sebb, Tuning
from sedlib.decoding.chunks import chunk_of, needed_score_types, process_chunks
from sedlib.decoding.decode import detect_events, process
from sedlib.decoding.events import find_events, stream_events

CLASSES, HOP = ("c", "a", "b"), 0.02


def random_filter(rng):
    if rng.random() < 0.5:
        return Median(seconds=rng.choice([0, 0.06, 0.3, 1.5]))
    contrast = {"ratio": 3} if rng.random() < 0.5 else {"difference": rng.choice([0.2, 1])}
    return Sebb(seconds=rng.choice([0.04, 0.32]), reach_seconds=rng.choice([0.1, 0.5]), **contrast)


@pytest.mark.parametrize("seed", range(60))
def test_chunks_decode_like_the_whole(seed):
    rng = np.random.default_rng(seed)
    choices = {
        name: Choice(
            score_type=rng.choice(["frames", "context_0.1", "tags"]),
            filter=random_filter(rng),
            mask=rng.choice(["none", "hard", "soft"]),
            threshold=rng.uniform(0.1, 0.8),
        )
        for name in CLASSES
    }
    tuning = Tuning(
        hop_seconds=HOP, tag_thresholds=dict.fromkeys(CLASSES, 0.2), tag_f1={}, choices={"collar_f1": choices}
    )
    names, count = needed_score_types(tuning), int(rng.choice([1, 2, 30, 400, 900]))
    raw = rng.random((len(names), 3, count), np.float32).repeat(rng.integers(1, 9), -1)[..., :count]
    duration = (count - rng.choice([0, 0.4])) * HOP
    score_types = {
        n: Scores.on_grid(CLASSES, {"x": v}, HOP, {"x": duration}) for n, v in zip(names, raw, strict=True)
    }

    edges = [0, *sorted(rng.integers(count, size=rng.integers(80))), count]
    pieces = [Frames(a, raw[..., a:b], duration if b == count else None) for a, b in pairwise(edges)]
    chunks = list(process_chunks(pieces, CLASSES, tuning, HOP, size=rng.integers(1, 60)))

    assert np.array_equal(
        np.hstack([one.values for one in chunks]), process(score_types, tuning, "collar_f1").values
    )
    result = find_events(chunks, tuning.thresholds("collar_f1"))
    assert result.events == detect_events(score_types, tuning)["x"].events
    assert result.duration == duration

    whole, expected = process(score_types, tuning, "collar_f1"), set()
    for name, row in zip(CLASSES, whole.values, strict=True):
        for (run,) in ndimage.find_objects(ndimage.label(row > np.float64(choices[name].threshold))[0]):
            expected.add((whole.onsets[run][0], whole.offsets[run][-1], name))
    streamed = list(stream_events(chunks, tuning.thresholds("collar_f1")))
    assert {(one.onset, one.offset, one.label) for one in streamed} == expected
    assert set(streamed) == set(result.events) and len(streamed) == len(expected)


def test_an_event_across_three_chunks_is_one():
    def chunk(first, *values):
        times = np.arange(first, first + len(values) + 1.0)
        return chunk_of(["a"], times[:-1], times[1:], np.array([values], np.float32))

    chunks = [chunk(0, 0, 1), chunk(2, 0.5), chunk(3, 0.75, 0), chunk(5, 1)]
    assert find_events(chunks, {"a": 0.25}).events == (Event(1, 4, "a", 0.75), Event(5, 6, "a", 1))


def test_an_endless_event_is_decoded_in_chunks_of_bounded_size():
    choices = {"collar_f1": {"a": Choice(score_type="tags", filter=Sebb(seconds=0.32, difference=0.2))}}
    tuning = Tuning(hop_seconds=HOP, tag_thresholds={"a": 0}, tag_f1={}, choices=choices)
    scores = np.random.default_rng(0).uniform(0.9, 1, (720, 1, 1, 250)).astype(np.float32)
    pieces = (Frames(250 * at, one, 3600 if at == 719 else None) for at, one in enumerate(scores))
    chunks = list(process_chunks(pieces, ["a"], tuning, HOP))
    assert max(len(chunk.onsets) for chunk in chunks) < 7000
    assert [(one.onset, one.offset) for one in find_events(chunks, {"a": 0.5}).events] == [(0, 3600)]


def test_chunks_come_before_the_recording_ends(detector):
    pieces = iter([Frames(250 * i, np.zeros((2, 2, 250), np.float32)) for i in range(100)])
    next(process_chunks(pieces, detector.classes, detector.tuning, HOP))
    assert len(list(pieces)) > 80
