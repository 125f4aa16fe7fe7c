"""Seeded random cases against sed_scores_eval, psds_eval and sed_eval."""

import numpy as np
import pandas as pd
import pytest
from metrics.cases import as_frames, as_lists, as_rows, labels_of, random_case

from sedlib.decoding.decode import threshold
from sedlib.metrics.collar import Collar
from sedlib.metrics.evaluation import RULES, Evaluation, SystemOutput
from sedlib.metrics.fscores import f_scores
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.official import official_psds
from sedlib.metrics.psds import Scenario, psd_roc
from sedlib.metrics.segments import Segments
from sedlib.metrics.summary import summarise
from sedlib.metrics.tagging import Tagging, best_tag_f1

pytestmark = pytest.mark.filterwarnings("ignore")
sed_scores_eval = pytest.importorskip("sed_scores_eval")
psds_eval = pytest.importorskip("psds_eval")
sed_eval = pytest.importorskip("sed_eval")


def random_scenario(seed):
    random = np.random.default_rng(seed)
    dtc, gtc, cttc = random.choice([0.1, 0.3, 0.5, 0.7, 1.0], 3).tolist()
    alpha_ct = float(random.choice([0, 0.5, 1]))
    rule = Intersection(dtc, gtc, cttc if alpha_ct else None)
    return Scenario(rule, alpha_ct, float(random.choice([0, 1])), float(random.choice([100, 2000, 20000])))


