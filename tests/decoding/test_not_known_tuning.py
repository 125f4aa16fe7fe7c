"""Tuning where the labels leave stretches open."""

from dataclasses import replace

import pytest
from decoding.test_tuning import METRICS, UNFILTERED, with_tags
from metrics.cases import labels_of, scores_of

from sedlib.config.tuning import Grid
from sedlib.data.records import ANY, Clip, Event
from sedlib.decoding.decode import detect_events
from sedlib.decoding.false_alarms import thresholds_for_false_alarms
from sedlib.decoding.quality import pseudo_label_quality
from sedlib.decoding.tuning import tune
from sedlib.util.errors import InputError

SOME = (Event.throughout(),)
CRITERIA = [*METRICS, "frame_f1", "boundaries"]


def test_scores_inside_a_not_known_stretch_change_no_choice():
    truth = labels_of(a=[(1, 3, "owl")], b=[]) | {"c": Clip(unknown=(Event(1, 8, ANY),))}

    def tuned(level):
        doubtful = [0, 0, level, 0, level, 0, level, 0, 0]
        scores = scores_of(["owl"], a=[0, 0.5, 0.5, 0], b=[0.25, 0, 0], c=doubtful)
        return tune(with_tags(scores, "frames", "span"), truth, UNFILTERED, CRITERIA)

    tuning = tuned(0.75)
    assert tuning == tuned(0)
    assert (tuning.tag_thresholds, tuning.tag_f1) == ({"owl": 0.375}, {"owl": 1})
    assert [tuning.of(one)["owl"].value for one in CRITERIA] == [1] * 5


def test_false_alarms_are_per_known_hour():
    truth = {"a": Clip((Event(1, 2, "owl"),), unknown=(Event(6, 12, "owl"),))}
    scores = scores_of(["owl"], a=[0, 0.5, 0, 0.75, 0, 0, 0, 1, 0, 1, 0, 0])
    choice = tune(with_tags(scores, "frames"), truth, UNFILTERED, ["collar_f1"]).of("collar_f1")["owl"]
    points = [(point.false_alarms_per_hour, point.recall) for point in choice.operating_points]
    assert points == [(0, 0), (pytest.approx(600), 1)]


@pytest.mark.parametrize("grid", [UNFILTERED, Grid(median_seconds=(0,), long_median_seconds=(), csebb=False)])
def test_without_negatives_thresholds_are_chosen_but_nothing_is_claimed(grid):
    """Of five calls one is marked. The background scores 0.6, and so would pass the usual threshold."""
    scores = scores_of(["owl"], hop=0.25, a=([0.6] * 4 + [0.9] * 4) * 5)
    truth = {"a": Clip((Event(3, 4, "owl"),), unknown=SOME)}
    raw_scores = with_tags(scores, "frames")
    tuning = tune(raw_scores, truth, grid, [*METRICS, "frame_f1"])
    for criterion in "collar_f1", "frame_f1":
        assert [one.onset for one in detect_events(raw_scores, tuning, criterion)["a"].events] == [
            1,
            3,
            5,
            7,
            9,
        ]
    assert {choices["owl"].value for choices in tuning.choices.values()} == {tuning.tag_f1["owl"]} == {None}
    with pytest.raises(InputError, match="mark only some calls"):
        thresholds_for_false_alarms(tuning, 5)


def test_weak_labels_without_negatives_are_set_against_the_clips_of_other_classes():
    truth = {
        name: Clip(untimed=frozenset({name}) - {"none"}, unknown=SOME) for name in ("owl", "wren", "none")
    }
    scores = scores_of(["owl", "wren"], owl=[[1], [0.25]], wren=[[0.75], [0.5]], none=[[0.9], [0.4]])
    tuning = tune(with_tags(scores, "frames"), truth, UNFILTERED, ["collar_f1"], weak=True)
    assert tuning.tag_thresholds == tuning.thresholds("collar_f1") == {"owl": 0.875, "wren": 0.375}
    assert tuning.tag_f1 == {"owl": None, "wren": None}


@pytest.mark.parametrize("criterion", ["frame_f1", "boundaries"])
def test_pseudo_labels_are_not_judged_where_nothing_is_known(criterion):
    truth = labels_of(a=[(1, 2, "owl")], b=[(1, 2, "owl")], c=[])
    truth["b"] = replace(truth["b"], unknown=(Event(3, 9, ANY),))
    pseudo = labels_of(a=[(1, 2, "owl")], b=[(1, 2, "owl"), (5, 6, "owl")], c=[])
    durations = dict.fromkeys(truth, 10)
    assert {*pseudo_label_quality(pseudo, truth, durations, criterion).values()} == {1}
    some = {name: replace(clip, unknown=SOME) for name, clip in truth.items()}
    assert {*pseudo_label_quality(pseudo, some, durations, criterion).values()} == {None}


def test_without_negatives_fragments_far_shorter_than_any_marked_event_are_dropped():
    scores = scores_of(
        ["dog"], a=[0] * 5 + [0.9] * 12 + [0] * 80 + [0.9] * 2 + [0] * 9 + [0.9] * 3 + [0] * 90
    )
    raw_scores, grid = (
        {"tags": scores, "frames": scores},
        Grid(median_seconds=(0,), long_median_seconds=(), csebb=False),
    )
    truth = {"a": Clip((Event(5, 17, "dog"),), unknown=(Event.throughout(),))}

    def onsets(truth, **others):
        tuning = tune(raw_scores, truth, grid, ["collar_f1"], **others)
        return [event.onset for event in detect_events(raw_scores, tuning)["a"].events]

    assert onsets(truth) == [5]
    assert onsets(truth, trained_on=[{"b": Clip((Event(0, 9, "dog"),))}]) == [5, 108]
    assert onsets({"a": Clip(truth["a"].events)}) == [5, 97, 108]
