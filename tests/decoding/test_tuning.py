import itertools
import json
from functools import partial

import numpy as np
import pytest
from metrics.cases import labels_of, random_case, scores_of
from scipy import ndimage

from sedlib.config.tuning import Grid, PseudoLabelGrid
from sedlib.data.records import Clip, Event
from sedlib.decoding.decode import detect_events, detect_tags, process, threshold
from sedlib.decoding.false_alarms import thresholds_for_false_alarms
from sedlib.decoding.pseudo_labels import pseudo_label
from sedlib.decoding.tuning import Tuning, tune
from sedlib.metrics.collar import Collar
from sedlib.metrics.fscores import f_scores
from sedlib.metrics.summary import summarise
from sedlib.util.errors import InputError

METRICS = ["collar_f1", "psds1", "psds2"]
PAPER = partial(Grid, csebb=False, guard=False)
UNFILTERED = PseudoLabelGrid(median_seconds=(0,), long_median_seconds=(), boundary_filter_seconds=(0,))


def with_tags(scores, *names):
    """Views in which each clip's tag score is its highest score."""
    tags = scores.with_values(scores.clip_maxima().repeat(np.diff(scores.starts), axis=1))
    return {"tags": tags} | dict.fromkeys(names, scores)


def test_threshold_gives_events_with_their_mean_score_and_never_joins_clips():
    scores = scores_of(["dog"], hop=0.5, a=[0.5, 0.75, 1], b=[1, 0.25], c=[0])
    assert threshold(scores, {"dog": 0.5}) == labels_of(
        a=[(0.5, 1.5, "dog", 0.875)], b=[(0, 0.5, "dog", 1)], c=[]
    )


def test_tuning_picks_the_context_and_median_that_recover_the_event():
    """The short context has a hole and a blip, which 3 frames remove. The long one is too wide."""
    short = scores_of(["dog"], a=[0, 0, 0.8, 0.8, 0, 0.8, 0.8, 0, 0, 0.9, 0, 0])
    wide = short.with_values(np.full_like(short.values, 0.8))
    raw_scores = with_tags(short) | {"context_1.0": wide, "context_0.5": short, "context_2.0": wide}
    tuning = tune(
        raw_scores, labels_of(a=[(2, 7, "dog")]), PAPER(median_seconds=(1, 3, 21, 31, 41)), ["collar_f1"]
    )
    choice = tuning.of("collar_f1")["dog"]
    assert (choice.score_type, choice.filter.seconds, choice.mask, choice.value) == (
        "context_0.5",
        3,
        "hard",
        1,
    )
    assert choice.threshold == pytest.approx(0.4)
    assert tuning.score_types("collar_f1") == {"tags", "context_0.5"}


@pytest.mark.parametrize("seed", range(4))
def test_tuning_finds_the_best_of_the_grid_and_decoding_reproduces_it(seed):
    scores, truth = random_case(seed, clips=10)
    raw_scores, hop = with_tags(scores, "frames"), scores.offsets[0]
    tuning = tune(
        raw_scores, truth, PAPER(median_seconds=(0, 3 * hop), long_median_seconds=(7 * hop,)), METRICS
    )
    tagged = raw_scores["tags"].values > np.array([*tuning.tag_thresholds.values()])[:, None]
    tried = {metric: [] for metric in METRICS}
    for length, masked in itertools.product((1, 3, 7), (False, True)):
        clips = np.split(scores.values, scores.starts[1:-1], axis=1)
        values = np.hstack([ndimage.median_filter(clip, (1, length), mode="constant") for clip in clips])
        one = scores.with_values(values * tagged if masked else values)
        per_class = summarise(truth, scores.durations, psds1=one, psds2=one)["per_class"]
        for metric in "psds1", "psds2":
            tried[metric].append([figures[metric] for figures in per_class.values()])
        if masked:
            above_zero = one.with_values(np.where(one.values > 0, one.values, -np.inf))
            tried["collar_f1"].append(
                [one.f1 for one in f_scores(above_zero, truth, Collar()).counts.values()]
            )

    psds1, psds2 = (process(raw_scores, tuning, metric) for metric in ("psds1", "psds2"))
    entry = summarise(
        truth, scores.durations, psds1=psds1, psds2=psds2, events=detect_events(raw_scores, tuning)
    )
    for metric in METRICS:
        best = pytest.approx(np.max(tried[metric], axis=0))
        assert [choice.value for choice in tuning.of(metric).values()] == best
        assert [figures[metric] for figures in entry["per_class"].values()] == best


