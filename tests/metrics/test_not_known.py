"""Stretches that are not known: cases worked by hand, and random ones against a plain reference."""

import itertools
import math
import random
from dataclasses import replace
from fractions import Fraction
from statistics import fmean, pstdev

import numpy as np
import pytest
from metrics.cases import labels_of, scores_of

from sedlib.data.records import ANY, Clip, Event
from sedlib.decoding.decode import threshold
from sedlib.metrics.blocks import Blocks
from sedlib.metrics.collar import Collar
from sedlib.metrics.evaluation import RULES, Evaluation, SystemOutput
from sedlib.metrics.fscores import f_scores, tally
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.mistakes import list_mistakes
from sedlib.metrics.official import official_psds
from sedlib.metrics.psds import Scenario, psd_roc
from sedlib.metrics.summary import summarise
from sedlib.metrics.text import format_entry
from sedlib.metrics.timeline import tracks, true_timeline

CLASSES = "owl", "wren", "tit"
CELLS, CELL = 64, 1 / 16  # of a clip, and in seconds; a frame is two cells
LEVELS = 0.1, 0.3, 0.5, 0.7, 0.9
SCENARIO = Scenario(Intersection(0.75, 0.5, 0.25), alpha_ct=0.5, alpha_st=0.5, max_efpr=5000.5)


def random_case(seed):
    """The first clip is complete, so that every class has events and negatives."""
    draw = random.Random(seed)

    def stretches(labels, most):
        for label in labels:
            edges = sorted(draw.sample(range(CELLS + 1), 2 * draw.randint(0, most)))
            yield from (
                Event(a * CELL, b * CELL, label) for a, b in zip(edges[::2], edges[1::2], strict=True)
            )

    truth = {"whole": Clip(tuple(Event(number, number + 0.5, one) for number, one in enumerate(CLASSES)))}
    for name in "abcd":
        events = [replace(one, offset=min(one.offset, one.onset + 0.5)) for one in stretches(CLASSES, 3)]
        truth[name] = Clip(
            tuple(events),
            absent=tuple(stretches([draw.choice([ANY, *CLASSES])], 1)),
            unknown=tuple(stretches([ANY, draw.choice(CLASSES)], 3)),
            reviewed=tuple(stretches([ANY] * (name == "d"), 2)),
        )
    rows = {
        name: [
            [
                draw.choice([0.0, 0.2, 0.4, 0.6, 0.8][2 * (state == "present") :])
                for state in states(clip, label)[::2]
            ]
            for label in CLASSES
        ]
        for name, clip in truth.items()
    }
    return scores_of(CLASSES, 2 * CELL, **rows), truth


def states(clip, label):
    def covers(stretches, cell):
        return any(one.label in (label, ANY) and one.onset <= cell * CELL < one.offset for one in stretches)

    def state(cell):
        if covers(clip.events, cell):
            return "present"
        is_open = covers(clip.unknown, cell) or (clip.reviewed and not covers(clip.reviewed, cell))
        return "unknown" if is_open and not covers(clip.absent, cell) else "absent"

    return [state(cell) for cell in range(CELLS)]


def runs(flags):
    groups = itertools.groupby(enumerate(flags), key=lambda pair: pair[1])
    return [[cell for cell, _ in group] for flag, group in groups if flag]


