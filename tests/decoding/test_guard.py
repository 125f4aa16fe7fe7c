import numpy as np
import pytest
from metrics.cases import labels_of, random_case, scores_of

from sedlib.config.load import load_config
from sedlib.config.tuning import Grid
from sedlib.decoding.decode import detect_events, process
from sedlib.decoding.guard import THRESHOLDS, shrunk, winner
from sedlib.decoding.tuning import tune
from sedlib.metrics.summary import summarise

METRICS = ["collar_f1", "psds1", "psds2"]


@pytest.mark.parametrize(("events", "setting"), [(0, 0), (2, 0), (200, 1)])
def test_a_class_leaves_the_shared_setting_only_with_enough_events(events, setting):
    values = np.array([[0.9, 0.5], [0.9, 0.5], [0.6, 0.7]])[..., None]
    assert winner(shrunk(values, np.array([50, 50, events]))[2]) == (setting, 0)


def test_a_broad_peak_beats_a_higher_spike():
    values = np.zeros((1, 1, len(THRESHOLDS)))
    values[..., 30], values[..., 120:131] = 0.9, 0.8
    assert winner(shrunk(values, np.array([50]))[0]) == (0, 125)


def test_a_class_without_events_takes_the_others_choice():
    scores = scores_of(["dog", "cat"], a=[[0.1, 0.2, 0.2, 0.1], [0, 0, 0, 0]])
    raw_scores = {"tags": scores.with_values(np.ones_like(scores.values)), "frames": scores}
    grid = Grid(median_seconds=(0,), long_median_seconds=(), csebb=False)
    dog, cat = tune(raw_scores, labels_of(a=[(1, 3, "dog")]), grid, ["collar_f1"]).of("collar_f1").values()
    assert 0.1 < dog.threshold == cat.threshold < 0.2
    assert (dog.value, cat.value) == (1, None)


def test_csebb_wins_where_no_one_threshold_fits_loud_and_faint_events():
    loud, faint = [0, 0.4, 1, 1, 1, 0.4, 0], [0, 0.1, 0.3, 0.3, 0.3, 0.1, 0]
    scores, truth = scores_of(["dog"], a=loud, b=faint), labels_of(a=[(2, 5, "dog")], b=[(2, 5, "dog")])
    raw_scores = {"tags": scores.with_values(np.ones_like(scores.values)), "frames": scores}
    tuning = tune(raw_scores, truth, Grid(), ["collar_f1"])
    choice = tuning.of("collar_f1")["dog"]
    assert (choice.filter.kind, choice.value, choice.operating_points[-1].recall) == ("csebb", 1, 1)
    assert tune(raw_scores, truth, Grid(csebb=False), ["collar_f1"]).of("collar_f1")[
        "dog"
    ].value == pytest.approx(2 / 3)


@pytest.mark.parametrize("guard", [True, False])
def test_the_median_choices_are_those_of_a_tuning_without_csebb(guard):
    boxed = 0
    for seed in range(6):
        scores, truth = random_case(seed, clips=10)
        tags = scores.with_values(scores.clip_maxima().repeat(np.diff(scores.starts), axis=1))
        both, medians = (
            tune({"tags": tags, "frames": scores}, truth, Grid(csebb=csebb, guard=guard), ["collar_f1"])
            for csebb in (True, False)
        )
        assert both.with_medians() == medians
        assert list(both.median_choices) == both.csebb_classes
        boxed += len(both.csebb_classes)
    assert boxed


@pytest.mark.parametrize("seed", range(4))
def test_decoding_reproduces_the_tuned_values(seed):
    scores, truth = random_case(seed, clips=10)
    scores = scores.with_values(scores.values.astype(np.float32))
    tags = scores.with_values(scores.clip_maxima().repeat(np.diff(scores.starts), axis=1))
    raw_scores = {"tags": tags, "frames": scores}
    tuning = tune(raw_scores, truth, Grid(), METRICS)
    psds1, psds2 = (process(raw_scores, tuning, metric) for metric in ("psds1", "psds2"))
    entry = summarise(
        truth, scores.durations, psds1=psds1, psds2=psds2, events=detect_events(raw_scores, tuning)
    )
    for metric in METRICS:
        values = [choice.value for choice in tuning.of(metric).values()]
        assert [figures[metric] for figures in entry["per_class"].values()] == pytest.approx(values)
    assert {choice.mask for choice in tuning.of("psds2").values()} == {"soft"}


@pytest.mark.parametrize("preset", ["demo", "paper", "laptop", "best"])
def test_the_papers_tuning_and_pseudo_labels_stay_as_published(preset, tmp_path):
    (tmp_path / "config.yaml").write_text(f"preset: {preset}")
    config = load_config(tmp_path / "config.yaml", {})
    assert config.tuning.csebb == config.tuning.guard == (preset != "paper")
    assert not config.pseudo_labels.csebb
    assert not config.pseudo_labels.guard


@pytest.mark.parametrize(("clips", "mask"), [(4, "none"), (5, "hard")])
def test_a_tag_threshold_vetoes_events_only_if_enough_clips_chose_it(clips, mask):
    rows = {
        f"{kind}{n}": [[score, 0]] for kind, score in (("dog", 0.9), ("empty", 0.1)) for n in range(clips)
    }
    truth = labels_of(**{name: [(0, 1, "dog")] * name.startswith("dog") for name in rows})
    scores = scores_of(["dog"], **rows)
    raw_scores = {"frames": scores, "tags": scores}
    assert tune(raw_scores, truth, Grid(), ["collar_f1"]).of("collar_f1")["dog"].mask == mask
