"""Choose each class's score type, filter, mask and threshold for each criterion, on validation scores."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from sedlib.config.tuning import Grid, PseudoLabelGrid
from sedlib.data.presumed import with_presumed_absences
from sedlib.data.records import Labels
from sedlib.data.scores import Scores
from sedlib.decoding.boundaries import NO_SPANS, outer_spans, tune_boundaries
from sedlib.decoding.choices import DETECTION, Choice, Mask, Median, Sebb, Tuning
from sedlib.decoding.decode import RawScores, masked, process_class
from sedlib.decoding.false_alarms import operating_points
from sedlib.decoding.filters import even_frames, odd_frames
from sedlib.decoding.guard import THRESHOLDS, f1_at_thresholds, shrunk, winner
from sedlib.decoding.transform import fit_knots
from sedlib.metrics.collar import Collar
from sedlib.metrics.curves import DEFAULT_THRESHOLD
from sedlib.metrics.psds import SCENARIOS
from sedlib.metrics.tagging import best_tag_f1, count_tags, tag_curve
from sedlib.metrics.timeline import Timeline, Track, true_timeline
from sedlib.util.errors import InputError

__all__ = ["CRITERIA", "Tuning", "tune"]

CRITERIA = "collar_f1", "psds1", "psds2", "frame_f1", "boundaries"
FRAGMENT = 1 / 3  # of the shortest marked event
CLIPS_FOR_A_MASK = 5
"""With fewer clips with a class, or without it, its tag threshold is too much of a guess to veto events."""


def tune(
    raw_scores: RawScores,
    truth: Labels,
    grid: Grid,
    criteria: Sequence[str],
    tag_thresholds: Mapping[str, float] | None = None,
    *,
    weak: bool = False,
    trained_on: Sequence[Labels] = (),
) -> Tuning:
    """Tune on the truth's clips. Tag thresholds are tuned too, unless they are given.

    With `weak`, only the truth's tags are used: lengths are the grid's middle ones, and thresholds are
    those at which a clip's highest score tags best.

    A class without known negatives is tuned on presumed ones, and gets no `value` or operating points. As
    its false alarms cannot be seen, it drops events far shorter than any in the truth or in `trained_on`.
    """
    if unknown := sorted(set(criteria) - set(CRITERIA)):
        raise InputError(f"cannot tune for {unknown[0]!r}, only for: {', '.join(CRITERIA)}")
    classes = raw_scores["tags"].classes
    durations = raw_scores["tags"].durations
    known = true_timeline(truth, durations, classes)
    presumed = with_presumed_absences(truth, durations)
    timeline = known if presumed is truth else true_timeline(presumed, durations, classes)
    raw_scores = {name: scores.select(timeline.names) for name, scores in raw_scores.items()}
    for scores in raw_scores.values():
        scores.require_numbers()
    tag_scores = raw_scores["tags"].clip_maxima()
    left_out = _clips_left_out(timeline, weak)
    if tag_thresholds is None:
        thresholds = best_tag_f1(np.where(left_out, -np.inf, tag_scores), timeline.tags, floor=0).thresholds
    else:
        thresholds = np.array([tag_thresholds[name] for name in classes])
    tagged = tag_scores > thresholds[:, None]
    tag_counts = count_tags(tagged, known).total()
    has_tag_f1 = (tag_counts.true > 0) & known.has_negative_tags

    unmeasured = {name for name, has in zip(classes, known.has_negatives, strict=True) if not (has or weak)}
    shortest = _shortest_events([truth, *trained_on], unmeasured)
    search = _Search(raw_scores, timeline, known.has_negatives, shortest, thresholds, grid, weak)
    searched = [one for one in dict.fromkeys(criteria) if one != "boundaries"]
    medians: dict[str, Choice] = {}
    if weak:
        best = {one: [search.from_tags(one, *row) for row in enumerate(left_out)] for one in searched}
    else:
        trials = search.trials(searched)
        best = {one: list(search.chosen(one, trials[one])) for one in searched}
        if DETECTION in best:
            medians = search.median_choices(trials[DETECTION], best[DETECTION])
    if "boundaries" in criteria:
        best["boundaries"] = [search.boundaries(label, row) for label, row in enumerate(tagged)]
    return Tuning(
        hop_seconds=search.hop,
        tag_thresholds=dict(zip(classes, thresholds.tolist(), strict=True)),
        tag_f1={
            name: f1 if is_measured else None
            for name, f1, is_measured in zip(classes, tag_counts.f1, has_tag_f1, strict=True)
        },
        choices={one: dict(zip(classes, best[one], strict=True)) for one in criteria},
        median_choices=medians,
    )


def _shortest_events(sets: Sequence[Labels], classes: Collection[str]) -> dict[str, float]:
    """The length under which a detection is taken for a fragment, for those `classes` that have events."""
    lengths = defaultdict(list)
    for event in (event for labels in sets for clip in labels.values() for event in clip.events):
        if event.label in classes:
            lengths[event.label].append(event.offset - event.onset)
    return {label: round(FRAGMENT * min(own), 6) for label, own in lengths.items()}


def _clips_left_out(truth: Timeline, weak: bool) -> np.ndarray:
    """(classes, clips): those that count neither way for a threshold on a clip's highest score.

    With `weak` labels nothing else bounds a threshold. So a class without negative clips is presumed absent
    from those that are tagged with others.
    """
    presumed = np.outer(~truth.has_negative_tags, truth.tags.any(axis=0)) & weak
    return truth.unknown_tags & ~presumed


class _Trial(NamedTuple):
    choice: Choice
    values: np.ndarray
    thresholds: np.ndarray


@dataclass(frozen=True)
class _Search:
    raw_scores: RawScores
    truth: Timeline
    has_negatives: np.ndarray
    """(classes,) False where those of `truth` are only presumed."""
    shortest: Mapping[str, float]
    tag_thresholds: np.ndarray
    grid: Grid
    weak: bool

    @property
    def frames(self) -> Scores:
        return self.raw_scores["tags"]

    @cached_property
    def hop(self) -> float:
        return self.frames.hop

    @cached_property
    def active(self) -> np.ndarray:
        return self.truth.active_frames(self.frames)

    @cached_property
    def unknown_frames(self) -> list[np.ndarray]:
        """For each class, the frames that are not active and lie mostly where it is not known."""
        track = Track.of(self.frames, self.frames.values[0])
        frames = track.clips(), track.onsets, track.offsets
        rows = zip(self.truth.unknown, self.active, strict=True)
        return [stretches.hold_most(*frames) & ~active for stretches, active in rows]

    @cached_property
    def contexts(self) -> list[str]:
        names = (name for name in self.raw_scores if name.startswith("context_"))
        return sorted(names, key=lambda name: float(name.removeprefix("context_")))

    @cached_property
    def filters(self) -> list[tuple[str, Median | Sebb]]:
        """With their score types, from the middle of the grid outwards. So a tie avoids the extremes."""
        if not self.contexts and "frames" not in self.raw_scores:
            return [("tags", Median(seconds=0))]
        grid, hop = self.grid, self.hop
        usual = sorted({odd_frames(seconds, hop) for seconds in grid.median_seconds})
        long = sorted({odd_frames(seconds, hop) for seconds in grid.long_median_seconds} - {*usual})
        medians = _from_middle(usual) + ([] if self.contexts else long)
        filters: list[Median | Sebb] = [Median(seconds=round(frames * hop, 9)) for frames in medians]
        steps = sorted({max(even_frames(seconds, hop), 2) for seconds in grid.csebb_seconds})
        for frames in _from_middle(steps) if grid.csebb else ():
            sebb = partial(Sebb, seconds=round(frames * hop, 9), reach_seconds=grid.csebb_reach_seconds)
            filters += [sebb(difference=difference) for difference in grid.csebb_differences]
            filters += [sebb(ratio=ratio) for ratio in grid.csebb_ratios]
        return list(product(_from_middle(self.contexts) or ["frames"], filters))

    def masks(self, criterion: str, label: int) -> tuple[Mask, ...]:
        if criterion == "collar_f1":
            tagged, known = self.truth.tags[label], ~self.truth.unknown_tags[label]
            is_guess = min(tagged.sum(), (known & ~tagged).sum()) < CLIPS_FOR_A_MASK
            return ("none",) if is_guess and self.grid.guard and not self.weak else ("hard",)
        if criterion == "frame_f1":
            return ("none",)
        if self.grid.guard:  # tag thresholds fit the validation set, so there a hard mask looks too good
            return ("soft",) if criterion == "psds2" else ("none", "soft")
        return ("none",) if criterion == "psds2" and self.contexts else ("none", "hard")

    def trials(self, criteria: Sequence[str]) -> dict[str, list[list[_Trial]]]:
        """For each criterion and class, how each setting does."""
        labels = range(len(self.truth.classes))
        tables: dict[str, list[list[_Trial]]] = {one: [[] for _ in labels] for one in criteria}
        for label, (score_type, one) in product(labels, self.filters) if criteria else ():
            if isinstance(one, Median) and (name := self.truth.classes[label]) in self.shortest:
                one = Median(seconds=one.seconds, shortest_seconds=self.shortest[name])
            filtered = one(self.raw_scores[score_type].values[label], self.frames.starts, self.hop)
            for criterion in criteria:
                if criterion == "psds2" and isinstance(one, Sebb):  # boundaries hardly count there
                    continue
                for mask in self.masks(criterion, label):
                    values = masked(filtered, mask, self.frames.values[label], self.tag_thresholds[label])
                    choice = Choice(score_type=score_type, filter=one, mask=mask)
                    tables[criterion][label].append(_Trial(choice, *self.judge(criterion, values, label)))
        return tables

    def judge(self, criterion: str, values: np.ndarray, label: int) -> tuple[np.ndarray, np.ndarray]:
        """The criterion's values for one class, and the thresholds that give them."""
        track, count = Track.of(self.frames, values), self.truth.counts[label]
        if criterion == "frame_f1":
            known = slice(None) if self.truth.is_complete else ~self.unknown_frames[label]
            value, threshold = tag_curve(values[known], self.active[label][known]).best_f1(floor=0)
        elif criterion == "collar_f1":
            changes = Collar().changes(track, self.truth, label)
            if self.grid.guard:
                return f1_at_thresholds(changes, count), THRESHOLDS
            value, threshold = changes.best_f1(count, floor=0)
        else:
            scenario, threshold = SCENARIOS[criterion], DEFAULT_THRESHOLD
            changes = scenario.rule.changes(track, self.truth, label)
            value = scenario.class_roc(changes, self.truth, label).area
        return np.array([value]), np.array([threshold])

    def chosen(self, criterion: str, table: list[list[_Trial]]) -> Iterator[Choice]:
        values, counts = np.array([[trial.values for trial in trials] for trials in table]), self.truth.counts
        for label, merits in enumerate(shrunk(values, counts) if self.grid.guard else values):
            row, column = winner(merits)
            trial = table[label][row]
            value = float(trial.values[column]) if counts[label] and self.has_negatives[label] else None
            found = {"threshold": float(trial.thresholds[column]), "value": value}
            yield self.completed(trial.choice.model_copy(update=found), criterion, label)

    def median_choices(self, table: list[list[_Trial]], best: list[Choice]) -> dict[str, Choice]:
        """For the classes whose `best` choice is cSEBB, the best of the trials without it."""
        medians = [[one for one in trials if isinstance(one.choice.filter, Median)] for trials in table]
        rows = zip(self.truth.classes, best, self.chosen(DETECTION, medians), strict=True)
        return {name: median for name, choice, median in rows if isinstance(choice.filter, Sebb)}

    def from_tags(self, criterion: str, label: int, left_out: np.ndarray) -> Choice:
        """The choice where labels have no times."""
        score_type, median = self.filters[0]
        choice = Choice(score_type=score_type, filter=median, mask=self.masks(criterion, label)[0])
        if criterion in SCENARIOS:
            return choice
        values = median(self.raw_scores[score_type].values[label], self.frames.starts, self.hop)
        highest = np.maximum.reduceat(values, self.frames.starts[:-1])
        _, threshold = tag_curve(highest[~left_out], self.truth.tags[label, ~left_out]).best_f1(floor=0)
        return choice.model_copy(update={"threshold": threshold})

    def completed(self, choice: Choice, criterion: str, label: int) -> Choice:
        """Add what follows from the winning scores."""
        if criterion == "frame_f1":
            return choice
        values = process_class(self.raw_scores, label, choice, self.tag_thresholds[label], self.hop)
        if criterion in SCENARIOS:
            return choice.model_copy(update={"knots": fit_knots(values[self.active[label]])})
        if not self.has_negatives[label]:
            return choice
        points = operating_points(Track.of(self.frames, values), self.truth, label)
        return choice.model_copy(update={"operating_points": points})

    def boundaries(self, label: int, tagged: np.ndarray) -> Choice:
        if "span" not in self.raw_scores or not isinstance(self.grid, PseudoLabelGrid):
            raise ValueError("tuning boundaries needs the score type 'span' and a PseudoLabelGrid")
        if self.weak or not self.has_negatives[label]:
            return NO_SPANS
        return tune_boundaries(
            self.raw_scores["span"], tagged, outer_spans(self.truth), label, self.grid, self.hop
        )


def _from_middle(items: list) -> list:
    """The middle item first, then its neighbours, and so on."""
    return sorted(items, key=lambda item: abs(items.index(item) - (len(items) - 1) // 2))
