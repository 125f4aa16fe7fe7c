"""Finds where the tags of recordings that are longer than a window most likely sound."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sedlib.data.records import Event
from sedlib.data.stores import NEARLY_ALL
from sedlib.inference.first_model.classifier import FirstModel, by_salience
from sedlib.inference.first_model.moments import LabelledSets, Recording, excerpts_of

MOMENTS_A_WINDOW = 100
NEARLY_EVERY = 0.99


class Peak(NamedTuple):
    """An excerpt's highest score for a class."""

    score: float
    moment: Event


def tagged_moments(sets: LabelledSets) -> dict[Recording, list[Event]]:
    """For each tag of a long recording, its likeliest moment, and that of each excerpt that comes close.

    The first model learns to tell the recordings with a tag from those without. That only works at the
    moments in which the class sounds, so those score highest. An excerpt comes close if it scores nearer to
    the best than to what nearly every excerpt without the tag stays under.
    """
    clips = {(name, file): clip for name, (_, labels) in sets.items() for file, clip in labels.items()}
    excerpts = [replace(one, clip=clips[one.recording]) for one in excerpts_of(sets)]
    classes = sorted({tag for clip in clips.values() for tag in clip.untimed})
    seconds = max(one.end - one.start for one in excerpts) / MOMENTS_A_WINDOW
    model = FirstModel(excerpts, classes, seconds, by_salience)
    peaks, lacking = defaultdict[tuple[Recording, str], list[Peak]](list), defaultdict(list)
    for excerpt in excerpts:
        moments, logits = model(excerpt)
        name, file = excerpt.recording
        is_long = excerpt.end - excerpt.start < NEARLY_ALL * sets[name][0].index.durations[file]
        for label, best, score in zip(classes, logits.argmax(0), logits.max(0).tolist(), strict=False):
            if label not in excerpt.clip.untimed:
                lacking[label].append(score)
            elif is_long:
                onset = round(float(moments.onsets[best]), 6)
                moment = Event(onset, round(onset + moments.seconds, 6), label)
                peaks[excerpt.recording, label].append(Peak(score, moment))
    bars = {label: np.quantile(scores, NEARLY_EVERY, method="higher") for label, scores in lacking.items()}
    found = defaultdict[Recording, list[Event]](list)
    for (recording, label), own in peaks.items():
        highest = max(one.score for one in own)
        halfway = min(highest, (highest + bars.get(label, highest)) / 2)
        found[recording] += [one.moment for one in own if one.score >= halfway]
    return dict(found)
