"""Intervals and p-values: their units, when they are withheld, and how often they are right."""

from dataclasses import replace

import numpy as np
import pytest
from metrics.cases import labels_of, random_case

from sedlib.data.scores import Scores
from sedlib.decoding.decode import threshold
from sedlib.metrics.blocks import Blocks
from sedlib.metrics.bootstrap import RESAMPLES, Estimate, draws
from sedlib.metrics.changes import CROSS, FALSE, HIT
from sedlib.metrics.collar import Collar
from sedlib.metrics.evaluation import Evaluation, SystemOutput
from sedlib.metrics.fscores import tally
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.measures import Basis, f1_measure
from sedlib.metrics.points import Points
from sedlib.metrics.psds import PSDS1, PSDS2
from sedlib.metrics.summary import summarise
from sedlib.metrics.text import format_entry
from sedlib.metrics.timeline import Timeline, tracks, true_timeline


def collar_evaluation(truth):
    return Evaluation(truth, None, ["dog"], rules={"collar": Collar()})


@pytest.mark.parametrize(
    ("durations", "event_seconds", "blocks"),
    [
        ([10] * 3, 1, [1] * 3),
        ([119, 120, 600], 1, [1, 2, 10]),
        ([36_000, 10], 1, [49, 1]),
        ([3600] * 5, 1, [10] * 5),
        ([3600] * 30, 1, [1] * 30),
        ([3600], 90, [4]),
    ],
)
def test_only_a_few_long_recordings_are_cut(durations, event_seconds, blocks):
    assert np.diff(Blocks.cut(np.array(durations, float), np.array([event_seconds])).first).tolist() == blocks


@pytest.mark.parametrize("seed", range(12))
def test_each_count_lies_in_the_block_of_its_onset(seed):
    """Against a plain count of the events at each threshold. Here most events cross a border."""
    scores, labels = random_case(seed)
    truth = true_timeline(labels, scores.durations, scores.classes)
    truth = replace(truth, blocks=Blocks(4 * np.arange(len(labels) + 1), truth.durations / 4))
    rule, track = Intersection(0.4321, 0.4321, 0.2345), next(tracks(scores, truth))

    def of(clip, label):
        return [one for one in clip.events if one.label == scores.classes[label]]

    def share(event, others):
        overlaps = (min(event.offset, one.offset) - max(event.onset, one.onset) for one in others)
        return sum(max(one, 0) for one in overlaps) / (event.offset - event.onset)

    changes, collar = rule.changes(track, truth, 0), Collar(0, 0).changes(track, truth, 0)
    for level in -1, 0.15, 0.35, 0.55:
        expected, onsets = np.zeros((CROSS + 3, truth.blocks.total)), np.zeros(truth.blocks.total)
        for clip, (name, found) in enumerate(threshold(scores, dict.fromkeys(scores.classes, level)).items()):
            valid = [one for one in of(found, 0) if share(one, of(labels[name], 0)) >= rule.dtc]
            false = [one for one in of(found, 0) if one not in valid]
            counted = {
                HIT: [one for one in of(labels[name], 0) if share(one, valid) >= rule.gtc],
                FALSE: false,
            }
            for other in 1, 2:
                counted[CROSS + other] = [
                    one for one in false if share(one, of(labels[name], other)) >= rule.cttc
                ]
            for row, events in (
                *((expected[key], one) for key, one in counted.items()),
                (onsets, of(found, 0)),
            ):
                for event in events:
                    row[4 * clip + min(int(event.onset / (truth.durations[clip] / 4)), 3)] += 1
        exact, at_points, active = np.zeros_like(expected), np.zeros_like(expected), changes.levels > level
        np.add.at(exact, (changes.counters[active], changes.blocks[active]), changes.amounts[active])
        blocks, counters, amounts = Points.of(rule, [(track, level)], truth, 0).rows.T
        np.add.at(at_points, (counters, blocks), amounts)
        assert exact.tolist() == at_points.tolist() == expected.tolist()
        assert sum(collar.per_block(level, truth.blocks.total)).tolist() == onsets.tolist()


@pytest.fixture(scope="module")
def hour():
    """One recording with an event of each class every half minute, and noisy scores."""
    random, events = np.random.default_rng(0), []
    values = random.random((2, 90_000)) * 0.55
    for label, name in enumerate(["dog", "cat"]):
        for start in np.arange(0, 90_000, 750) + random.integers(700, size=120):
            events.append((start * 0.04, (start + 40) * 0.04, name))
            values[label, start : start + 40] += random.random() * 0.7
    return Scores.on_grid(["dog", "cat"], {"a": values}, 0.04, {"a": 3600}), labels_of(a=events)


def test_a_long_recording_has_intervals_around_unchanged_figures(hour):
    scores, truth = hour
    evaluation = Evaluation(truth, scores.durations, scores.classes)
    output = SystemOutput({"psds1": scores, "psds2": scores}, scores)
    plain, entry = evaluation.summary(output), evaluation.summary(output, 100)
    figures = {name: value for name, value in plain.items() if isinstance(value, float)}
    assert {name: entry[name] for name in figures} == pytest.approx(figures, abs=1e-12)
    assert entry["resampling"]["units"] == 50
    assert set(entry["resampling"]["withheld"]) == {name for name in figures if "tag_" in name}
    assert all(low <= entry[name] <= high > low for name, (low, high) in entry["intervals"].items())
    assert "Intervals draw from 50 blocks" in format_entry(entry)


