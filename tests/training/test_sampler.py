import numpy as np
import pytest

from sedlib.training.sampler import Sampler

SIZES, REPEATS, QUOTAS = [158, 1441, 1000, 258], [20, 2, 1, 2], [6, 0, 2, 1]  # a tenth of the paper's sets
SETS = np.repeat(range(4), SIZES)


def batches(sampler, count, superposition=2 / 3):
    for step in range(count):
        rng = np.random.default_rng(step)
        used = np.stack([np.ones(16, bool), rng.random(16) < superposition])
        yield sampler.draw(rng, step, used), used


def skewed_tags(classes):
    labels = np.random.default_rng(0).choice(
        classes, len(SETS), p=np.arange(1, classes + 1) * 2 / classes / (classes + 1)
    )
    labels[-classes:] = range(classes)
    return np.eye(classes, dtype=bool)[labels]


@pytest.mark.parametrize("superposition", [0, 2 / 3])
def test_every_batch_meets_the_quotas_and_holds_every_class(superposition):
    tags = skewed_tags(10)
    for clips, used in batches(Sampler(SETS, tags, REPEATS, QUOTAS, 16), 300, superposition):
        examples = [((SETS[clips] == number) & used).any(0).sum() for number in range(4)]
        assert (np.array(examples) >= QUOTAS).all()
        assert tags[clips[used]].any(0).all()


def test_sets_come_up_by_their_repeats():
    sampler = Sampler(SETS, np.ones((len(SETS), 1), bool), REPEATS, [0] * 4, 16)
    counts = np.bincount(np.concatenate([SETS[clips[used]] for clips, used in batches(sampler, 500)]))
    expected = np.multiply(SIZES, REPEATS)
    assert counts / counts.sum() == pytest.approx(expected / expected.sum(), abs=0.01)


def test_more_classes_than_a_batch_holds_are_covered_in_rotation():
    tags = skewed_tags(200)
    seen = np.concatenate(
        [clips[used] for clips, used in batches(Sampler(SETS, tags, REPEATS, QUOTAS, 16), 25)]
    )
    assert tags[seen].any(0).all()
