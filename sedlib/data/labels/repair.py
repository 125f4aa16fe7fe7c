"""Repairs of strong labels."""

from collections.abc import Iterable
from dataclasses import replace

from sedlib.data.records import Event

ROUNDING = 1e-9


def merge_events(events: Iterable[Event], gap: float = 0.0) -> tuple[Event, ...]:
    """Join events of one class that overlap, touch or lie at most `gap` seconds apart. Sorted by onset."""
    merged: list[Event] = []
    latest: dict[str, int] = {}
    for event in sorted(events, key=lambda event: (event.onset, event.offset, event.label)):
        index = latest.get(event.label)
        if index is not None and event.onset <= merged[index].offset + gap + ROUNDING:
            merged[index] = replace(merged[index], offset=max(merged[index].offset, event.offset))
        else:
            latest[event.label] = len(merged)
            merged.append(event)
    return tuple(merged)
