"""Mixup, the recorded level, and stored embeddings that follow the features."""

import numpy as np
import pytest
import torch
from scipy import stats
from stand_ins import DATA_SPEC, RATE, audio_store, render

from sedlib.config.audio import FeatureSettings
from sedlib.config.systems import NO_AUGMENTATION
from sedlib.config.training import Augmentation, Recipe
from sedlib.data.records import Clip, Event
from sedlib.data.stores import Store, write_features
from sedlib.models.front_end import FrontEnd
from sedlib.training.augment import Augmenter, draw_mixup
from sedlib.training.clips import STRONG, UNLABELLED, WEAK, Pool, TrainingSet
from sedlib.training.sampler import KindSampler
from sedlib.training.targets import PRESENT, TargetEncoder

CLIPS = {"a": Clip((Event(0.96, 3.04, "high"),)), "b": Clip((Event(0, 2, "low"), Event(5.6, 7.04, "low")))}
FRONT_END = FrontEnd(RATE, FeatureSettings(bands=16, low_hz=0, recorded_level=True, scaling="decibels"))


@pytest.fixture
def pool(tmp_path):
    """Each embedding covers four frames. It holds their labels, and a 1."""
    audio = audio_store(tmp_path / "a.h5", {"a": render(CLIPS["a"]) / 50, "b": render(CLIPS["b"], 7.52) / 2})
    target_encoder = TargetEncoder([*DATA_SPEC.classes, "one"], 0.08)
    rows = (np.tile(np.float16([0, 0, 1]), (steps, 1)) for steps in (125, 94))
    write_features(tmp_path / "e.h5", map(target_encoder.encode, CLIPS.values(), rows), audio.index)
    sets = [TrainingSet(audio, CLIPS, embeddings=Store(tmp_path / "e.h5"))]
    return Pool(sets, TargetEncoder(DATA_SPEC.classes, 0.02), 10 * RATE)


def augmenter(pool, **recipe):
    return Augmenter(pool, KindSampler(pool.kind, [1, 0, 0], 16), FRONT_END, Recipe(**recipe), span=4)


def test_mixup_blends_half_of_the_batches_within_each_labelled_kind():
    rng, kinds = np.random.default_rng(0), np.repeat([STRONG, WEAK, UNLABELLED], 4)
    partners, shares = map(
        np.array, zip(*(draw_mixup(rng, kinds, 0.5, 0.2) for _ in range(500)), strict=True)
    )
    assert (kinds[partners] == kinds).all()
    assert not shares[:, 8:].any()
    mixed = shares.any(1)
    assert stats.binomtest(mixed.sum(), 500).pvalue > 0.01
    assert stats.kstest(shares[mixed][:, [0, 4]].ravel(), stats.beta(0.2, 0.2).cdf).pvalue > 0.01


def test_mixup_blends_stored_features_before_their_logarithm_and_embeddings_alike(pool):
    source = augmenter(pool, augmentation=NO_AUGMENTATION, mixup=1)
    draw, length = source.draw(np.random.default_rng(0), 0)
    long, short = (draw.samples[0] == samples for samples in (10_000, 7520))
    partners = torch.where(long, short.int().argmax(), long.int().argmax())
    batch = source.apply(draw._replace(partners=partners, shares=torch.full((16,), 0.25)), length)
    first, second = (
        np.exp(FRONT_END.extract(pool.windows.read(i), pool.peak[i]).astype(float)) for i in (0, 1)
    )
    expected = 10 * np.log10(0.75 * first[:376] + 0.25 * second)
    np.testing.assert_allclose(batch.features[long][0, :376], expected, atol=0.05)
    assert (batch.frames == 500).all()
    assert batch.embeddings[long][0, [0, 12, 100]].tolist() == [[0, 0.75, 1], [2.25, 0.75, 1], [0, 0, 0.75]]


@pytest.mark.parametrize("seed", range(3))
def test_embeddings_follow_shifts_superposition_and_time_masks(pool, seed):
    source = augmenter(pool, augmentation=Augmentation(masks=2, frequency_mask_share=0))
    draw, length = source.draw(np.random.default_rng(seed), 0)
    batch = source.apply(draw, length)
    visible = batch.visible[:, ::4, :1]
    assert draw.shifts.any() and not visible[:, :90].all()
    assert torch.equal(batch.embeddings[..., :2] > 0, (batch.labels[:, ::4] == PRESENT) & visible)
    assert torch.equal(batch.embeddings[..., 2:], visible.float())


def test_embeddings_kept_on_the_device_equal_those_from_the_stores(pool):
    read = augmenter(pool).draw(np.random.default_rng(0), 0)[0].embeddings
    pool.embeddings.move_to(torch.device("cpu"))
    assert torch.equal(augmenter(pool).draw(np.random.default_rng(0), 0)[0].embeddings, read)
