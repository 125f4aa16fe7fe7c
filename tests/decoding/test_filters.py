import numpy as np
import pytest
from scipy import ndimage

from sedlib.decoding.choices import Median
from sedlib.decoding.filters import even_frames, median_filter, odd_frames, span_filter
from sedlib.decoding.transform import fit_knots, transform


def test_lengths_round_to_the_nearest_odd_or_even_number_of_frames():
    assert [odd_frames(seconds, 0.02) for seconds in (0, 0.22, 0.2, 0.235, 6.02)] == [1, 11, 11, 11, 301]
    assert [even_frames(seconds, 0.02) for seconds in (0, 0.2, 0.6, 0.215)] == [0, 10, 30, 10]


@pytest.mark.parametrize("length", [1, 3, 11, 101])
def test_median_is_that_of_scipy_within_each_clip(length):
    random = np.random.default_rng(length)
    clips = [random.normal(0.5, size=size).round(1).astype(np.float32) for size in (1, 7, 200, 40)]
    expected = [ndimage.median_filter(np.pad(clip, length), length)[length:-length] for clip in clips]
    starts = np.cumsum([0, *map(len, clips)])
    assert np.array_equal(median_filter(np.concatenate(clips), starts, length), np.concatenate(expected))


def test_span_filter_by_hand():
    """The evidence is the mean of two frames on the inner side, less that of two on the outer side."""
    values, starts = np.array([0, 1, 1, 0, 0.5, 0, 0]), np.array([0, 7])
    onset = np.array([0.5, 1, 0, -0.75, -0.25, -0.25, -0.25])
    offset = np.array([-1, 0, 0.75, 0.25, 0.25, 0.25, 0])
    expected = np.minimum(np.maximum.accumulate(onset), np.maximum.accumulate(offset[::-1])[::-1])
    assert expected.tolist() == [0.5, 0.75, 0.75, 0.25, 0.25, 0.25, 0]
    assert span_filter(values, starts, 4).tolist() == expected.tolist()


def test_span_filter_without_length_bridges_gaps_but_not_clips():
    values = np.array([0, 0.9, 0.1, 0.6, 0, 0.2, 1])
    assert span_filter(values, np.array([0, 5, 7]), 0).tolist() == [0, 0.9, 0.6, 0.6, 0, 0.2, 1]


def test_transform_spreads_active_scores_evenly():
    active = np.random.default_rng(0).beta(8, 0.5, 5000).astype(np.float32)
    spread = transform(active, fit_knots(active))
    assert np.quantile(spread, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.01)


def test_transform_keeps_neighbouring_floats_apart():
    knots = fit_knots(np.array([0, 1e-30, 1e-30, 1e-3, 0.5, 1 - 1e-7, 1], np.float32))
    lower = np.array([0, 1e-44, 1e-30, 2e-30, 1e-10, 0.5, 0.9, 1 - 6e-8], np.float32)
    assert (transform(np.nextafter(lower, np.float32(1)), knots) > transform(lower, knots)).all()


@pytest.mark.parametrize("seed", range(5))
def test_dropping_short_events_leaves_the_others_whole_and_keeps_to_its_margin(seed):
    values, starts = np.random.default_rng(seed).random(200), np.array([0, 200])
    plain, strict = Median(seconds=3), Median(seconds=3, shortest_seconds=5)
    runs, count = ndimage.label(plain(values, starts, 1) > 0.5)
    long = [run for run in range(1, count + 1) if (runs == run).sum() >= 5]
    whole, margin = strict(values, starts, 1), strict.margin(1)
    assert 0 < len(long) < count and ((whole > 0.5) == np.isin(runs, long)).all()
    part = strict(values[50 - margin : 150 + margin], np.array([0, 100 + 2 * margin]), 1)
    assert (part[margin:-margin] == whole[50:150]).all()
