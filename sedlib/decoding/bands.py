"""Each class's usual frequencies, learnt from the boxes among its labels and given to its detections."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from math import inf
from statistics import median

from sedlib.data.records import Event, Labels

Band = tuple[float, float]
"""The lowest and the highest frequency, in hertz."""


def class_bands(sets: Iterable[Labels], classes: Collection[str]) -> dict[str, Band]:
    """The median limits of the classes that have boxes."""
    boxes = defaultdict(list)
    for event in (event for labels in sets for clip in labels.values() for event in clip.events):
        if event.band and 0 <= event.band[0] < event.band[1] < inf:
            boxes[event.label].append(event.band)
    return {
        label: (median(low for low, _ in own), median(high for _, high in own))
        for label in classes
        if (own := boxes[label])
    }


def held(band: Band, rate: float | None) -> Band:
    """The part of a band that a recording holds. If that is none, all that it holds."""
    low, high = (min(hertz, (rate or inf) / 2) for hertz in band)
    return low if low < high else 0, high


def with_bands(events: Iterable[Event], bands: Mapping[str, Band], rate: float | None) -> Iterator[Event]:
    """The events of a recording that was sampled at `rate`, each with its class's band if there is one."""
    own = {label: held(band, rate) for label, band in bands.items()}
    return (replace(event, band=own[event.label]) if event.label in own else event for event in events)
