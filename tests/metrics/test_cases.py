"""Cases worked by hand, and those that other scorers refuse."""

import json
from dataclasses import replace

import numpy as np
import pytest
from metrics.cases import labels_of, random_case, scores_of

from sedlib.data.records import Clip, Event
from sedlib.decoding.decode import threshold
from sedlib.metrics.changes import FALSE, HIT, Changes
from sedlib.metrics.collar import Collar
from sedlib.metrics.evaluation import RULES, Evaluation, SystemOutput
from sedlib.metrics.fscores import f_scores
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.mistakes import list_mistakes
from sedlib.metrics.psds import PSDS1, PSDS2, Scenario, psd_roc
from sedlib.metrics.summary import summarise
from sedlib.metrics.tagging import best_tag_f1
from sedlib.util.errors import InputError

HOUR = {"a": 3600.0}


def test_psds_of_one_class():
    """One of two events is found at once, and the other after a false positive: 1 per hour, out of 100."""
    scores = scores_of(["dog"], a=[0.9, -np.inf, 0.7, -np.inf, 0.5])
    truth = labels_of(a=[(0, 1, "dog"), (4, 5, "dog")])
    for scenario in PSDS1, PSDS2:
        assert psd_roc(scores, truth, HOUR, scenario).psds == pytest.approx(0.01 * 0.5 + 0.99)


def test_tied_scores_switch_together():
    scores = scores_of(["dog"], a=[0.5, 0, 0.5, 0, 0, 0, 0, 0])
    assert psd_roc(scores, labels_of(a=[(0, 1, "dog")]), HOUR).psds == pytest.approx(0.99)


def test_cross_trigger_counts_per_hour_of_the_other_class():
    """The false dog lies on 360 s of cat: 1 + 0.5 * 10 false positives per hour."""
    scores = scores_of(["dog", "cat"], hop=360, a=[[0.5, 0, 0.9, 0] + [0] * 16, [0, 0, 1, 0] + [0] * 16])
    truth = labels_of(a=[(0, 360, "dog"), (720, 1080, "cat")])
    roc = psd_roc(scores, truth, HOUR, replace(PSDS2, rule=Intersection(0.5, 0.5, 0.3)))
    assert roc.per_class["dog"].area == pytest.approx(0.94)
    assert roc.per_class["cat"].area == 1


def test_minus_infinity_is_never_active():
    truth = labels_of(a=[(0, 2, "dog")])
    assert psd_roc(scores_of(["dog"], a=[0.5, 0]), truth, HOUR).psds == 1
    assert psd_roc(scores_of(["dog"], a=[0.5, -np.inf]), truth, HOUR).psds == 0


def test_a_share_of_zero_asks_for_any_overlap():
    truth, scenario = labels_of(a=[(0.999, 3, "dog")]), Scenario(Intersection(0, 0))
    assert psd_roc(scores_of(["dog"], a=[1, -np.inf]), truth, HOUR, scenario).psds == 1
    assert psd_roc(scores_of(["dog"], a=[1, -np.inf]), labels_of(a=[(1, 3, "dog")]), HOUR, scenario).psds == 0


def test_a_class_that_is_never_detected_counts_zero():
    truth = labels_of(a=[(0, 1, "dog"), (2, 3, "cat")])
    scores = scores_of(["dog"], a=[1, 0, 0])
    entry = summarise(truth, HOUR, psds1=scores, events=labels_of(a=[(0, 1, "dog")]))
    assert (entry["collar_f1"], entry["psds1"]) == (0.5, 0)
    assert entry["per_class"]["cat"]["collar_f1"] == entry["per_class"]["cat"]["psds1"] == 0


def test_a_class_absent_from_the_truth_leaves_the_averages_but_its_false_alarms_count():
    truth, scores = labels_of(a=[(0, 1, "dog")]), scores_of(["dog", "cat"], a=[[1, 0, 0], [0, 0, 1]])
    events = threshold(scores, {"dog": 0.5, "cat": 0.5})
    entry = summarise(truth, HOUR, psds1=scores, psds2=scores, events=events)
    assert entry["collar_f1"] == entry["psds1"] == entry["psds2"] == entry["psds2_50"] == 1
    assert entry["false_alarms_per_hour"] == entry["per_class"]["cat"]["false_alarms_per_hour"] == 1
    assert entry["per_class"]["cat"]["collar_f1"] is None
    assert entry["truth"]["absent_classes"] == ["cat"]


