import math

import numpy as np
import pytest
import torch
from scipy import stats
from stand_ins import DATA_SPEC, RATE, audio_store, render

from sedlib.config.training import Augmentation, Recipe
from sedlib.data.records import Clip, Event
from sedlib.training.augment import Augmenter, Draw, warp
from sedlib.training.clips import Pool, TrainingSet
from sedlib.training.sampler import Sampler
from sedlib.training.superposition import draw_shifts, shift, superpose
from sedlib.training.targets import ABSENT, PRESENT, TAGGED, TargetEncoder

CLIPS = {"a": Clip((Event(1, 3, "high"),)), "b": Clip((Event(0, 2, "low"), Event(5.5, 7, "low")))}
PLAIN = {"warp_sigma": 0, "time_mask_seconds": 0, "frequency_mask_share": 0, "noise": 0}


def augmenter(folder, seconds=(10, 10), **settings):
    audio = {name: render(clip, length) for (name, clip), length in zip(CLIPS.items(), seconds, strict=True)}
    sets = [TrainingSet(audio_store(folder / "audio.h5", audio), CLIPS)]
    pool = Pool(sets, TargetEncoder(DATA_SPEC.classes, 0.02), 10 * RATE)
    sampler = Sampler(pool.set, pool.tags, [1], [0], 16)
    return Augmenter(pool, sampler, DATA_SPEC.front_end(), Recipe(augmentation=Augmentation(**settings)))


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    """Many batches' examples. Shifts share a bucket within a batch, so they come from one example each."""
    source = augmenter(tmp_path_factory.mktemp("draws"))
    draws = [source.draw(np.random.default_rng(step), step)[0] for step in range(700)]
    fields = {
        name: torch.cat([getattr(draw, name) for draw in draws], -1).numpy() for name in Draw._fields[2:8]
    }
    return fields | {name: fields[name][:, ::16] for name in ("samples", "shifts")}


def follows(values, distribution):
    low, high = distribution.support()
    return low <= min(values) and max(values) <= high and stats.kstest(values, distribution.cdf).pvalue > 0.01


def test_gains_are_log_normal_within_a_factor_of_three(drawn):
    assert follows(np.log(drawn["gains"]).ravel(), stats.truncnorm(-math.log(3), math.log(3)))


def test_two_thirds_are_superposed_at_a_uniform_shift_within_five_seconds(drawn):
    mixed = drawn["samples"][1] > 0
    assert stats.binomtest(mixed.sum(), len(mixed), 2 / 3).pvalue > 0.01
    assert follows(np.diff(drawn["shifts"], axis=0)[0, mixed] * 0.02, stats.uniform(-5, 10))
    assert not drawn["shifts"][:, ~mixed].any()


def test_warps_follow_their_distributions(drawn):
    factors, ratios = drawn["warps"]
    limit = math.log(1.3) / 0.08
    assert follows(np.log(factors), stats.truncnorm(-limit, limit, scale=0.08))
    assert follows(ratios, stats.truncexpon(10, scale=0.5))


def test_mask_widths_and_noise_are_uniform(drawn):
    frames, bands = drawn["masks"][1] - drawn["masks"][0], drawn["masks"][3] - drawn["masks"][2]
    for widths, widest in (frames, 70), (bands, 2):  # 20 of 128 bands are 2 of 16
        assert (widths.min(), widths.max()) == (0, widest)
        assert stats.chisquare(np.bincount(widths[0])).pvalue > 0.01
    assert follows(drawn["noise"], stats.uniform(0, 0.2))


def test_clips_of_any_length_meet_and_fit():
    rng = np.random.default_rng(0)
    for _ in range(200):
        frames = rng.integers(1, 501, (2, 16))
        shifts = draw_shifts(rng, frames, 750)
        assert (shifts.min(0) == 0).all()
        assert (shifts + frames).max() <= 750
        assert (shifts.max(0) <= (shifts + frames).min(0)).all()