def test_masks_follow_the_kind_of_network():
    """Masking removes a loud false detection, so it is chosen wherever it is allowed."""
    scores = scores_of(["dog"], a=[0, 0.5, 0] + [0] * 20, b=[0, 0.9, 0])
    tags = scores_of(["dog"], a=[0.9] * 23, b=[0.1] * 3)
    truth, criteria = labels_of(a=[(1, 2, "dog")], b=[]), [*METRICS, "frame_f1"]
    for score_type, expected in ("frames", "hard hard hard none"), ("context_1.0", "hard hard none none"):
        tuning = tune({"tags": tags, score_type: scores}, truth, UNFILTERED, criteria)
        assert [tuning.of(criterion)["dog"].mask for criterion in criteria] == expected.split()


def test_the_mask_works_frame_by_frame_with_inherited_thresholds():
    raw_scores = {
        "tags": scores_of(["dog"], a=[0.9, 0.9, 0.6, 0.6]),
        "frames": scores_of(["dog"], a=[1, 0, 1, 0]),
    }
    tuning = tune(raw_scores, labels_of(a=[(0, 1, "dog")]), UNFILTERED, ["collar_f1"], {"dog": 0.7})
    assert detect_events(raw_scores, tuning) == labels_of(a=[(0, 1, "dog", 1)])
    assert detect_tags(raw_scores, tuning) == {"a": {"dog"}}


def test_a_tagger_detects_whole_clips():
    raw_scores = {"tags": scores_of(["dog"], a=[0.75, 0.75], b=[0.25, 0.25])}
    tuning = tune(raw_scores, labels_of(a=[(0, 2, "dog")], b=[]), Grid(), METRICS)
    assert detect_events(raw_scores, tuning) == labels_of(a=[(0, 2, "dog", 0.75)], b=[])


def test_a_class_absent_from_validation_gets_defaults():
    raw_scores = with_tags(scores_of(["dog", "cat"], a=[[1, 0], [0.9, 0]]), "frames", "span")
    tuning = tune(raw_scores, labels_of(a=[(0, 1, "dog")]), UNFILTERED, [*METRICS, "frame_f1", "boundaries"])
    assert tuning.tag_thresholds["cat"] == tuning.thresholds("collar_f1")["cat"] == 0.5
    assert {choices["cat"].value for choices in tuning.choices.values()} == {None}


def test_weak_truth_takes_middle_lengths_and_tagging_thresholds():
    scores = scores_of(["dog"], a=[0.5, 0.5, 0.5, 0], b=[0.25, 0.25, 0.25, 1])
    raw_scores = with_tags(scores, "context_1.0", "context_2.0", "context_10.0")
    truth = {"a": Clip(untimed=frozenset({"dog"})), "b": Clip()}
    tuning = tune(raw_scores, truth, Grid(median_seconds=(1, 3, 5)), METRICS, weak=True)
    choice = tuning.of("collar_f1")["dog"]
    assert (choice.score_type, choice.filter.seconds, choice.threshold, choice.value) == (
        "context_2.0",
        3,
        0.375,
        None,
    )
    with pytest.raises(InputError, match="no times"):
        thresholds_for_false_alarms(tuning, 1)


