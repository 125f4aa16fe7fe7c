"""JAMS, as Scaper writes it, and its tag namespaces."""

from pathlib import Path
from typing import Any

from sedlib.data.labels.collector import Collector, Unreadable
from sedlib.data.labels.markup import parse_json

NAMESPACES = ("scaper", "sound_event", "tag_", "segment_open")


def is_jams(head: str, path: Path) -> bool:
    """Other programs' .json files have annotations too."""
    has_keys = '"annotations"' in head or '"file_metadata"' in head
    return has_keys and (path.suffix.lower() != ".json" or '"namespace"' in head)


def read(collector: Collector) -> None:
    try:
        annotations = parse_json(collector.read_text())["annotations"]
        chosen = [item["data"] for item in annotations if item["namespace"].startswith(NAMESPACES)]
        observations = [observation for data in chosen for observation in _rows(data)]
    except (AttributeError, KeyError, TypeError, ValueError):
        raise Unreadable("not JAMS: expected a list of annotations, each with a namespace and data") from None
    if annotations and not chosen:
        raise Unreadable("no annotation in the namespace scaper, tag_* or segment_open")
    name = collector.audio_name
    for number, observation in enumerate(observations, 1):
        try:
            _add(collector, name, observation)
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
            collector.fault(
                f"observation {number} needs a time and a duration in seconds, and a label as text"
            )


def _rows(data: Any) -> Any:
    """Dense annotations hold columns instead of rows."""
    if isinstance(data, dict):
        return [dict(zip(data, values, strict=True)) for values in zip(*data.values(), strict=True)]
    return data


def _add(collector: Collector, name: str, observation: dict[str, Any]) -> None:
    value = observation["value"]
    if isinstance(value, dict):
        if value.get("role") == "background":
            return
        value = value["label"]
    onset = float(observation["time"])
    collector.add(name, onset, round(onset + float(observation["duration"]), 9), value.strip())
