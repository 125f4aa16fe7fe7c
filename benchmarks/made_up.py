"""Generated labels, and the scores of a fair detector on them."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import expit

from sedlib.data.records import Clip, Event, Labels
from sedlib.data.scores import Scores


def make_truth(clips: int, seconds: float = 10, classes: int = 10, every: int = 10) -> Labels:
    """As in DESED, 10 s hold one or two classes and nearly four events. One such 10 s `every` seconds."""
    random, truth = np.random.default_rng(0), {}
    for clip in range(clips):
        events = []
        for start in range(0, int(seconds), every):
            for label in random.choice(classes, random.integers(1, 3), replace=False):
                edges = random.choice(np.arange(1, 1000), 2 * random.integers(1, 5), replace=False)
                times = (start + np.sort(edges) / 100).reshape(-1, 2).tolist()
                events += [Event(onset, offset, f"class{label}") for onset, offset in times]
        truth[f"clip{clip}"] = Clip(tuple(events))
    return truth


def crowded_truth(clips: int, classes: int) -> Labels:
    """Every class sounds once, in few clips."""
    events = [Event(label % 7, label % 7 + 2.5, f"class{label}") for label in range(classes)]
    return {f"clip{clip}": Clip(tuple(events[clip::clips])) for clip in range(clips)}


def make_scores(
    truth: Labels, seconds: float = 10, classes: int = 10, hop: float = 0.064, seed: int = 1
) -> Scores:
    """A fair detector with slow errors and white noise on top, so that no two scores are equal."""
    random, clips = np.random.default_rng(seed), {}
    shape = classes, int(seconds / hop)
    for name, clip in truth.items():
        logits = np.full(shape, -4.0)
        for event in clip.events:
            frames = slice(round(event.onset / hop), round(event.offset / hop))
            logits[int(event.label.removeprefix("class")), frames] = random.normal(1, 1.5)
        width = round(1 / hop)
        drift = uniform_filter1d(random.normal(0, 1.3 * width**0.5, shape), width)
        clips[name] = expit(uniform_filter1d(logits, 3) + drift + random.normal(0, 0.3, shape))
    labels = [f"class{label}" for label in range(classes)]
    return Scores.on_grid(labels, clips, hop, dict.fromkeys(truth, seconds))