@pytest.mark.parametrize("scenario", [PSDS1, PSDS2])
def test_draws_need_few_of_a_long_recordings_changes(hour, scenario):
    scores, labels = hour
    truth = true_timeline(labels, scores.durations, scores.classes).in_blocks()
    whole = list(scenario.match(tracks(scores, truth), truth))
    coarse = [one.coarsened(1000, truth.blocks.total) for one in whole]
    assert len(coarse[0].levels) < len(whole[0].levels) / 3
    for weights in draws(truth.blocks.total, 5):
        expected = scenario.roc(whole, truth, weights).psds
        assert 0 < scenario.roc(coarse, truth, weights).psds == pytest.approx(expected, abs=1e-9)


def test_two_events_in_one_clip_show_no_gain():
    truth = labels_of(a=[(1, 2, "dog"), (5, 6, "dog")])
    worse = SystemOutput(events=labels_of(a=[(1, 2, "dog")]))
    entry = collar_evaluation(truth).comparison(SystemOutput(events=truth), worse, 1000)
    gain = {"baseline": 0.5, "difference": 0.5, "interval": None, "p_value": None}
    assert (entry["intervals"], entry["comparison"]["collar_recall"]) == ({}, gain)
    assert "No interval or p-value: the set has only 1 clip, and 10 are needed." in format_entry(entry)


def test_a_rare_class_takes_the_intervals_of_means_but_not_of_pooled_counts():
    truth = labels_of(**{f"clip{one}": [(0, 1, "dog" if one > 1 else "owl")] for one in range(40)})
    entry = summarise(truth, dict.fromkeys(truth, 10), events=truth, intervals=True)
    assert {name for name in entry["intervals"] if "micro" not in name} == {"false_alarms_per_hour"}
    assert entry["resampling"]["withheld"]["collar_f1"].endswith("fewer than 5 clips: owl (2)")
    # All are right, so the exact binomial limits apply.
    assert entry["intervals"]["collar_f1_micro"] == pytest.approx([0.9119, 1], abs=1e-4)
    assert entry["intervals"]["false_alarms_per_hour"] == pytest.approx([0, 0.0881 * 360], abs=0.02)


def test_many_empty_clips_do_not_make_up_for_few_events():
    truth = labels_of(**{f"clip{one}": [(0, 1, "dog")] * (one < 3) for one in range(100)})
    entry = summarise(truth, dict.fromkeys(truth, 10), events=truth, intervals=True)
    assert list(entry["intervals"]) == ["false_alarms_per_hour"]
    assert "true events lie in only 3 of the clips" in format_entry(entry)


def test_winning_in_four_clips_is_no_surer_than_four_tosses_of_a_coin():
    truth = labels_of(**{f"clip{number}": [(0, 1, "dog")] for number in range(200)})
    better, worse = (SystemOutput(events=dict(list(truth.items())[:found])) for found in (104, 100))
    gain = collar_evaluation(truth).comparison(better, worse, 500)["comparison"]["collar_recall"]
    assert (gain["p_value"], gain["interval"][0]) == (0.125, 0)


def test_an_interval_reaches_the_truth_where_noise_lowers_both_the_figure_and_its_draws():
    """The true figure is 0.5. The set's noise costs 0.05, and a draw has twice its variance."""
    samples = 0.5 - 0.05 * np.sqrt(2) + np.linspace(-0.01, 0.01, 1001)
    _, high = Estimate(0.45, Basis("clip", np.zeros(1000), 1000), samples).interval()
    assert high == pytest.approx(0.5 + 0.0095, abs=1e-4)


def simulate(random, clips, minutes, recall=0.7):
    """The truth, and two equally good systems. Each has its own chance of a hit in each minute."""
    truth, *found = ({f"clip{clip}": [] for clip in range(clips)} for _ in range(3))
    for name, events in truth.items():
        for minute in range(minutes):
            called = [
                (60 * minute + 9 * one, 60 * minute + 9 * one + 1, "dog")
                for one in range(random.integers(1, 7))
            ]
            events += called
            for system in found:
                chance = random.beta(2 * recall, 2 * (1 - recall))
                system[name] += [event for event in called if random.random() < chance]
    return labels_of(**truth), *(labels_of(**one) for one in found)


@pytest.mark.parametrize(("clips", "minutes"), [(10, 1), (1, 30)])
def test_intervals_cover_and_p_values_are_calibrated(clips, minutes):
    random, covered, p_values = np.random.default_rng(0), [], []
    weights = np.array(list(draws(clips * minutes, RESAMPLES)), float).T

    def recall(events, truth):
        """With all draws at once, for speed."""
        track = Timeline.of(events, truth.names, truth.durations, ["dog"]).as_track(0)
        counts = tally(Collar(), [track], truth, [0]).counts
        basis = f1_measure("{}", counts, ["dog"], truth.unit).bases()["recall"]
        return Estimate(counts.total().recall[0], basis, counts.total(weights).recall[0])

    for _ in range(600):
        labels, *systems = simulate(random, clips, minutes)
        truth = true_timeline(labels, dict.fromkeys(labels, 60 * minutes), ["dog"]).in_blocks()
        first, second = (recall(events, truth) for events in systems)
        low, high = first.interval()
        covered.append(low <= 0.7 <= high)
        p_values.append(first.gain_over(second)["p_value"])
    assert np.mean(covered) >= 0.925  # 95 %, less three standard errors
    assert np.mean(np.less(p_values, 0.05)) <= 0.075
    assert 0.4 <= np.mean(np.less(p_values, 0.5)) <= 0.56
