from fractions import Fraction
from itertools import groupby, pairwise

import numpy as np
import pytest
from metrics.cases import as_frames, as_lists, random_case

from sedlib.decoding.choices import Choice, Sebb, Tuning
from sedlib.decoding.decode import masked, process
from sedlib.decoding.transform import transform
from sedlib.metrics.official import official_psds
from sedlib.metrics.summary import summarise

OFF = -np.inf


def boxes(scores, **settings):
    """With frames of 1 s, in one clip."""
    return Sebb(**settings)(np.array(scores, np.float32), np.array([0, len(scores)]), 1.0).tolist()


def slowly(scores, half, difference=0, ratio=1):
    """The published steps, in exact arithmetic and without a limit on their reach."""
    padded = [0] * half + [Fraction(float(score)) for score in scores] + [0] * half
    change = [
        sum(padded[at + half : at + 2 * half]) - sum(padded[at : at + half]) for at in range(len(scores) + 1)
    ]
    levels = [(level, list(places)) for level, places in groupby(range(len(change)), change.__getitem__)]
    falls = [False] + [left > right for (left, _), (right, _) in pairwise(levels)] + [False]
    onsets = [places[-1] for at, (_, places) in enumerate(levels) if falls[at + 1] and not falls[at]]
    offsets = [places[0] for at, (_, places) in enumerate(levels) if falls[at] and not falls[at + 1]]
    candidates = list(zip(onsets, offsets, strict=True))
    events = candidates[:1]
    for left, right in pairwise(candidates):
        lowest = float(min(scores[left[1] : right[0]]))
        if all(float(max(scores[slice(*side)])) < ratio * lowest + difference for side in (left, right)):
            events[-1] = events[-1][0], right[1]
        else:
            events.append(right)
    result = np.full(len(scores), OFF)
    for onset, offset in events:
        result[onset:offset] = np.mean(scores[onset:offset], dtype=np.float64)
    return result


def test_an_event_spans_the_steepest_rise_and_fall():
    assert boxes([0, 0.125, 0.75, 1, 0.875, 0.25, 0], seconds=2) == [OFF, OFF, 0.875, 0.875, 0.875, OFF, OFF]


def test_an_event_shorter_than_the_filter_keeps_its_ends():
    assert boxes([0, 0, 0, 0, 0.5, 0, 0, 0, 0], seconds=6) == [OFF] * 4 + [0.5] + [OFF] * 4


def test_events_reach_the_ends_of_a_clip():
    assert boxes([0.5, 0.5, 0, 0, 1], seconds=2) == [0.5, 0.5, OFF, OFF, 1]


@pytest.mark.parametrize(
    ("contrast", "merges"),
    [
        ({"difference": 0.6}, True),
        ({"difference": 0.5}, False),
        ({"ratio": 2.1}, True),
        ({"ratio": 2}, False),
    ],
)
def test_a_gap_closes_if_both_contrasts_are_under_the_limit(contrast, merges):
    assert boxes([0.75, 0.5, 1], seconds=2, **contrast) == ([0.75] * 3 if merges else [0.75, OFF, 1])


def test_gaps_are_judged_against_unmerged_events():
    """The second gap is 0.5 under the first peak, but only 0.25 under its own neighbours."""
    assert boxes([1, 0.75, 0.875, 0.625, 0.875], seconds=2, difference=0.3) == pytest.approx([0.825] * 5)


@pytest.mark.parametrize("seed", range(100))
def test_it_equals_the_slow_way_in_clips_within_its_reach(seed):
    rng = np.random.default_rng(seed)
    clips = [rng.random(30, np.float32).repeat(rng.integers(1, 5))[: rng.integers(1, 51)] for _ in range(4)]
    clips = [np.round(clip * 4) / 4 for clip in clips] if seed % 2 else clips
    half, contrast = int(rng.integers(1, 9)), {"ratio": 2.5} if seed % 3 else {"difference": 0.4}
    starts = np.cumsum([0, *map(len, clips)])
    found = Sebb(seconds=0.4 * half, **contrast)(np.hstack(clips), starts, 0.2)
    assert found == pytest.approx(np.hstack([slowly(clip, half, **contrast) for clip in clips]), rel=1e-6)


@pytest.mark.parametrize("seed", range(200))
def test_a_score_depends_only_on_its_margin(seed):
    rng = np.random.default_rng(seed)
    scores = (rng.integers(5, size=150) / 4).repeat(rng.integers(1, 2 + seed % 9, 150))
    settings = {"seconds": 2 * int(rng.integers(1, 6)), "difference": 0.6, "reach_seconds": 1 + seed % 5}
    whole, margin = boxes(scores, **settings), Sebb(**settings).margin(1.0)
    for frame in rng.integers(margin, len(scores), 20):
        assert boxes(scores[frame - margin : frame + margin + 1], **settings)[margin] == whole[frame]


def test_a_long_saturated_event_stays_whole():
    found = np.array(boxes([0] * 100 + [1] * 100 + [0] * 100, seconds=4))
    assert np.flatnonzero(found > 0).tolist() == list(range(100, 200))
    assert set(found[100:200]) == {1}


def test_an_hour_of_background_does_not_dilute_a_faint_event():
    scores = np.random.default_rng(0).uniform(0, 0.001, 3600)
    scores[1000:1005] = 0.1
    found = np.array(boxes(scores, seconds=2, difference=0.2))
    assert found[1000:1005].min() > 0.5 / 21
    assert found[1020:].max() < 0.001


def test_a_score_that_is_no_number_is_passed_on():
    assert np.isnan(boxes([0, 1, np.nan, 1, 0], seconds=2, difference=1)[2])


@pytest.mark.parametrize(
    ("mask", "expected"), [("hard", [OFF, OFF, 0, 0.5]), ("soft", [OFF, OFF, 0.125, 0.375])]
)
def test_time_between_events_stays_inactive(mask, expected):
    values = masked(np.array([OFF, OFF, 0.5, 0.5]), mask, np.array([0, 1, 0.25, 0.75]), 0.5)
    assert values.tolist() == expected
    assert np.isneginf(transform(values, [0.3])).tolist() == [True, True, False, False]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(4))
def test_the_references_give_the_same_psds(seed):
    reference = pytest.importorskip("sed_scores_eval").intersection_based
    pytest.importorskip("psds_eval")
    scores, truth = random_case(seed, clips=10)
    scores = scores.with_values(scores.values.clip(0, 1))
    choice = Choice(score_type="tags", filter=Sebb(seconds=0.4, ratio=2), mask="hard", knots=(0.3, 0.5))
    tuning = Tuning(
        hop_seconds=scores.hop,
        tag_thresholds=dict.fromkeys(scores.classes, 0.02),
        tag_f1={},
        choices={"psds2": dict.fromkeys(scores.classes, choice)},
    )
    found = process({"tags": scores}, tuning, "psds2")
    assert np.isneginf(found.values).any()
    # Hours of silence, so that 100 false positives an hour allow for every event.
    durations = dict.fromkeys(truth, 3600.0)
    entry = summarise(truth, durations, psds2=found)
    rule = {"dtc_threshold": 0.1, "gtc_threshold": 0.1, "cttc_threshold": 0.3, "alpha_ct": 0.5, "alpha_st": 1}
    theirs = reference.psds(as_frames(found), as_lists(truth), durations, **rule)[0]
    assert 0 < entry["psds2"] == pytest.approx(theirs)
    assert entry["psds2_50"] == pytest.approx(official_psds(truth, durations, psds2=found)["psds2_50"])
