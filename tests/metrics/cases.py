"""Small cases for the metric and decoding tests, and their form for the reference packages."""

import numpy as np
import pandas as pd

from sedlib.data.records import Clip, Event
from sedlib.data.scores import Scores


def labels_of(**clips):
    """From lists of (onset, offset, label)."""
    return {name: Clip(tuple(Event(*event) for event in events)) for name, events in clips.items()}


def scores_of(classes, hop=1.0, **clips):
    """From one list of scores for each class."""
    arrays = {name: np.array(rows, np.float32, ndmin=2) for name, rows in clips.items()}
    durations = {name: round(values.shape[1] * hop, 9) for name, values in arrays.items()}
    return Scores.on_grid(classes, arrays, hop, durations)


def random_case(seed, clips=6, classes=3):
    """Clips of unequal length, some without events. Times and scores tie for some of the seeds."""
    random = np.random.default_rng(seed)
    hop, step = random.choice([0.02, 0.064, 0.1]), random.choice([0.001, 0.02, 0.1])
    decimals, names = random.choice([1, 2, 12]), [f"class{label}" for label in range(classes)]
    truth, arrays, durations = {}, {}, {}
    for clip in range(clips):
        frames = random.integers(1, 60) if clip else 60
        name, events = f"clip{clip}", []
        values = random.random((classes, frames)) * 0.6
        for label in range(classes):
            edges = np.arange(int(frames * hop / step) + 2) * step  # the last may pass the clip's end
            count = min(random.integers(clip == 0, 4), len(edges) // 2) if clip % 4 != 3 else 0
            for onset, offset in np.sort(random.choice(edges, 2 * count, replace=False)).reshape(-1, 2):
                events.append(Event(round(float(onset), 3), round(float(offset), 3), names[label]))
                values[label, round(onset / hop) : round(offset / hop)] += random.random() * 0.4
        truth[name], arrays[name] = Clip(tuple(events)), values.round(decimals)
        durations[name] = round(float(frames * hop), 9)
    return Scores.on_grid(names, arrays, hop, durations), truth


def as_frames(scores):
    """sed_scores_eval's scores."""
    columns = np.vstack([scores.onsets, scores.offsets, scores.values]).T
    parts = np.split(columns, scores.starts[1:-1])
    header = ["onset", "offset", *scores.classes]
    return {name: pd.DataFrame(part, columns=header) for name, part in zip(scores.names, parts, strict=True)}


def as_lists(labels):
    """sed_scores_eval's truth."""
    return {
        name: [[one.onset, one.offset, one.label] for one in clip.events] for name, clip in labels.items()
    }


def as_rows(labels):
    """Rows for sed_eval and psds_eval."""
    return [
        {"filename": name, "onset": event.onset, "offset": event.offset, "event_label": event.label}
        for name, clip in labels.items()
        for event in clip.events
    ]
