"""Choose each class's view, filter, mask and threshold for each criterion, on validation scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sedlib.config.tuning import Grid, PseudoLabelGrid
from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.decoding.boundaries import NO_SPANS, outer_spans, tune_boundaries
from sedlib.decoding.choices import Choice, Median, Sebb, Tuning
from sedlib.decoding.decode import Views, masked, process_class, tag_mask
from sedlib.decoding.false_alarms import operating_points
from sedlib.decoding.filters import even_frames, odd_frames
from sedlib.decoding.transform import fit_knots
from sedlib.errors import InputError
from sedlib.metrics.collar import Collar
from sedlib.metrics.curves import DEFAULT_THRESHOLD
from sedlib.metrics.psds import SCENARIOS
from sedlib.metrics.tagging import best_tag_f1, count_tags, tag_curve
from sedlib.metrics.timeline import Timeline, Track, true_timeline

__all__ = ["CRITERIA", "Tuning", "tune"]

CRITERIA = "collar_f1", "psds1", "psds2", "frame_f1", "boundaries"


def tune(
    views: Views,
    truth: Labels,
    grid: Grid,
    criteria: Sequence[str],
    tag_thresholds: Mapping[str, float] | None = None,
    *,
    weak: bool = False,
) -> Tuning:
    """Tune on the truth's clips. Tag thresholds are tuned too, unless they are given.

    With `weak`, only the truth's tags are used: lengths are the grid's middle ones, and thresholds are
    those at which a clip's highest score tags best.
    """
    if unknown := sorted(set(criteria) - set(CRITERIA)):
        raise InputError(f"cannot tune for {unknown[0]!r}, only for: {', '.join(CRITERIA)}")
    classes = views["tags"].classes
    timeline = true_timeline(truth, views["tags"].durations, classes)
    views = {name: view.select(timeline.names) for name, view in views.items()}
    for view in views.values():
        view.require_numbers()
    tag_scores = views["tags"].clip_maxima()
    if tag_thresholds is None:
        thresholds = best_tag_f1(tag_scores, timeline.tags, floor=0).thresholds
    else:
        thresholds = np.array([tag_thresholds[name] for name in classes])
    tagged = tag_scores > thresholds[:, None]
    tag_counts = count_tags(tagged, timeline.tags).total()

    search = _Search(views, timeline, thresholds, grid, weak)
    choices: dict[str, dict[str, Choice]] = {criterion: {} for criterion in criteria}
    for label, name in enumerate(classes):
        for criterion, choice in search.best(label, [one for one in choices if one != "boundaries"]).items():
            choices[criterion][name] = choice
        if "boundaries" in choices:
            choices["boundaries"][name] = search.boundaries(label, tagged[label])
    return Tuning(
        hop_seconds=search.hop,
        tag_thresholds=dict(zip(classes, thresholds.tolist(), strict=True)),
        tag_f1={
            name: f1 if n else None
            for name, f1, n in zip(classes, tag_counts.f1, tag_counts.true, strict=True)
        },
        choices=choices,
    )


@dataclass(frozen=True)
class _Search:
    views: Views
    truth: Timeline
    tag_thresholds: np.ndarray
    grid: Grid
    weak: bool

    @property
    def frames(self) -> Scores:
        return self.views["tags"]

    @cached_property
    def hop(self) -> float:
        return self.frames.hop

    @cached_property
    def active(self) -> np.ndarray:
        return self.truth.active_frames(self.frames)

    @cached_property
    def contexts(self) -> list[str]:
        names = (name for name in self.views if name.startswith("context_"))
        return sorted(names, key=lambda name: float(name.removeprefix("context_")))

    def candidates(self) -> Iterator[tuple[str, Median | Sebb]]:
        """From the middle of the grid outwards. The first of equals wins, so a tie avoids the extremes."""
        if not self.contexts and "frames" not in self.views:
            yield "tags", Median(seconds=0)
            return
        usual = sorted({odd_frames(seconds, self.hop) for seconds in self.grid.median_seconds})
        long = sorted({odd_frames(seconds, self.hop) for seconds in self.grid.long_median_seconds} - {*usual})
        for view in _from_middle(self.contexts) or ["frames"]:
            for frames in _from_middle(usual) + ([] if self.contexts else long):
                yield view, Median(seconds=round(frames * self.hop, 9))
            steps = sorted({max(even_frames(seconds, self.hop), 2) for seconds in self.grid.sebb_seconds})
            for seconds in (round(frames * self.hop, 9) for frames in _from_middle(steps)):
                yield from (
                    (view, Sebb(seconds=seconds, difference=one)) for one in self.grid.sebb_differences
                )
                yield from ((view, Sebb(seconds=seconds, ratio=one)) for one in self.grid.sebb_ratios)

    def masks(self, criterion: str) -> tuple[bool, ...]:
        if criterion == "collar_f1":
            return (True,)
        if criterion == "frame_f1" or (criterion == "psds2" and self.contexts):
            return (False,)
        return False, True

    def best(self, label: int, criteria: Sequence[str]) -> dict[str, Choice]:
        best = {criterion: self.default(label, criterion) for criterion in criteria}
        if self.weak or not criteria:
            return best
        mask = tag_mask(self.views, label, self.tag_thresholds[label])
        for view, median in self.candidates() if self.truth.counts[label] else ():
            values = median(self.views[view].values[label], self.frames.starts, self.hop)
            for criterion in criteria:
                for on in self.masks(criterion):
                    value, threshold = self.judge(criterion, masked(values, mask) if on else values, label)
                    if (so_far := best[criterion].value) is None or value > so_far + 1e-12:
                        best[criterion] = Choice(
                            view=view, filter=median, mask=on, threshold=threshold, value=value
                        )
        return {criterion: self.completed(choice, criterion, label) for criterion, choice in best.items()}

    def default(self, label: int, criterion: str) -> Choice:
        """The choice where labels with times are lacking."""
        view, median = next(self.candidates())
        threshold = DEFAULT_THRESHOLD
        if self.weak and criterion not in SCENARIOS:
            values = median(self.views[view].values[label], self.frames.starts, self.hop)
            highest = np.maximum.reduceat(values, self.frames.starts[:-1])
            _, threshold = tag_curve(highest, self.truth.tags[label]).best_f1(floor=0)
        return Choice(view=view, filter=median, mask=self.masks(criterion)[0], threshold=threshold)

    def judge(self, criterion: str, values: np.ndarray, label: int) -> tuple[float, float]:
        """The criterion's value for one class, and the threshold that reaches it."""
        if criterion == "frame_f1":
            return tag_curve(values, self.active[label]).best_f1(floor=0)
        track = Track.of(self.frames, values)
        if criterion == "collar_f1":
            return Collar().changes(track, self.truth, label).best_f1(self.truth.counts[label], floor=0)
        scenario = SCENARIOS[criterion]
        changes = scenario.rule.changes(track, self.truth, label)
        return scenario.class_roc(changes, self.truth, label).area, DEFAULT_THRESHOLD

    def completed(self, choice: Choice, criterion: str, label: int) -> Choice:
        """Add what follows from the winning scores."""
        if criterion == "frame_f1":
            return choice
        values = process_class(self.views, label, choice, self.tag_thresholds[label], self.hop)
        if criterion in SCENARIOS:
            return choice.model_copy(update={"knots": fit_knots(values[self.active[label]])})
        points = operating_points(Track.of(self.frames, values), self.truth, label)
        return choice.model_copy(update={"operating_points": points})

    def boundaries(self, label: int, tagged: np.ndarray) -> Choice:
        if "span" not in self.views or not isinstance(self.grid, PseudoLabelGrid):
            raise ValueError("tuning boundaries needs the view 'span' and a PseudoLabelGrid")
        if self.weak:
            return NO_SPANS
        return tune_boundaries(
            self.views["span"], tagged, outer_spans(self.truth), label, self.grid, self.hop
        )


def _from_middle(items: list) -> list:
    """The middle item first, then its neighbours, and so on."""
    return sorted(items, key=lambda item: abs(items.index(item) - (len(items) - 1) // 2))
