"""The official baseline's detections on DESED's validation set, against the figures published for them."""

import numpy as np
import pandas as pd
import pytest

from sedlib.data.labels import read_durations, read_labels
from sedlib.data.records import Clip, Event
from sedlib.data.scores import Scores
from sedlib.metrics.collar import Collar
from sedlib.metrics.evaluation import Evaluation, SystemOutput
from sedlib.metrics.summary import summarise
from sedlib.metrics.timeline import class_names

TRUTH, PREDICTIONS = (
    "desed/metadata/validation/validation.tsv",
    "desed/baseline_predictions/predictions0.5.csv",
)


@pytest.fixture(scope="module")
def truth(test_data):
    return read_labels(test_data / TRUTH)


@pytest.fixture(scope="module")
def durations(test_data):
    return read_durations(test_data / "desed/metadata/validation/validation_durations.tsv")


@pytest.fixture(scope="module")
def points(test_data):
    paths = sorted((test_data / "desed/baseline_predictions/operating_points").iterdir())
    return {float(path.stem.rpartition("_")[2]): read_labels(path) for path in paths}


def test_operating_points(truth, durations, points):
    entry = Evaluation(truth, durations, class_names(truth)).summary(
        SystemOutput(operating_points=[*points.values()])
    )
    assert (entry["psds1_50"], entry["psds2_50"]) == pytest.approx((0.33446856, 0.52810003), abs=1e-8)
    assert (entry["clips"], entry["truth"]["events_past_end"]) == (1168, 16)


def test_frame_scores(truth, durations, points):
    classes, hop = class_names(truth), 0.064
    clips = {name: np.zeros((len(classes), 156)) for name in truth}
    for threshold, labels in points.items():
        for name, clip in labels.items():
            for event in clip.events:
                frames = slice(round(event.onset / hop), round(event.offset / hop))
                clips[name][classes.index(event.label), frames] = threshold + 0.01
    scores = Scores.on_grid(classes, clips, hop, dict.fromkeys(truth, 9.984))
    entry = summarise(truth, durations, psds1=scores, psds2=scores)
    assert (entry["psds1"], entry["psds2"]) == pytest.approx((0.33448643, 0.52810412), abs=1e-8)
    assert (entry["psds1_50"], entry["psds2_50"]) == pytest.approx((0.33446856, 0.52810003), abs=1e-8)


def test_segment_f1(test_data, truth, durations):
    entry = summarise(truth, durations, events=read_labels(test_data / PREDICTIONS))
    assert (round(entry["segment_f1"], 4), round(entry["segment_f1_micro"], 4)) == (0.6935, 0.7547)


def collar_f1(truth, events, rounded):
    evaluation = Evaluation(truth, None, class_names(truth), rules={"collar": Collar(rounded=rounded)})
    entry = evaluation.summary(SystemOutput(events=events))
    return round(entry["collar_f1"], 4), round(entry["collar_f1_micro"], 4)


def test_collar_f1_is_what_sed_eval_gives_for_these_files(test_data, truth):
    assert collar_f1(truth, read_labels(test_data / PREDICTIONS), rounded=False) == (0.3987, 0.4095)


def test_published_collar_f1_follows_from_the_times_that_old_pandas_read(test_data):
    """Its parser was off in the last bit, which moves one onset from exactly on the collar to outside it."""

    def read(path, separator):
        table = pd.read_csv(test_data / path, sep=separator, float_precision="legacy")
        return {
            name: Clip(
                tuple(Event(*row) for row in rows[["onset", "offset", "event_label"]].dropna().to_numpy())
            )
            for name, rows in table.groupby("filename")
        }

    assert collar_f1(read(TRUTH, "\t"), read(PREDICTIONS, ","), rounded=False) == (0.3983, 0.4092)