class Plain:
    """One class in one clip, cell by cell."""

    def __init__(self, clip, label, values, level):
        self.states = states(clip, label)
        self.true = runs(state == "present" for state in self.states)
        self.found = [run for run in runs(values.repeat(2) > level) if self.share(run, "unknown") < 1]

    def share(self, cells, state):
        return Fraction(sum(self.states[cell] == state for cell in cells), len(cells))

    def is_mostly_known(self, cells):
        return self.share(cells, "unknown") < 0.5

    def collar(self):
        free = list(self.found)
        for true in self.true:
            slack = max(0.2, 0.2 * len(true) * CELL)
            fitting = (
                run
                for run in free
                if abs(run[0] - true[0]) * CELL <= 0.2 and abs(run[-1] - true[-1]) * CELL <= slack
            )
            if partner := next(fitting, None):
                free.remove(partner)
        return len(self.found) - len(free), list(filter(self.is_mostly_known, free)), len(self.true)

    def intersection(self, dtc=0.5, gtc=0.5):
        covered = {cell for run in self.found if self.share(run, "present") >= dtc for cell in run}
        hits = sum(len(covered.intersection(true)) >= gtc * len(true) for true in self.true)
        false = [
            run
            for run in filter(self.is_mostly_known, self.found)
            if self.share(run, "present") / (1 - self.share(run, "unknown")) < dtc
        ]
        return hits, false, len(self.true)

    def segment(self, size=16):
        active = {cell // size for run in self.found for cell in run}
        true = {cell // size for run in self.true for cell in run}
        false = [one for one in active if {*self.states[one * size :][:size]} == {"absent"}]
        return len(active & true), false, len(true)

    def tag(self):
        return self.segment(CELLS)


def plain(scores, truth, label, level):
    row = CLASSES.index(label)
    return [Plain(truth[one.names[0]], label, one.values[row], level) for one in scores.clips()]


def plain_counts(clips, rule):
    hits, false, true = zip(*(getattr(clip, rule)() for clip in clips), strict=True)
    return sum(hits), sum(map(len, false)), sum(true)


def known_hours(clips):
    return sum(state != "unknown" for clip in clips for state in clip.states) * CELL / 3600


def plain_point(scores, truth, label, level):
    """The effective rate of false positives, and the true positive ratio."""
    clips = plain(scores, truth, label, level)
    hits, false, true = zip(*(clip.intersection(0.75, 0.5) for clip in clips), strict=True)
    crosses = []
    for other in set(CLASSES) - {label}:
        others = plain(scores, truth, other, level)
        pairs = [pair for a, b in zip(clips, others) for pair in zip(a.states, b.states)]  # noqa: B905
        hours = sum(own != "unknown" and its == "present" for own, its in pairs) * CELL / 3600
        count = sum(clip.share(run, "present") >= 0.25 for clip, own in zip(others, false) for run in own)  # noqa: B905
        crosses.append(count / hours)
    return sum(map(len, false)) / known_hours(clips) + 0.5 * fmean(crosses), sum(hits) / sum(true)


def plain_psds(scores, truth, levels):
    curves = [[(0, 0), *(plain_point(scores, truth, label, one) for one in levels)] for label in CLASSES]
    rates = sorted(
        {min(rate, SCENARIO.max_efpr) for curve in curves for rate, _ in curve} | {SCENARIO.max_efpr}
    )
    area = 0
    for rate, following in itertools.pairwise(rates):
        best = [max(tpr for efpr, tpr in curve if efpr <= rate) for curve in curves]
        area += (following - rate) * max(fmean(best) - 0.5 * pstdev(best), 0)
    return area / SCENARIO.max_efpr


@pytest.mark.parametrize("seed", range(15))
def test_counts_are_those_of_the_plain_reference(seed):
    scores, truth = random_case(seed)
    for level in LEVELS[:4]:
        thresholds = dict.fromkeys(CLASSES, level)
        events = threshold(scores, thresholds)
        entry = summarise(truth, scores.durations, events=events)["per_class"]
        found = {name: f_scores(scores, truth, rule, thresholds).counts for name, rule in RULES.items()}
        mistakes = list_mistakes(truth, events)
        for label in CLASSES:
            clips = plain(scores, truth, label, level)
            expected = {name: plain_counts(clips, name) for name in RULES}
            for name, (hits, false, true) in expected.items():
                if name == "tag" and math.isnan(found[name][label].false):
                    assert not any({*clip.states} == {"absent"} for clip in clips)
                    assert entry[label]["tag_f1"] is None
                else:
                    assert found[name][label] == (hits, false, true)
                    assert entry[label][f"{name}_f1"] == pytest.approx(2 * hits / (hits + false + true))
                assert entry[label][f"{name}_recall"] == pytest.approx(hits / true)
            rate = expected["intersection"][1] / known_hours(clips)
            assert entry[label]["false_alarms_per_hour"] == pytest.approx(rate)
            hits, false, true = expected["collar"]
            assert [sum(one.label == label for _, one in kind) for kind in mistakes] == [true - hits, false]


@pytest.mark.parametrize("seed", range(6))
def test_psds_is_that_of_the_plain_reference(seed):
    scores, truth = random_case(seed)
    levels = -1, *LEVELS
    expected = plain_psds(scores, truth, levels)
    assert psd_roc(scores, truth, scenario=SCENARIO).psds == pytest.approx(expected)
    assert psd_roc(scores, truth, scenario=SCENARIO, thresholds=levels).psds == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_detections_wholly_inside_a_not_known_stretch_change_no_figure(seed):
    scores, truth = random_case(seed)
    draw, quiet = np.random.default_rng(seed), threshold(scores, dict.fromkeys(CLASSES, 0.5))
    noisy, inside = dict(quiet), np.zeros(scores.values.shape, bool)
    for (name, clip), start in zip(truth.items(), scores.starts, strict=False):
        for row, label in enumerate(CLASSES):
            for run in runs(state == "unknown" for state in states(clip, label)):
                first, last = np.sort(draw.choice(run, 2))
                noisy[name] = Clip((*noisy[name].events, Event(first * CELL, (last + 1) * CELL, label)))
                inside[row, start + (run[0] + 1) // 2 : start + (run[-1] + 1) // 2] = True
    evaluation = Evaluation(truth, scores.durations, CLASSES, {"psds": SCENARIO})
    before, after = (SystemOutput(events=one, operating_points=[one]) for one in (quiet, noisy))
    assert evaluation.summary(after) == evaluation.summary(before)

    # An inactive frame at each end keeps the runs of the scores inside, at every threshold.
    core = inside & np.roll(inside, 1, axis=1) & np.roll(inside, -1, axis=1)
    silent = np.where(inside, -np.inf, scores.values)
    loud = np.where(core, draw.random(core.shape), silent)
    before, after = (
        evaluation.summary(SystemOutput({"psds": one}, scores=one))
        for one in map(scores.with_values, (silent, loud))
    )
    assert core.any()
    for label in CLASSES:  # equal scores are summed in any order
        assert after["per_class"][label] == pytest.approx(before["per_class"][label], abs=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_draw_of_clips_scores_like_those_clips_repeated(seed):
    scores, truth = random_case(seed)
    weights = np.array([1, 2, 0, 3, 1])
    timeline = true_timeline(truth, scores.durations, CLASSES)
    drawn = SCENARIO.roc(SCENARIO.match(tracks(scores, timeline), timeline), timeline, weights)
    names = np.repeat(scores.names, weights).tolist()
    copies = replace(scores.select(names), names=tuple(map(str, range(len(names)))))
    repeated = {str(number): truth[name] for number, name in enumerate(names)}
    assert drawn.psds == pytest.approx(psd_roc(copies, repeated, scenario=SCENARIO).psds)


@pytest.mark.parametrize("seed", range(5))
def test_blocks_change_no_total_and_share_out_the_known_time(seed):
    scores, truth = random_case(seed)
    whole = true_timeline(truth, scores.durations, CLASSES)
    cut = replace(whole, blocks=Blocks(np.arange(6) * 2, np.full(5, 2.0)))
    for rule in Collar(), Intersection():
        by_clip, by_block = (tally(rule, tracks(scores, one), one, [0.3] * 3).counts for one in (whole, cut))
        assert np.array_equal(by_clip, np.reshape(by_block, (3, 3, 5, 2)).sum(-1))
    halves = [[states(clip, label)[: CELLS // 2] for clip in truth.values()] for label in CLASSES]
    known = (np.array(halves) != "unknown").sum(axis=(1, 2)) * CELL / 3600
    assert cut.known_hours(np.tile([1, 0], 5)) == pytest.approx(known)


def figures(truth, *found, seconds=20):
    return summarise({"a": truth}, {"a": seconds}, events=labels_of(a=[(*one, "owl") for one in found]))


def test_a_detection_is_matched_whole_and_false_only_if_mostly_known():
    truth = Clip((Event(1, 2, "owl"),), unknown=(Event(2, 12, ANY),))
    too_long = figures(truth, (1, 3.5))
    assert (too_long["collar_recall"], too_long["intersection_recall"]) == (0, 0)
    assert too_long["false_alarms_per_hour"] == 0
    assert figures(truth, (1, 2), (11, 13))["collar_precision"] == 1
    mostly_known = figures(truth, (1, 2), (11, 13.1))
    assert (mostly_known["collar_precision"], mostly_known["false_alarms_per_hour"]) == (0.5, 360)
    assert mostly_known["truth"]["not_known"] == {"owl": 0.5}
    assert "50.0 % of the time is not known" in format_entry(mostly_known)


def test_a_detection_beside_a_short_event_is_no_hit_where_nothing_is_known():
    truth = Clip((Event(1, 1.05, "owl"),), unknown=(Event(1.05, 2, ANY),))
    entry = figures(truth, (1.1, 1.15))
    assert [entry[f"{name}_recall"] for name in RULES] == [0, 0, 0, 0]


def test_a_clip_reviewed_to_its_rounded_end_is_a_negative():
    truth = {"a": Clip((Event(1, 2, "owl"),)), "b": Clip(reviewed=(Event(0, 9.5, ANY),))}
    entry = summarise(truth, {"a": 10, "b": 9.5004}, events=labels_of(a=[(1, 2, "owl")], b=[(9, 9.5, "owl")]))
    assert (entry["tag_precision"], entry["segment_precision"]) == (0.5, 0.5)


@pytest.mark.parametrize("has_durations", [True, False])
def test_without_negatives_there_is_only_recall(has_durations):
    marked = Clip((Event(1, 2, "owl"), Event(5, 6, "owl")), unknown=(Event.throughout(),))
    truth = dict.fromkeys(map(str, range(12)), marked)
    scores = scores_of(["owl"], **{name: [0, 1, 0, 1, 0, 0, 0, 0] for name in truth})
    output = SystemOutput({"psds1": scores}, scores=scores)
    if not has_durations:
        output = SystemOutput(events=threshold(scores, {"owl": 0.5}))
    evaluation = Evaluation(truth, scores.durations if has_durations else None, ["owl"])
    entry = evaluation.comparison(output, output, resamples=20)
    own = entry["per_class"]["owl"] | {"threshold": None}
    measured = {key: value for key, value in own.items() if value is not None}
    assert measured == {f"{name}_recall": 1 if name == "tag" else 0.5 for name in RULES}
    assert {key for key, value in entry.items() if isinstance(value, float)} == {*measured}
    assert {*entry["intervals"]} == {*entry["comparison"]} == {*measured}
    assert (entry["collar_f1"], entry["tag_precision"], entry.get("psds1")) == (None, None, None)
    assert "free of owl. Such a class has a recall, but no precision" in format_entry(entry)
    assert math.isnan(psd_roc(scores, truth).psds)
    assert math.isnan(f_scores(scores, truth, Collar()).macro_f1)


def test_a_class_without_negatives_is_left_out_of_the_means_but_for_recall():
    truth = {"a": Clip((Event(1, 2, "owl"), Event(4, 5, "wren")), unknown=(Event.throughout("wren"),))}
    scores = scores_of(["owl", "wren"], a=[[0, 1, 0, 0, 0, 0], [0, 0, 1, 0, 0, 0]])
    events = threshold(scores, {"owl": 0.5, "wren": 0.5})
    entry = summarise(truth, scores.durations, psds1=scores, psds2=scores, events=events)
    assert [entry[key] for key in ("psds1", "psds2_50", "collar_f1", "collar_f1_micro")] == [1, 1, 1, 1]
    assert (entry["collar_recall"], entry["truth"]["without_negatives"]) == (0.5, ["wren"])


def test_a_tag_without_times_is_found_anywhere_in_its_clip():
    some = Clip(untimed=frozenset({"owl"}), unknown=(Event.throughout(),))
    truth = {"a": some, "b": replace(some, untimed=frozenset()), "c": Clip()}
    scores = scores_of(["owl"], a=[0, 1], b=[1, 0], c=[1, 1])
    assert f_scores(scores, truth, RULES["tag"], {"owl": 0.5}).counts == {"owl": (1, 1, 1)}


def test_psds_eval_is_not_asked_about_what_is_not_known(capsys):
    scores, truth = random_case(0)
    assert official_psds(truth, scores.durations, psds1=scores) == {}
    assert "psds_eval cannot leave out the stretches that are not known" in capsys.readouterr().err


def calls(label, start, end):
    return tuple(Event(second, second + 0.5, label) for second in range(start, end))


@pytest.mark.parametrize("durations", [{"a": 200}, None])
def test_labels_that_stop_while_detections_go_on_are_named(durations):
    def entry(truth, *found):
        return Evaluation({"a": truth}, durations, ["owl", "wren"]).summary(
            SystemOutput(events={"a": Clip(sum(found, ()))})
        )

    begun, owls = Clip(calls("owl", 0, 50)), calls("owl", 0, 200)
    warned = entry(begun, owls)
    stop = {"clip": "a", "label": ANY, "start": 49.5, "end": 200 if durations else 199.5, "detections": 150}
    assert warned["truth"]["labels_stop"] == [stop]
    assert warned["collar_precision"] == 0.25
    assert "a has no labels from 49.5 to " in format_entry(warned)
    assert "`reviewed`" in format_entry(warned)

    wrens = calls("wren", 0, 200)
    (stop,) = entry(Clip(begun.events + wrens), owls, wrens)["truth"]["labels_stop"]
    assert (stop["label"], stop["detections"]) == ("owl", 150)

    assert "labels_stop" not in entry(begun, begun.events, owls[50::10])["truth"]  # a chorus that ends
    assert "labels_stop" not in entry(replace(begun, reviewed=(Event(0, 50, ANY),)), owls)["truth"]
    assert "labels_stop" not in entry(replace(begun, unknown=(Event(50, 200, ANY),)), owls)["truth"]


def test_scores_show_that_labels_stop_as_events_do():
    scores = scores_of(["owl"], hop=0.5, a=[1, 0] * 200)
    evaluation = Evaluation({"a": Clip(calls("owl", 0, 50))}, scores.durations, ["owl"])
    (stop,) = evaluation.summary(SystemOutput(scores=scores))["truth"]["labels_stop"]
    assert stop["detections"] == 150