def span_case(*clips):
    """A clip for each (height, first frame, frame after the last), where the truth is always 1 to 3 s."""
    rows = {
        f"clip{number}": [height * (first <= frame < stop) for frame in range(50)]
        for number, (height, first, stop) in enumerate(clips)
    }
    truth = labels_of(**{name: [(1, 1.5, "dog"), (2, 3, "dog")] for name in rows})
    return with_tags(scores_of(["dog"], hop=0.1, **rows), "span"), truth


def test_boundaries_keep_the_precision_and_lose_their_bias():
    """All five spans have the best F1, at a precision of 3/5. Two start 0.2 s late and end 0.1 s early."""
    raw_scores, truth = span_case((0.9, 11, 29), (0.8, 13, 29), (0.6, 0, 9), (0.5, 0, 9), (0.4, 10, 30))
    tuning = tune(raw_scores, truth, UNFILTERED, ["boundaries"])
    choice = tuning.of("boundaries")["dog"]
    assert (choice.threshold, choice.onset_bias, choice.offset_bias) == pytest.approx((0.7, 0.2, -0.1))
    labels = pseudo_label(raw_scores, tuning, "boundaries", None)
    assert [(one.onset, one.offset) for one in labels["clip0"].events] == [(0.9, 3.0)]
    assert labels["clip4"] == Clip(untimed=frozenset({"dog"}))
    lax = tune(raw_scores, truth, UNFILTERED.model_copy(update={"boundary_precision": 0.5}), ["boundaries"])
    assert lax.of("boundaries")["dog"].value == pytest.approx(0.6)


def test_a_class_that_cannot_reach_the_precision_gets_no_spans():
    raw_scores, truth = span_case((1, 0, 9), (0.8, 10, 30))
    labels = pseudo_label(raw_scores, tune(raw_scores, truth, UNFILTERED, ["boundaries"]), "boundaries", None)
    assert set(labels.values()) == {Clip(untimed=frozenset({"dog"}))}


def test_pseudo_labels_respect_known_tags():
    raw_scores = with_tags(scores_of(["dog", "cat"], a=[[1, 0], [0, 0]], b=[[0, 0], [0, 1]]), "frames")
    tuning = tune(raw_scores, labels_of(a=[(0, 1, "dog")], b=[(1, 2, "cat")]), UNFILTERED, ["frame_f1"])
    known = {"a": Clip(untimed=frozenset({"cat"}))}
    cat = Clip(untimed=frozenset({"cat"}))
    assert pseudo_label(raw_scores, tuning, "tags", known) == {"a": cat, "b": cat}
    assert pseudo_label(raw_scores, tuning, "frame_f1", known) == {
        "a": cat,
        "b": Clip((Event(1, 2, "cat", 1),)),
    }


@pytest.mark.parametrize("seed", range(4))
def test_thresholds_keep_a_budget_of_false_alarms(seed):
    scores, truth = random_case(seed, clips=40)
    raw_scores = with_tags(scores, "frames")
    tuning = tune(raw_scores, truth, UNFILTERED, ["collar_f1"])
    recalls = []
    for budget in 0, 1000, 30000:
        events = threshold(
            process(raw_scores, tuning, "collar_f1"), thresholds_for_false_alarms(tuning, budget)
        )
        entry = summarise(truth, scores.durations, events=events)
        assert entry["false_alarms_per_hour"] <= budget + 1e-6
        recalls.append(entry["intersection_recall"])
    assert recalls[0] < recalls[1] < recalls[2]


def test_tuning_file_round_trips_and_refuses_other_versions(tmp_path):
    scores, truth = random_case(0)
    tuning, path = tune(with_tags(scores, "frames"), truth, Grid(), METRICS), tmp_path / "tuning.json"
    tuning.save(path)
    assert Tuning.load(path) == tuning
    path.write_text(json.dumps(tuning.model_dump() | {"version": 4}))
    with pytest.raises(InputError, match="another version"):
        Tuning.load(path)
    path.write_text("{")
    with pytest.raises(InputError, match="not a tuning file"):
        Tuning.load(path)
