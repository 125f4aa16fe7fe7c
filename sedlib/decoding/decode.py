"""Apply a tuning to raw scores.

Raw scores are of several types on one frame grid: "tags", the tag probability of the window around each
frame, and any of "frames", "context_<seconds>" and "span".
"""

from collections.abc import Mapping

import numpy as np

from sedlib.data.records import Clip, Labels
from sedlib.data.scores import Scores
from sedlib.decoding.choices import DETECTION, Choice, Mask, Tuning
from sedlib.decoding.events import find_events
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
    scores = raw_scores[choice.score_type]
    values = choice.filter(scores.values[label], scores.starts, hop)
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
    """Each clip's events."""
    return {clip.names[0]: Clip(find_events([clip], thresholds).events) for clip in scores.clips()}


def detect_events(raw_scores: RawScores, tuning: Tuning, criterion: str = DETECTION) -> Labels:
    return threshold(process(raw_scores, tuning, criterion), tuning.thresholds(criterion))


def detect_tags(raw_scores: RawScores, tuning: Tuning) -> dict[str, frozenset[str]]:
    tags = raw_scores["tags"]
    tags.require_numbers()
    present = np.array([tuning.tag_thresholds[name] for name in tags.classes]) < tags.clip_maxima().T
    return {
        name: frozenset(tags.classes[label] for label in np.flatnonzero(row))
        for name, row in zip(tags.names, present, strict=True)
    }
