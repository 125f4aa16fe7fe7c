"""Apply a tuning to raw scores.

Raw scores are of several types on one frame grid: "tags", the tag probability of the window around each
frame, and any of "frames", "context_<seconds>" and "span".
"""

from collections.abc import Mapping

import numpy as np

from sedlib.data.records import Clip, Event, Labels
from sedlib.data.scores import Scores
from sedlib.decoding.choices import Choice, Mask, Tuning
from sedlib.decoding.transform import transform

RawScores = Mapping[str, Scores]


def process(raw_scores: RawScores, tuning: Tuning, criterion: str) -> Scores:
    """Each class's raw scores after its filter, mask and transform."""
    tags, choices = raw_scores["tags"], tuning.of(criterion)
    rows = [
        process_class(raw_scores, label, choices[name], tuning.tag_thresholds[name], tuning.hop_seconds)
        for label, name in enumerate(tags.classes)
    ]
    return tags.with_values(np.stack(rows))


def process_class(
    raw_scores: RawScores, label: int, choice: Choice, tag_threshold: float, hop: float
) -> np.ndarray:
    score_type = raw_scores[choice.score_type]
    values = choice.filter(score_type.values[label], score_type.starts, hop)
    return transform(
        masked(values, choice.mask, raw_scores["tags"].values[label], tag_threshold), choice.knots
    )


def masked(values: np.ndarray, mask: Mask, tags: np.ndarray, tag_threshold: float) -> np.ndarray:
    """A score of -inf stays."""
    if mask == "none":
        return values
    factors = tags if mask == "soft" else tags > np.float64(tag_threshold)
    return np.maximum(values, 0) * factors + np.minimum(values, 0)


def threshold(scores: Scores, thresholds: Mapping[str, float]) -> Labels:
    """The runs of frames strictly above their class's threshold, each with its mean score."""
    scores.require_numbers()
    events: list[list[Event]] = [[] for _ in scores.names]
    runs = scores.runs_above(np.array([thresholds[name] for name in scores.classes]))
    for label, clip, first, last in zip(*(column.tolist() for column in runs), strict=True):
        score = float(scores.values[label, first : last + 1].mean(dtype=np.float64))
        onset, offset = float(scores.onsets[first]), float(scores.offsets[last])
        events[clip].append(Event(onset, offset, scores.classes[label], score))
    return {
        name: Clip(tuple(sorted(found, key=lambda event: event.onset)))
        for name, found in zip(scores.names, events, strict=True)
    }


def detect_events(raw_scores: RawScores, tuning: Tuning, criterion: str = "collar_f1") -> Labels:
    return threshold(process(raw_scores, tuning, criterion), tuning.thresholds(criterion))


def detect_tags(raw_scores: RawScores, tuning: Tuning) -> dict[str, frozenset[str]]:
    tags = raw_scores["tags"]
    tags.require_numbers()
    present = np.array([tuning.tag_thresholds[name] for name in tags.classes]) < tags.clip_maxima().T
    return {
        name: frozenset(tags.classes[label] for label in np.flatnonzero(row))
        for name, row in zip(tags.names, present, strict=True)
    }
