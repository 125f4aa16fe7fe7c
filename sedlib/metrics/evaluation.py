"""Every figure that a system's output allows, on one set of clips."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import compress
from typing import Any

import numpy as np

from sedlib.data.records import Event, Labels
from sedlib.data.scores import Scores
from sedlib.metrics.bootstrap import Estimate, estimates, shortage
from sedlib.metrics.changes import Changes, Rule
from sedlib.metrics.collar import Collar
from sedlib.metrics.curves import DEFAULT_THRESHOLD
from sedlib.metrics.fscores import tally, with_negatives
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.measures import (
    Figure,
    Measure,
    f1_measure,
    false_alarm_measure,
    psds_measure,
    setting,
)
from sedlib.metrics.points import FIFTY_THRESHOLDS, Points
from sedlib.metrics.psds import SCENARIOS, Scenario
from sedlib.metrics.segments import Segments
from sedlib.metrics.stopped_labels import stopped_labels
from sedlib.metrics.tagging import Tagging, count_tags, tag_matrix
from sedlib.metrics.timeline import NO_LABELS, Timeline, Track, class_names, tracks, true_timeline
from sedlib.util.errors import InputError

RULES: Mapping[str, Rule] = {
    "collar": Collar(),
    "intersection": Intersection(),
    "segment": Segments(),
    "tag": Tagging(),
}
EXACT_REACH = 10
"""Resampled PSD-ROCs have every threshold at which the set's false positives are under so many limits."""


@dataclass(frozen=True)
class SystemOutput:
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

    @cached_property
    def _scores_by_clip(self) -> dict[str, Scores]:
        return {clip.names[0]: clip for clip in self.scores.clips()} if self.scores else {}

    def detections(self, classes: Sequence[str], clip: str) -> list[Event]:
        """One clip's events of these classes, or else its runs of scores above the thresholds."""
        found: Sequence[Event] = (self.events or {}).get(clip, NO_LABELS).events
        if self.events is None and self.scores is not None:
            scores = self._scores_by_clip[clip]
            thresholds = np.array([self.thresholds.get(label, DEFAULT_THRESHOLD) for label in scores.classes])
            labels, _, first, last = scores.runs_above(thresholds)
            names = [scores.classes[label] for label in labels]
            found = list(map(Event, scores.onsets[first].tolist(), scores.offsets[last].tolist(), names))
        wanted = set(classes)
        return [event for event in found if event.label in wanted]


