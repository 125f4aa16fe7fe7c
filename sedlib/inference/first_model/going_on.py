"""Finds the pauses in the labels in which the same sounds go on.

The first model learns every pause as silence. If that is true, it scores a pause far below the labelled
events. If the sounds go on, it cannot tell them from the labelled ones, and scores both alike. A new kind of
sound in a pause is thus no reason to doubt the labels.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from statistics import median

import numpy as np
from scipy.ndimage import binary_dilation

from sedlib.data.records import ANY, Clip, Event
from sedlib.data.stops import SHORTEST_PAUSE, Pause, long_pauses
from sedlib.data.stretches import times
from sedlib.inference.first_model.classifier import FirstModel
from sedlib.inference.first_model.moments import Excerpt, LabelledSets, Moments, Recording, excerpts_of
from sedlib.training.targets import PRESENT

MOMENTS_AN_EVENT = 4
HITS_AT_A_LIKE_PACE = 6
"""In the time in which the labels have 20 events. The threshold passes only half of the labelled sound."""
FEWEST_HITS = 10  # in a pause
RECOGNISED = -1.5
"""The least median logit of a class's labelled moments at which the first model is heard on that class."""

Pauses = Mapping[Recording, Sequence[Pause]]


def unlabelled_stretches(sets: LabelledSets) -> dict[Recording, list[Event]]:
    """Where the labels stop and the sounds go on. A stretch's label is the class that goes on, or ANY."""
    if not (pauses := pauses_in(sets)):
        return {}
    events = [event for _, labels in sets.values() for clip in labels.values() for event in clip.events]
    seconds = median(event.offset - event.onset for event in events) / MOMENTS_AN_EVENT
    excerpts = excerpts_of(sets)
    finder = HitFinder(FirstModel(excerpts, sorted({one.label for one in events}), seconds), excerpts, pauses)
    found = {}
    for recording, own in groupby(excerpts, lambda one: one.recording):
        if recording in pauses:
            found[recording] = stretches_with(finder.hits(list(own)), pauses[recording])
    return {recording: stretches for recording, stretches in found.items() if stretches}


def pauses_in(sets: LabelledSets) -> Pauses:
    recordings = {f"{name}/{file}": (name, file) for name, (_, labels) in sets.items() for file in labels}
    clips = {key: sets[name][1][file] for key, (name, file) in recordings.items()}
    durations = {key: sets[name][0].index.durations[file] for key, (name, file) in recordings.items()}
    pauses = defaultdict(list)
    for pause in long_pauses(clips, durations):
        pauses[recordings[pause.clip]].append(pause)
    return dict(pauses)


class HitFinder:
    """A hit is a run of unmarked moments that score above the median labelled moment of their class."""

    def __init__(self, model: FirstModel, excerpts: Sequence[Excerpt], pauses: Pauses) -> None:
        """Thresholds rise until, outside the pauses, there is about one hit in the time of 20 events."""
        self.model, self.labels = model, [*model.classes, ANY]
        logits, present, background = [], [], []
        for excerpt in model.some_of([one for one in excerpts if one.clip.events]):
            moments, own = model(excerpt)
            logits.append(own)
            present.append(moments.targets(excerpt.clip, model.classes) == PRESENT)
            paused = self.in_pauses(moments, pauses.get(excerpt.recording, ()))
            background.append(unmarked(moments, excerpt.clip)[:, None] & ~paused)
        usual = {pause.label: pause.usual_seconds for own in pauses.values() for pause in own}
        self.thresholds = np.full(len(self.labels), np.inf)
        columns = zip(self.labels, *(np.vstack(one).T for one in (logits, present, background)), strict=True)
        for column, (label, scores, held, quiet) in enumerate(columns):
            if label in usual and held.any() and np.median(scores[held]) > RECOGNISED:
                share = min(1, moments.seconds / usual[label])
                stray = np.quantile(scores[quiet], 1 - share, method="higher") if quiet.any() else -np.inf
                self.thresholds[column] = max(np.median(scores[held]), stray)

    def in_pauses(self, moments: Moments, pauses: Sequence[Pause]) -> np.ndarray:
        """(moments, labels)"""
        paused = np.zeros((len(moments.onsets), len(self.labels)), bool)
        for pause in pauses:
            if pause.start <= moments.onsets[-1] and pause.end > moments.onsets[0]:
                columns = slice(None) if pause.label == ANY else self.labels.index(pause.label)
                paused[slice(*np.searchsorted(moments.onsets, [pause.start, pause.end])), columns] = True
        return paused

    def hits(self, excerpts: Sequence[Excerpt]) -> dict[str, np.ndarray]:
        """For each class and ANY, the onsets of its hits in a recording."""
        onsets, columns, before = [], [], np.zeros((1, len(self.labels)), bool)
        for excerpt in excerpts:
            moments, logits = self.model(excerpt)
            active = (logits > self.thresholds) & unmarked(moments, excerpt.clip)[:, None]
            rows, own = np.nonzero(active & ~np.vstack([before, active[:-1]]))
            onsets.append(moments.onsets[rows])
            columns.append(own)
            before = active[-1:]
        at, of = np.concatenate(onsets), np.concatenate(columns)
        return {label: at[of == column] for column, label in enumerate(self.labels)}


def unmarked(moments: Moments, clip: Clip) -> np.ndarray:
    """Which moments lie neither in nor beside a label of any kind."""
    marks = Clip(tuple(replace(one, label=ANY) for one in clip.marks))
    return ~binary_dilation(moments.targets(marks, [ANY])[:, 0])


def stretches_with(hits: Mapping[str, np.ndarray], pauses: Sequence[Pause]) -> list[Event]:
    """Of each pause, the part around its hits at a like pace, or all of it if that is more than half."""
    found: list[Event] = []
    for pause in pauses:  # those of all classes come first
        onsets = hits[pause.label][slice(*np.searchsorted(hits[pause.label], [pause.start, pause.end]))]
        for start, end in times(found, ANY):  # hits that are explained already say nothing of the rest
            onsets = onsets[(onsets < start) | (onsets > end)]
        if len(onsets) < FEWEST_HITS:
            continue
        firsts, lasts = onsets[: 1 - HITS_AT_A_LIKE_PACE], onsets[HITS_AT_A_LIKE_PACE - 1 :]
        paced = lasts - firsts <= pause.usual_seconds
        if HITS_AT_A_LIKE_PACE - 1 + paced.sum() >= FEWEST_HITS:
            room = max(pause.usual_seconds, SHORTEST_PAUSE)
            start, end = max(pause.start, firsts[paced][0] - room), min(pause.end, lasts[paced][-1] + room)
            if end - start > (pause.end - pause.start) / 2:
                start, end = pause.start, pause.end
            found.append(Event(round(float(start), 6), round(float(end), 6), pause.label))
    return found
