"""The thresholds of one run: the tuned ones, the user's, or those for a budget of false alarms."""

from collections.abc import Mapping

from sedlib.decoding.choices import DETECTION, Tuning
from sedlib.decoding.false_alarms import thresholds_for_false_alarms
from sedlib.util.errors import InputError

Threshold = float | Mapping[str, float] | None
"""One for all classes, or some classes' own."""


def choose_thresholds(
    tuning: Tuning, threshold: Threshold = None, false_alarms_per_hour: float | None = None
) -> dict[str, float]:
    if false_alarms_per_hour is not None:
        if threshold is not None:
            raise InputError("give either thresholds or false alarms per hour, not both")
        return thresholds_for_false_alarms(tuning, false_alarms_per_hour)
    tuned = tuning.thresholds(DETECTION)
    if threshold is None:
        return tuned
    given = threshold if isinstance(threshold, Mapping) else dict.fromkeys(tuned, threshold)
    for label, value in given.items():
        if label not in tuned:
            raise InputError(f"threshold: no class {label!r}; the detector has {', '.join(map(repr, tuned))}")
        if not 0 <= value <= 1:
            raise InputError(f"threshold: must lie between 0 and 1, not {value}")
    return tuned | {label: float(value) for label, value in given.items()}
