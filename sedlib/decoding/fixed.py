"""Decoding without tuning, as the challenge's systems did it: one median filter, and thresholds of 0.5."""

from collections.abc import Sequence

from sedlib.decoding.choices import Choice, Median, Tuning
from sedlib.decoding.decode import Views
from sedlib.metrics.curves import DEFAULT_THRESHOLD


def fixed_tuning(views: Views, criteria: Sequence[str], median_seconds: float) -> Tuning:
    classes = views["tags"].classes
    choice = Choice(view="frames" if "frames" in views else "tags", filter=Median(seconds=median_seconds))
    return Tuning(
        hop_seconds=views["tags"].hop,
        tag_thresholds=dict.fromkeys(classes, DEFAULT_THRESHOLD),
        tag_f1=dict.fromkeys(classes),
        choices={criterion: dict.fromkeys(classes, choice) for criterion in criteria},
    )