def test_false_alarms_in_clips_without_events_count():
    truth = labels_of(a=[(0, 1, "dog")], b=[])
    entry = summarise(truth, {"a": 900, "b": 900}, events=labels_of(a=[(0, 1, "dog")], b=[(0, 1, "dog")]))
    assert (entry["collar_precision"], entry["false_alarms_per_hour"], entry["clips"]) == (0.5, 2, 2)


def test_a_set_of_background_only_gives_valid_json():
    scores = scores_of(["dog"], a=[1, 0])
    entry = summarise(
        labels_of(a=[]), HOUR, psds2=scores, events=threshold(scores, {"dog": 0.5}), intervals=True
    )
    assert json.loads(json.dumps(entry, allow_nan=False))["false_alarms_per_hour"] == 1


def test_overlapping_and_touching_events_are_merged_and_counted():
    truth = labels_of(a=[(2, 3, "dog"), (0, 2, "dog"), (0.5, 1, "dog"), (5, 6, "dog"), (1, 5, "cat")])
    entry = summarise(truth, HOUR, events=labels_of(a=[(0, 3, "dog"), (5, 6, "dog"), (1, 5, "cat")]))
    assert entry["collar_f1"] == 1
    assert (entry["truth"]["events"], entry["truth"]["merged_events"]) == (3, 2)


def test_an_event_past_the_end_is_kept_whole_and_counted():
    entry = summarise(labels_of(a=[(9, 11, "dog")]), {"a": 10}, events=labels_of(a=[(9, 10, "dog")]))
    assert (entry["intersection_f1"], entry["collar_f1"], entry["truth"]["events_past_end"]) == (1, 0, 1)


def test_two_true_events_cannot_share_a_detection():
    truth = labels_of(a=[(1, 1.05, "click"), (1.1, 1.15, "click")])
    entry = summarise(truth, HOUR, events=labels_of(a=[(1, 1.15, "click")]))
    assert (entry["collar_precision"], entry["collar_recall"]) == (1, 0.5)


def test_weak_truth_gives_only_tag_figures():
    truth = {"a": Clip(untimed=frozenset({"dog"})), "b": Clip()}
    entry = summarise(truth, {"a": 1, "b": 1}, tags={"a": frozenset({"dog"}), "b": frozenset({"dog"})})
    assert [name for name in entry if name.endswith("_f1")] == ["tag_f1"]
    assert entry["tag_f1"] == pytest.approx(2 / 3)


def test_missing_and_nan_scores_name_the_clip():
    with pytest.raises(InputError, match=r"no scores for 1 of 2 clips.*'b'"):
        summarise(labels_of(a=[], b=[]), {"a": 1, "b": 1}, psds1=scores_of(["dog"], a=[0]))
    with pytest.raises(InputError, match="b: the score of 'dog' at 1 s is nan"):
        psd_roc(scores_of(["dog"], a=[0], b=[0, np.nan]), labels_of(a=[], b=[]))


def test_best_threshold_lies_midway_in_the_widest_gap():
    best = best_tag_f1(np.array([[0.9, 0.7, 0.3, 0.1]] * 2), np.array([[1, 1, 0, 0], [0, 0, 0, 0]], bool))
    assert (best.f1.tolist(), best.thresholds.tolist()) == ([1, 0], [0.5, 0.5])
    # F1 is 2/3 with the first item, and again with the first four.
    best = best_tag_f1(np.array([[0.9, 0.85, 0.8, 0.7, 0.1]]), np.array([[1, 0, 0, 1, 0]], bool))
    assert (best.f1[0], best.thresholds[0]) == pytest.approx((2 / 3, 0.4))


def test_mistakes_list_the_unmatched_events():
    truth = labels_of(a=[(0, 1, "dog"), (2, 3, "dog")], b=[(0, 5, "cat")])
    events = labels_of(a=[(0.1, 1, "dog", 0.9), (2.3, 3, "dog", 0.6)], b=[(0, 5, "dog", 0.8)])
    missed, false = list_mistakes(truth, events)
    assert missed == [("b", Event(0, 5, "cat")), ("a", Event(2, 3, "dog"))]
    assert false == [("b", Event(0, 5, "dog", 0.8)), ("a", Event(2.3, 3, "dog", 0.6))]


