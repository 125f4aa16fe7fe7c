"""Every figure that a system's output allows, on one set of clips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.errors import InputError
from sedlib.metrics.bootstrap import interval, p_value, resample
from sedlib.metrics.changes import Rule
from sedlib.metrics.collar import Collar
from sedlib.metrics.curves import DEFAULT_THRESHOLD
from sedlib.metrics.fscores import tally
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.measures import (
    Figure,
    Measure,
    f1_measure,
    false_alarm_measure,
    psds_measure,
    setting,
)
from sedlib.metrics.points import FIFTY_THRESHOLDS
from sedlib.metrics.psds import SCENARIOS, Scenario
from sedlib.metrics.segments import Segments
from sedlib.metrics.tagging import Tagging, count_tags, tag_matrix
from sedlib.metrics.timeline import Timeline, Track, class_names, tracks, true_timeline

RULES: Mapping[str, Rule] = {
    "collar": Collar(),
    "intersection": Intersection(),
    "segment": Segments(),
    "tag": Tagging(),
}


@dataclass(frozen=True)
class Output:
    """What a system gave, in any of these forms."""

    psds_scores: Mapping[str, Scores] = field(default_factory=dict)
    """By the name of a scenario."""
    scores: Scores | None = None
    """For F-scores at `thresholds`, and at the best ones."""
    thresholds: Mapping[str, float] = field(default_factory=dict)
    """0.5 for a class that is not listed."""
    events: Labels | None = None
    tags: Mapping[str, frozenset[str]] | None = None
    """By default, those of the events."""
    operating_points: Sequence[Labels] = ()

    @property
    def all_scores(self) -> list[Scores]:
        return [one for one in (self.scores, *self.psds_scores.values()) if one is not None]

    @property
    def durations(self) -> dict[str, float] | None:
        return self.scores.durations if self.scores else None

    @property
    def names(self) -> set[str]:
        """The clips that it mentions."""
        scored = (scores.names for scores in self.all_scores)
        return set(self.events or ()).union(self.tags or (), *self.operating_points, *scored)

    @property
    def classes(self) -> list[str]:
        found = [class_names(labels) for labels in (self.events or {}, *self.operating_points)]
        tagged = sorted(set().union(*(self.tags or {}).values(), *found))
        return class_names({}, *(scores.classes for scores in self.all_scores), tagged)


@dataclass(frozen=True)
class Evaluation:
    """Scores systems on all clips of `truth`, for `classes`."""

    truth: Labels
    durations: Mapping[str, float] | None
    """Without them, there is no PSDS and no rate of false alarms."""
    classes: Sequence[str]
    scenarios: Mapping[str, Scenario] = field(default_factory=SCENARIOS.copy)
    rules: Mapping[str, Rule] = field(default_factory=lambda: RULES)

    def summary(self, output: Output, resamples: int = 0) -> dict[str, Any]:
        """An entry of metrics.json. With `resamples`, it has confidence intervals."""
        return self._entry(*self._measured(output, resamples))

    def comparison(self, output: Output, baseline: Output, resamples: int) -> dict[str, Any]:
        """The summary of `output`, with each figure's gain over `baseline` on the same resampled clips."""
        figures, samples = self._measured(output, resamples)
        base_figures, base_samples = self._measured(baseline, resamples)
        gains = {
            name: {
                "baseline": base_figures[name].overall,
                "difference": (figures[name].overall or 0) - (base_figures[name].overall or 0),
                "interval": interval(samples[name] - base_samples[name]),
                "p_value": p_value(samples[name] - base_samples[name]),
            }
            for name in samples
            if name in base_samples
        }
        if not gains:
            raise InputError("the two systems have no figure in common")
        return self._entry(figures, samples) | {"comparison": gains}

    @cached_property
    def timeline(self) -> Timeline:
        return true_timeline(self.truth, self.durations, self.classes)

    def _measured(self, output: Output, resamples: int) -> tuple[dict[str, Figure], dict[str, np.ndarray]]:
        figures, samples = {}, {}
        for measure in self._measures(output):
            figures.update(measure(None))
            if resamples:
                samples.update(resample(measure, len(self.truth), resamples))
        return figures, samples

    def _measures(self, output: Output) -> Iterator[Measure]:
        truth, classes = self.timeline, self.classes
        if self.durations is None and (output.psds_scores or output.operating_points):
            raise InputError("PSDS needs the clips' durations")
        points = [self._detected(point) for point in output.operating_points]
        for name, scenario in self.scenarios.items():
            if name in output.psds_scores:
                scores = output.psds_scores[name].select(truth.names)
                for key, thresholds in (name, None), (f"{name}_50", FIFTY_THRESHOLDS):
                    matches = scenario.match(tracks(scores, truth), truth, thresholds)
                    yield psds_measure(key, scenario, list(matches), truth)
            elif points:
                yield psds_measure(f"{name}_50", scenario, list(scenario.match_points(points, truth)), truth)

        tags = output.tags
        if output.scores is not None:
            yield from self._score_measures(output.scores, output.thresholds)
        elif output.events is not None:
            detected = self._detected(output.events)
            found = [detected.as_track(label) for label in range(len(classes))]
            for name, rule in self.rules.items():
                if not isinstance(rule, Tagging):
                    yield from self._f1_measures(name, iter(found), np.zeros(len(classes)))
            tags = {name: clip.tags for name, clip in output.events.items()} if tags is None else tags
        if tags is not None:
            counts = count_tags(tag_matrix(tags, classes, truth.names), truth.tags)
            yield f1_measure("tag_{}", counts, classes)

    def _score_measures(self, scores: Scores, thresholds: Mapping[str, float]) -> Iterator[Measure]:
        truth, classes = self.timeline, self.classes
        scores = scores.select(truth.names)
        given = np.array([thresholds.get(label, DEFAULT_THRESHOLD) for label in classes])
        yield setting("threshold", given, classes)
        for name in self.rules:
            yield from self._f1_measures(name, tracks(scores, truth), given)
        for name, rule in self.rules.items():
            counts, best = tally(rule, tracks(scores, truth), truth, None)
            yield f1_measure(f"best_{name}_{{}}", counts, classes)
            yield setting(f"best_{name}_threshold", best, classes)

    def _f1_measures(self, name: str, found: Iterator[Track], thresholds: np.ndarray) -> Iterator[Measure]:
        counts = tally(self.rules[name], found, self.timeline, thresholds).counts
        yield f1_measure(f"{name}_{{}}", counts, self.classes)
        if isinstance(self.rules[name], Intersection) and self.durations is not None:
            yield false_alarm_measure(counts, self.timeline)

    def _detected(self, events: Labels) -> Timeline:
        return Timeline.of(events, self.timeline.names, self.timeline.durations, self.classes)

    def _entry(self, figures: dict[str, Figure], samples: dict[str, np.ndarray]) -> dict[str, Any]:
        truth = self.timeline
        entry: dict[str, Any] = {
            name: one.overall for name, one in figures.items() if one.overall is not None
        }
        entry["clips"] = len(truth.names)
        entry["truth"] = {
            "events": len(truth.spans.clips),
            "merged_events": truth.merged,
            "events_past_end": int(
                np.count_nonzero(truth.spans.offsets > truth.durations[truth.spans.clips] + 1e-6)
            ),
            "absent_classes": [truth.classes[label] for label in np.flatnonzero(~truth.tags.any(axis=1))],
            "unscored_classes": class_names(self.truth, self.classes)[len(self.classes) :],
        }
        if samples:
            entry["intervals"] = {name: interval(values) for name, values in samples.items()}
        entry["per_class"] = {
            label: {
                name: one.per_class.get(label) for name, one in figures.items() if one.per_class is not None
            }
            for label in self.classes
        }
        return entry