def test_superposition_by_hand():
    """Frames of two samples; the second clip starts two frames late and ends in the middle of a frame."""
    audio = torch.tensor([[[8] * 6], [[100] * 3 + [0] * 3]], dtype=torch.int16)
    labels = torch.tensor(
        [[[[PRESENT, 0], [0, 0], [PRESENT, 0]]], [[[TAGGED] * 2, [TAGGED] * 2, [0, 0]]]], dtype=torch.uint8
    )
    samples, shifts, gains = (torch.tensor(pair)[:, None] for pair in ([6, 3], [0, 2], [0.5, 2.0]))
    mixed, frames = superpose(audio, samples, shifts, gains, length=5, hop=2, fade=1)
    united = shift(labels, shifts, 5).amax(0)
    assert mixed[0].tolist() == pytest.approx([4, 4, 4, 4, 4 + 100, 2 + 200, 200, 0, 0, 0])
    assert united[0].T.tolist() == [[PRESENT, ABSENT, PRESENT, TAGGED, ABSENT], [0, 0, TAGGED, TAGGED, 0]]
    assert frames.tolist() == [4]


def test_warping_by_hand():
    edges = torch.tensor([0.0, 25, 50, 75, 100])
    warped = warp(edges, torch.tensor([1.25, 0.8, 1.2]), torch.tensor([0.625, 0.5, 2.0]))
    expected = [[0, 31.25, 62.5, 81.25, 100], [0, 20, 40, 70, 100], [0, 30, 60, 90, 120]]
    torch.testing.assert_close(warped, torch.tensor(expected))


@pytest.mark.parametrize("seed", range(3))
def test_labels_stay_aligned_with_the_features(tmp_path, seed):
    source = augmenter(tmp_path, (10, 7.51), time_mask_seconds=0, frequency_mask_share=0, noise=0)
    batch = source.apply(*source.draw(np.random.default_rng(seed), 0))
    loud = torch.stack([batch.features[..., 9:].amax(2), batch.features[..., :6].amax(2)], 2) > 1.5
    active = (batch.labels == PRESENT).float().mT
    near, inside = (sign * torch.nn.functional.max_pool1d(sign * active, 5, 1, 2).mT for sign in (1, -1))
    assert inside.sum() > 1000
    assert loud[inside > 0].all()
    assert not loud[~near.any(2)].any()


def test_masks_zero_one_stripe_each_way_and_noise_has_its_deviation(tmp_path):
    source = augmenter(tmp_path, **PLAIN | {"noise": 0.2})
    draw, length = source.draw(np.random.default_rng(0), 0)
    draw = draw._replace(noise=torch.zeros(16))
    plain = source.apply(draw, length)
    masked = source.apply(
        draw._replace(masks=torch.tensor([[10], [30], [3], [5]]).expand(4, 16)[:, None]), length
    )
    expected = plain.features.clone()
    expected[:, 10:30] = expected[:, :, 3:5] = 0
    assert torch.equal(masked.features, expected)
    noise = source.apply(draw._replace(noise=torch.full((16,), 0.15)), length).features - plain.features
    assert noise[:, :500].std() == pytest.approx(0.15, rel=0.02)
    assert not any(example[end:].any() for example, end in zip(noise, plain.frames, strict=True))


def test_without_augmentation_training_sees_the_stored_features(tmp_path):
    source = augmenter(tmp_path, (10, 7.51), **PLAIN, gain=1, superposition=0)
    draw, length = source.draw(np.random.default_rng(0), 0)
    batch, front_end = source.apply(draw, length), source.front_end
    for features, frames, audio, samples in zip(
        batch.features, batch.frames, draw.audio[0], draw.samples[0], strict=True
    ):
        stored = torch.from_numpy(front_end.extract(audio[:samples].numpy()))
        torch.testing.assert_close(
            features[:frames], front_end.normalise(stored[None], frames[None])[0], atol=3e-3, rtol=0
        )


def test_audio_kept_on_the_device_equals_audio_from_the_stores(tmp_path):
    source = augmenter(tmp_path, (7.51, 10))
    read = source.draw(np.random.default_rng(0), 0)[0].audio
    source.pool.windows.move_to(torch.device("cpu"))
    assert torch.equal(source.draw(np.random.default_rng(0), 0)[0].audio, read)


def test_frame_labels_round_to_the_nearest_edge_and_keep_short_events():
    clip = Clip((Event(0.029, 0.071, "a"), Event(0.101, 0.104, "a"), Event(0, 1, "other")), frozenset("b"))
    encoded = TargetEncoder("abc", 0.02).encode(clip, np.zeros((7, 3), np.uint8))
    assert encoded.T.tolist() == [[0, 3, 3, 3, 0, 3, 0], [TAGGED] * 7, [ABSENT] * 7]