def assert_same_f1(ours, theirs):
    assert ours.macro_f1 == pytest.approx(theirs[0]["macro_average"], abs=1e-9)
    for label, counts in ours.counts.items():
        assert counts.f1 == pytest.approx(theirs[0][label], abs=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_exact_psds_is_that_of_sed_scores_eval(seed):
    (scores, truth), scenario = random_case(seed), random_scenario(seed)
    rule = scenario.rule
    overall, per_class, *_ = sed_scores_eval.intersection_based.psds(
        as_frames(scores),
        as_lists(truth),
        scores.durations,
        dtc_threshold=rule.dtc,
        gtc_threshold=rule.gtc,
        cttc_threshold=rule.cttc,
        alpha_ct=scenario.alpha_ct,
        alpha_st=scenario.alpha_st,
        max_efpr=scenario.max_efpr,
    )
    roc = psd_roc(scores, truth, scenario=scenario)
    assert roc.psds == pytest.approx(overall, abs=1e-9)
    assert {label: one.area for label, one in roc.per_class.items()} == pytest.approx(per_class, abs=1e-9)


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("collar", [Collar(), Collar(0.5, 0), Collar(0.04, 0.5)])
def test_collar_counts_are_those_of_sed_scores_eval(seed, collar):
    scores, truth = random_case(seed)
    inputs = as_frames(scores), as_lists(truth)
    settings = {
        "onset_collar": collar.seconds,
        "offset_collar": collar.seconds,
        "offset_collar_rate": collar.length_share,
    }
    assert_same_f1(
        f_scores(scores, truth, collar), sed_scores_eval.collar_based.best_fscore(*inputs, **settings)
    )
    at_half = f_scores(scores, truth, collar, {})
    assert_same_f1(at_half, sed_scores_eval.collar_based.fscore(*inputs, 0.5, **settings))


@pytest.mark.parametrize("noise", [0.001, 0.5, 5])
def test_sets_that_are_large_enough_to_be_thinned(noise):
    scores, truth = random_case(4, clips=500, classes=2)
    scores = scores.with_values(
        scores.values + np.random.default_rng(0).normal(0, noise, scores.values.shape)
    )
    inputs = as_frames(scores), as_lists(truth)
    theirs = sed_scores_eval.collar_based.best_fscore(*inputs, onset_collar=0.2, offset_collar=0.2)
    assert_same_f1(f_scores(scores, truth, Collar(0.2, 0)), theirs)
    shares = {"dtc_threshold": 0.5, "gtc_threshold": 0.5, "cttc_threshold": 0.3}
    theirs = sed_scores_eval.intersection_based.psds(
        *inputs, scores.durations, **shares, alpha_ct=0.1, max_efpr=2000
    )
    ours = psd_roc(scores, truth, scenario=Scenario(Intersection(0.5, 0.5, 0.3), 0.1, 0, 2000))
    assert 0 < ours.psds == pytest.approx(theirs[0], abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_other_best_f_scores_are_those_of_sed_scores_eval(seed):
    scores, truth = random_case(seed)
    frames, events = as_frames(scores), as_lists(truth)
    theirs = sed_scores_eval.intersection_based.best_fscore(
        frames, events, dtc_threshold=0.5, gtc_threshold=0.5
    )
    assert_same_f1(f_scores(scores, truth, Intersection()), theirs)

    tags = {name: sorted(clip.tags) for name, clip in truth.items()}
    theirs = sed_scores_eval.clip_based.best_fscore(frames, tags)
    assert_same_f1(f_scores(scores, truth, Tagging()), theirs)
    true_tags = np.array([[label in tags[name] for name in truth] for label in scores.classes])
    best = best_tag_f1(scores.clip_maxima(), true_tags)
    assert best.f1 == pytest.approx([theirs[0][label] for label in scores.classes])

    theirs = sed_scores_eval.segment_based.best_fscore(frames, events, scores.durations, segment_length=0.5)
    ends = {name: np.ceil(seconds * 2) / 2 for name, seconds in scores.durations.items()}  # it stops there
    inside = labels_of(
        **{name: [(on, min(off, ends[name]), label) for on, off, label in events[name]] for name in ends}
    )
    assert_same_f1(f_scores(scores, inside, Segments(0.5)), theirs)


@pytest.mark.parametrize("seed", range(12))
def test_operating_points_give_the_psds_of_psds_eval(seed):
    (scores, truth), scenario = random_case(seed), random_scenario(seed)
    other = scores.with_values(scores.values[::-1])  # for points that are not nested
    points = [
        threshold(one, dict.fromkeys(one.classes, at))
        for one, at in [(scores, 0.4), (scores, 0.6), (other, 0.5)]
    ]
    durations = {
        name: 0.8 * seconds for name, seconds in scores.durations.items()
    }  # some detections are late
    judge = psds_eval.PSDSEval(
        scenario.rule.dtc,
        scenario.rule.gtc,
        scenario.rule.cttc or 0,
        ground_truth=pd.DataFrame(as_rows(truth)),
        metadata=pd.DataFrame(durations.items(), columns=["filename", "duration"]),
    )
    for point in points:
        judge.add_operating_point(pd.DataFrame(as_rows(point)))
    theirs = judge.psds(scenario.alpha_ct, scenario.alpha_st, scenario.max_efpr).value
    evaluation = Evaluation(truth, durations, scores.classes, {"psds": scenario})
    assert evaluation.summary(SystemOutput(operating_points=points))["psds_50"] == pytest.approx(
        theirs, abs=1e-9
    )


@pytest.mark.parametrize("classes", [1, 3])
def test_fifty_thresholds_give_the_official_figures(classes):
    scores, truth = random_case(3, clips=12, classes=classes)
    durations = dict.fromkeys(truth, 600.0)
    ours = summarise(truth, durations, psds1=scores, psds2=scores)
    theirs = official_psds(truth, durations, psds1=scores, psds2=scores)
    assert min(theirs.values()) > 0.05
    assert theirs == pytest.approx({name: ours[name] for name in ("psds1_50", "psds2_50")}, abs=1e-9)


@pytest.mark.parametrize("seed", range(20))
def test_event_tables_give_the_figures_of_sed_eval(seed):
    scores, truth = random_case(seed)
    events = threshold(scores, dict.fromkeys(scores.classes, 0.45))
    rules = {**RULES, "collar": Collar(rounded=False)}
    ours = Evaluation(truth, scores.durations, scores.classes, rules=rules).summary(
        SystemOutput(events=events)
    )
    judges = {
        "collar": sed_eval.sound_event.EventBasedMetrics(
            list(scores.classes), t_collar=0.2, percentage_of_length=0.2
        ),
        "segment": sed_eval.sound_event.SegmentBasedMetrics(list(scores.classes), time_resolution=1.0),
    }
    for rule, judge in judges.items():
        for name in truth:
            judge.evaluate(as_rows({name: truth[name]}), as_rows({name: events[name]}))
        macro = judge.results_class_wise_average_metrics()
        assert ours[f"{rule}_f1"] == pytest.approx(macro["f_measure"]["f_measure"])
        assert ours[f"{rule}_precision"] == pytest.approx(macro["f_measure"]["precision"])
        assert ours[f"{rule}_recall"] == pytest.approx(macro["f_measure"]["recall"])
        assert ours[f"{rule}_error_rate"] == pytest.approx(macro["error_rate"]["error_rate"])
        assert ours[f"{rule}_f1_micro"] == pytest.approx(judge.overall_f_measure()["f_measure"])


@pytest.mark.parametrize("limit", ["MOST_PAIRS", "MOST_CLASSES"])
def test_psds_eval_is_spared_what_would_take_it_too_long(monkeypatch, capsys, limit):
    scores, truth = random_case(0)
    monkeypatch.setattr(f"sedlib.metrics.official.{limit}", 2)
    assert official_psds(truth, scores.durations, psds1=scores) == {}
    assert "psds1_50 is not checked" in capsys.readouterr().err
