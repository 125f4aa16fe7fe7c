"""All figures of one system on one set: an entry of metrics.json."""

from collections.abc import Mapping, Sequence
from typing import Any

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.metrics.bootstrap import interval, resample
from sedlib.metrics.measures import Rules, event_measures, psds_measure, tag_measure
from sedlib.metrics.psds import SCENARIOS
from sedlib.metrics.timeline import Timeline, class_names, true_timeline


def summarise(
    truth: Labels,
    durations: Mapping[str, float],
    *,
    psds1: Scores | None = None,
    psds2: Scores | None = None,
    events: Labels | None = None,
    tags: Mapping[str, frozenset[str]] | None = None,
    classes: Sequence[str] | None = None,
    intervals: bool = False,
) -> dict[str, Any]:
    """Score the truth's clips with whatever is given. Tags default to those of the events."""
    scores = {name: one for name, one in (("psds1", psds1), ("psds2", psds2)) if one is not None}
    if tags is None and events is not None:
        tags = {name: clip.tags for name, clip in events.items()}
    tagged = sorted(set().union(*(tags or {}).values()))
    classes = classes or class_names(truth, *(one.classes for one in scores.values()), tagged)
    timeline = true_timeline(truth, durations, classes)
    measures = [psds_measure(name, SCENARIOS[name], one, timeline) for name, one in scores.items()]
    if events is not None:
        detected = Timeline.of(events, {name: durations[name] for name in truth}, classes)
        measures += event_measures(detected, timeline, Rules())
    if tags is not None:
        measures.append(tag_measure(tags, truth, classes))
    figures = {name: figure for measure in measures for name, figure in measure(None).items()}
    entry: dict[str, Any] = {name: figure.overall for name, figure in figures.items()}
    entry["clips"] = len(truth)
    if intervals:
        entry["intervals"] = {name: interval(one) for name, one in resample(measures, len(truth)).items()}
    entry["per_class"] = {
        label: {name: figure.per_class.get(label) for name, figure in figures.items() if figure.per_class}
        for label in classes
    }
    return entry