@dataclass(frozen=True)
class Evaluation:
    """Scores systems on all clips of `truth`, for `classes`."""

    truth: Labels
    durations: Mapping[str, float] | None
    """Without them, there is no PSDS and no rate of false alarms."""
    classes: Sequence[str]
    scenarios: Mapping[str, Scenario] = field(default_factory=SCENARIOS.copy)
    rules: Mapping[str, Rule] = field(default_factory=lambda: RULES)

    def summary(self, output: SystemOutput, resamples: int = 0) -> dict[str, Any]:
        """An entry of metrics.json. With `resamples`, it has confidence intervals."""
        return self._entry(output, *self._measured(output, resamples))

    def comparison(self, output: SystemOutput, baseline: SystemOutput, resamples: int) -> dict[str, Any]:
        """The summary of `output`, with each figure's gain over `baseline` on the same resampled units."""
        figures, own = self._measured(output, resamples)
        base_figures, base = self._measured(baseline, resamples)
        gains = {name: own[name].gain_over(base[name]) for name in own if name in base}
        if figures.keys().isdisjoint(base_figures):
            raise InputError("the two systems have no figure in common")
        return self._entry(output, figures, own) | {"comparison": gains}

    @cached_property
    def timeline(self) -> Timeline:
        return true_timeline(self.truth, self.durations, self.classes)

    def _measured(
        self, output: SystemOutput, resamples: int
    ) -> tuple[dict[str, Figure], dict[str, Estimate]]:
        figures, estimated = {}, {}
        for measure in self.measures(output, resampled=resamples > 0):
            figures.update(measure.figures(None))
            if resamples:
                estimated.update(estimates(measure, resamples))
        return figures, estimated

    def measures(self, output: SystemOutput, resampled: bool) -> Iterator[Measure]:
        """Unless they are to be `resampled`, each can be used once, and holds one class at a time."""
        truth, classes = self.timeline.in_blocks() if resampled else self.timeline, self.classes
        if self.durations is None and (output.psds_scores or output.operating_points):
            raise InputError("PSDS needs the clips' durations")

        def psds(key: str, scenario: Scenario, matches: Iterator[Changes | Points]) -> Measure:
            reach = EXACT_REACH * max(scenario.max_efpr * truth.hours(), 10)
            kept = (
                one.coarsened(reach, truth.blocks.total) if isinstance(one, Changes) else one
                for one in matches
            )
            return psds_measure(key, scenario, list(kept) if resampled else matches, truth)

        points = [truth.detected(point) for point in output.operating_points]
        for name, scenario in self.scenarios.items():
            if name in output.psds_scores:
                scores = output.psds_scores[name].select(truth.names)
                for key, thresholds in (name, None), (f"{name}_50", FIFTY_THRESHOLDS):
                    yield psds(key, scenario, scenario.match(tracks(scores, truth), truth, thresholds))
            elif points:
                yield psds(f"{name}_50", scenario, scenario.match_points(points, truth))

        tagged = None if output.tags is None else tag_matrix(output.tags, classes, truth.names)
        if output.scores is not None:
            yield from self._score_measures(output.scores, output.thresholds, truth)
        elif output.events is not None:
            detected = truth.detected(output.events)
            found = [detected.as_track(label) for label in range(len(classes))]
            for name, rule in self.rules.items():
                if not isinstance(rule, Tagging):
                    yield from self._f1_measures(name, iter(found), np.zeros(len(classes)), truth)
            tagged = detected.tags if tagged is None else tagged
        if tagged is not None:
            yield f1_measure("tag_{}", count_tags(tagged, truth), classes, "clip", truth.has_negative_tags)

    def _score_measures(
        self, scores: Scores, thresholds: Mapping[str, float], truth: Timeline
    ) -> Iterator[Measure]:
        scores = scores.select(truth.names)
        given = np.array([thresholds.get(label, DEFAULT_THRESHOLD) for label in self.classes])
        yield setting("threshold", given, self.classes)
        for chosen in given, None:
            for name in self.rules:
                yield from self._f1_measures(name, tracks(scores, truth), chosen, truth)

    def _f1_measures(
        self, name: str, found: Iterator[Track], thresholds: np.ndarray | None, truth: Timeline
    ) -> Iterator[Measure]:
        """Without `thresholds`, at the best ones."""
        rule = self.rules[name]
        truth = self.timeline if isinstance(rule, Tagging) else truth
        counts, used = tally(rule, found, truth, thresholds)
        judged = with_negatives(rule, truth)
        if thresholds is None:  # without negatives no threshold is best, so there is no recall at it
            yield f1_measure(f"best_{name}_{{}}", counts, self.classes, truth.unit, judged, also_recall=False)
            yield setting(f"best_{name}_threshold", used[judged], list(compress(self.classes, judged)))
            return
        yield f1_measure(f"{name}_{{}}", counts, self.classes, truth.unit, judged)
        if isinstance(rule, Intersection) and self.durations is not None:
            yield false_alarm_measure(counts, truth)

    def _gaps(self, output: SystemOutput, has_tags: bool) -> dict[str, Any]:
        """What the truth leaves open, or seems to. Complete labels have none of these keys."""
        truth, gaps = self.timeline, dict[str, Any]()
        if not truth.is_complete:
            shares = [None] * len(self.classes) if self.durations is None else truth.unknown_shares
            gaps["not_known"] = dict(zip(self.classes, shares, strict=True))
            gaps["without_negatives"] = list(compress(self.classes, ~truth.has_negatives))
            gaps["without_negative_clips"] = list(compress(self.classes, ~truth.has_negative_tags & has_tags))
        if stops := stopped_labels(self.truth, self.durations, partial(output.detections, self.classes)):
            gaps["labels_stop"] = [stop._asdict() for stop in stops]
        return gaps

    def _entry(
        self, output: SystemOutput, figures: dict[str, Figure], estimated: dict[str, Estimate]
    ) -> dict[str, Any]:
        truth = self.timeline
        entry: dict[str, Any] = {name: one.overall for name, one in figures.items() if not one.is_setting}
        entry["clips"] = len(truth.names)
        past_end = truth.spans.clips[truth.spans.offsets > truth.durations[truth.spans.clips] + 1e-6]
        entry["truth"] = {
            "events": len(truth.spans.clips),
            "merged_events": int(truth.merged.sum()),
            "merged_in": [truth.names[clip] for clip in np.flatnonzero(truth.merged)],
            "events_past_end": len(past_end),
            "past_end_in": [truth.names[clip] for clip in np.unique(past_end)],
            "absent_classes": [truth.classes[label] for label in np.flatnonzero(~truth.tags.any(axis=1))],
            "unscored_classes": class_names(self.truth, self.classes)[len(self.classes) :],
            **self._gaps(output, has_tags="tag_f1" in figures),
        }
        if estimated:
            entry["intervals"] = {name: found for name, one in estimated.items() if (found := one.interval())}
            entry["resampling"] = {
                "units": truth.in_blocks().blocks.total,
                "withheld": {name: why for name, one in estimated.items() if (why := shortage(one.basis))},
            }
        entry["per_class"] = {
            label: {
                name: one.per_class.get(label) for name, one in figures.items() if one.per_class is not None
            }
            for label in self.classes
        }
        return entry
