"""The metrics that summaries show, and their titles."""

from collections.abc import Mapping
from typing import Any

HEADLINES = {"psds1": "PSDS1", "psds2": "PSDS2", "collar_f1": "collar F1", "tag_f1": "tag F1"}
RECALLS = {"collar_recall": "collar recall", "tag_recall": "tag recall"}
TITLES = HEADLINES | RECALLS


def headlines(entry: Mapping[str, Any]) -> dict[str, str]:
    """Those of an entry of metrics.json. A recall stands in for an F1 that lacks known negatives."""
    keys = (key.replace("_f1", "_recall") if entry[key] is None else key for key in HEADLINES if key in entry)
    return {key: TITLES[key] for key in keys if entry.get(key) is not None}
