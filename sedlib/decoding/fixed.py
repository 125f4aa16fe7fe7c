"""Decoding without tuning, as the challenge's systems did it: one median filter, and thresholds of 0.5."""

from collections.abc import Sequence

from sedlib.decoding.choices import Choice, Median, Tuning
from sedlib.decoding.decode import RawScores
from sedlib.metrics.curves import DEFAULT_THRESHOLD


def fixed_tuning(raw_scores: RawScores, criteria: Sequence[str], median_seconds: float) -> Tuning:
    classes = raw_scores["tags"].classes
    choice = Choice(
        score_type="frames" if "frames" in raw_scores else "tags", filter=Median(seconds=median_seconds)
    )
    return Tuning(
        hop_seconds=raw_scores["tags"].hop,
        tag_thresholds=dict.fromkeys(classes, DEFAULT_THRESHOLD),
        tag_f1=dict.fromkeys(classes),
        choices={criterion: dict.fromkeys(classes, choice) for criterion in criteria},
    )