@pytest.mark.parametrize("seed", range(10))
def test_scores_at_their_best_thresholds_equal_the_events_there(seed):
    scores, truth = random_case(seed)
    for name, rule in RULES.items():
        best = f_scores(scores, truth, rule)
        entry = summarise(truth, scores.durations, events=threshold(scores, best.thresholds))
        assert entry[f"{name}_f1"] == pytest.approx(best.macro_f1)


@pytest.mark.parametrize("seed", range(10))
def test_thinning_keeps_every_point_with_few_false_detections(seed):
    random = np.random.default_rng(seed)
    levels = (random.normal(size=10000) * 10.0 ** random.integers(-3, 3)).round(random.integers(3, 9))
    rank = np.argsort(np.argsort(levels)) / len(levels)
    amounts = np.where(random.random(10000) < 0.5 + 0.4 * np.sin(4 * np.pi * rank - np.pi), 1, -1)
    counters = random.choice([HIT, FALSE, FALSE, 2], 10000)
    changes = Changes(levels, *np.array([0 * counters, counters, amounts], np.int32))
    for costs in np.array([0.0, 1, 0]), np.array([0.0, 1, 1]):
        whole, thin = changes.curve(1, costs), changes.curve(1, costs, max_false=60)
        few = changes.curve(1, np.array([0.0, 1, 0])).false <= 60
        points, kept = (set(zip(one.levels, one.hits, one.false, strict=True)) for one in (whole, thin))
        assert set(zip(whole.levels[few], whole.hits[few], whole.false[few], strict=True)) <= kept < points


@pytest.mark.parametrize("seed", range(5))
def test_weighting_clips_equals_repeating_them(seed):
    scores, truth = random_case(seed)
    durations, events = dict.fromkeys(truth, 100.0), threshold(scores, dict.fromkeys(scores.classes, 0.5))
    drawn = [scores.names[clip] for clip in np.random.default_rng(0).integers(len(truth), size=len(truth))]
    copies = {f"copy{number}": name for number, name in enumerate(drawn)}
    repeated = replace(scores.select(drawn), names=tuple(copies))
    expected = summarise(
        {copy: truth[name] for copy, name in copies.items()},
        dict.fromkeys(copies, 100.0),
        psds1=repeated,
        psds2=repeated,
        events={copy: events[name] for copy, name in copies.items()},
    )
    output = SystemOutput({"psds1": scores, "psds2": scores}, events=events)
    weights = np.array([drawn.count(name) for name in truth])
    for measure in Evaluation(truth, durations, scores.classes).measures(output, resampled=True):
        figures = {name: one.overall for name, one in measure.figures(weights).items()}
        assert figures == pytest.approx({name: expected[name] for name in figures})


def test_interval_of_a_recall_is_the_binomial_one():
    truth = labels_of(**{f"clip{number}": [(0, 1, "dog")] for number in range(400)})
    entry = summarise(truth, dict.fromkeys(truth, 10), events=dict(list(truth.items())[:200]), intervals=True)
    assert entry["intervals"]["collar_recall"] == pytest.approx([0.5 - 0.049, 0.5 + 0.049], abs=0.006)


def test_pairing_shows_a_gain_that_overlapping_intervals_hide():
    truth = labels_of(**{f"clip{number}": [(0, 1, "dog")] for number in range(200)})
    better, worse = (SystemOutput(events=dict(list(truth.items())[:found])) for found in (110, 100))
    evaluation = Evaluation(truth, None, ["dog"], rules={"collar": Collar()})
    entry = evaluation.comparison(better, worse, 500)
    gain = entry["comparison"]["collar_recall"]
    assert entry["intervals"]["collar_recall"][0] < gain["baseline"] == 0.5
    assert 0 < gain["interval"][0] < gain["difference"] == pytest.approx(0.05)
    assert gain["p_value"] < 0.01
    assert evaluation.comparison(worse, worse, 50)["comparison"]["collar_recall"]["p_value"] == 1
