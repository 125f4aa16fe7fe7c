"""Augmentation of stored features, the loss on soft labels, and Muon."""

import math
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from stand_ins import DATA_SPEC, audio_store, feature_store, render

from sedlib.config.best import SpectralAugmentation, SpectralRecipe
from sedlib.config.method import Method
from sedlib.data.records import Clip, Event
from sedlib.data.stores import Store, write_features
from sedlib.models.weights import MemberMetadata, load_weights
from sedlib.report.training import discarded_trainings
from sedlib.training.batch import Batch
from sedlib.training.clips import TrainingSet
from sedlib.training.objectives.soft_frames import SoftFrames, edges
from sedlib.training.optimiser import Optimiser, learning_rate
from sedlib.training.pack import MemberJob, build_members, train_pack
from sedlib.training.spectral import reverberate, warping
from sedlib.training.targets import ABSENT, PRESENT, TAGGED, UNKNOWN
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut, Validation

CLIPS = {"a": Clip((Event(0.2, 1, "high"),)), "b": Clip((Event(0.5, 0.9, "low"),))}
SECONDS = {"a": 2, "b": 1.3}
SIZES = {"conv2d": [4, 6], "projection": 8, "gru": 4}
OFF = {"gain": 1, "warp_limit": 1, "masks": 0, "noise": 0, "equaliser_db": 0, "reverb_seconds": 0}
CPU = torch.device("cpu")


@pytest.fixture
def features(tmp_path):
    audio = audio_store(tmp_path / "a.h5", {name: render(CLIPS[name], SECONDS[name]) for name in CLIPS})
    return feature_store(tmp_path / "f.h5", audio)


def task(windows=0, embedding_seconds=None, **recipe):
    method = Method(
        architecture="bicrnn",
        sizes=SIZES,
        objective="soft_frames",
        recipe=SpectralRecipe(**{"batch_size": 6} | recipe),
        shares={},
        embedding_seconds=embedding_seconds,
    )
    return task_of("stage", "0", 0, method, DATA_SPEC, 2, windows)


def batches(member):
    return (member.augmenter.apply(*member.augmenter.draw(np.random.default_rng(n), n)) for n in range(8))


def heard(batch):
    """(batch, frames, classes): whether each class's tone is loud."""
    edges = 700 * (10 ** (DATA_SPEC.front_end().edges[1:-1] / 2595) - 1)
    bands = [int((edges - hertz).abs().argmin()) for hertz in (400, 100)]
    return batch.features[..., bands] > 1.5


def test_labels_follow_the_sound_through_shift_stretch_and_superposition(features):
    settings = task(augmentation=SpectralAugmentation(**OFF, stretch=1.5))
    (member,) = build_members(
        [settings], DATA_SPEC, [TrainingSet(features, CLIPS)], HeldOut(features, CLIPS), CPU
    )
    both = 0
    for batch in batches(member):
        labelled, loud = batch.labels == PRESENT, heard(batch)
        assert (labelled != loud).sum() < 0.15 * labelled.sum()  # the windows smear each edge
        padding = torch.arange(loud.shape[1]) >= batch.frames[:, None]
        assert not batch.features[padding].any() and not batch.labels[padding].any()
        both += labelled.any(1).all(1).sum()
    assert both


@pytest.mark.parametrize("kind", ["weak", "unlabelled"])
def test_a_teacher_speaks_only_where_labels_are_unknown(features, tmp_path, kind):
    """It hears both classes throughout at 0.25, and the clip's own at 0.75. Embeddings hold the same."""
    lessons = [np.full((len(window), 2), 0.25, np.float16) for window in features]
    lessons[0][10:50, 0] = lessons[1][25:45, 1] = 0.75
    write_features(tmp_path / "t.h5", lessons, features.index)
    labels = {name: Clip(untimed=clip.tags) if kind == "weak" else Clip() for name, clip in CLIPS.items()}
    store = Store(tmp_path / "t.h5")
    sets = [TrainingSet(features, labels, kind=kind, soft_labels=store, embeddings=store)]
    settings = task(
        embedding_seconds=0.02, augmentation=SpectralAugmentation(**OFF, superposition=0, splicing=0)
    )
    (member,) = build_members([settings], DATA_SPEC, sets, HeldOut(features, CLIPS), CPU)
    for batch in batches(member):
        assert ((batch.soft_labels == 0.75) != heard(batch)).sum() < 0.15 * heard(batch).sum()
        assert torch.equal(batch.soft_labels == 0.75, batch.embeddings == 0.75)
        assert (batch.soft_labels.amax(1) > 0).sum(1).tolist() == [1 if kind == "weak" else 2] * 6


@pytest.mark.parametrize("kind", ["strong", "weak"])
def test_splicing_joins_clips_only_if_their_labels_have_times(features, kind):
    settings = task(augmentation=SpectralAugmentation(**OFF, superposition=0, splicing=1))
    sets = [TrainingSet(features, CLIPS, kind=kind)]
    (member,) = build_members([settings], DATA_SPEC, sets, HeldOut(features, CLIPS), CPU)
    assert any(heard(batch).any(1).all(1).any() for batch in batches(member)) == (kind == "strong")


def test_taught_clips_may_be_shorter_than_labelled_ones(features, tmp_path):
    short = feature_store(tmp_path / "s.h5", audio_store(tmp_path / "sa.h5", {"c": render(Clip(), 0.3)}))
    write_features(tmp_path / "t.h5", [np.full((15, 2), 0.25, np.float16)], short.index)
    soft_labels = TrainingSet(short, {"c": Clip()}, kind="unlabelled", soft_labels=Store(tmp_path / "t.h5"))
    (member,) = build_members(
        [task()], DATA_SPEC, [TrainingSet(features, CLIPS), soft_labels], HeldOut(features, CLIPS), CPU
    )
    for batch in batches(member):
        assert (batch.soft_labels[batch.labels == UNKNOWN] == 0.25).all()
        assert not batch.soft_labels[batch.labels == ABSENT].any()


def test_an_echo_decays_for_eight_frames():
    click = torch.eye(12)[1].view(1, 12, 1)
    echo = reverberate(click, torch.tensor(0.4), torch.tensor(0.5)).flatten()
    torch.testing.assert_close(echo, torch.tensor([0, 1, *(0.4 * 0.5**lag for lag in range(1, 9)), 0, 0]))


def test_warping_interpolates_between_bands():
    spectrum = torch.tensor([1.0, 3, 7, 15])
    warped = spectrum @ warping(torch.tensor([1, 0.5, 2]), 4)
    assert warped.tolist() == [[1, 3, 7, 15], [1, 2, 3, 5], [1, 7, 15, 15]]


class Constant(torch.nn.Module):
    stride = 2

    def forward(self, features, frames, embeddings):
        return torch.full((1, 3, 1), 0.8).logit()


@pytest.mark.parametrize(
    ("labels", "soft_labels", "targets", "edge"),
    [
        ([PRESENT, PRESENT, PRESENT, ABSENT], None, [1, 0.5], 0.5),
        ([TAGGED, TAGGED, PRESENT, PRESENT], None, [None, 1], 1),
        ([UNKNOWN] * 4, [0.1, 0.1, 0.5, 0.7], [0.1, 0.6], 0.5),
    ],
)
def test_the_loss_by_hand(labels, soft_labels, targets, edge):
    def entropy(target):
        return 0 if target is None else -target * math.log(0.8) - (1 - target) * math.log(0.2)

    expected = (1 + 6 * edge) * sum(map(entropy, targets)) / 2 + (0 if soft_labels else entropy(1) / 2)
    labels, soft_labels = (one and torch.tensor([*one, 0, 0]).view(1, 6, 1) for one in (labels, soft_labels))
    loss = SoftFrames(Constant(), edge_weight=6)(
        Batch(None, torch.tensor([4]), labels, soft_labels=soft_labels)
    )
    assert loss.item() == pytest.approx(expected, rel=1e-5)


def test_an_edge_reaches_two_frames_to_each_side():
    targets = torch.tensor([0.0, 0, 0, 1, 1, 1, 1, 1, 0, 0]).view(1, 10, 1)
    assert edges(targets, torch.tensor([8])).flatten().tolist() == [0, 1, 1, 1, 1, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("shape", [(12, 5), (4, 3, 3, 3)])
def test_muon_and_adamw_are_pytorchs(shape):
    torch.manual_seed(0)
    matrix, bias = torch.randn(shape, requires_grad=True), torch.randn(3, requires_grad=True)
    theirs = [one.detach().clone().requires_grad_() for one in (matrix.flatten(1), bias)]
    references = [
        torch.optim.Muon(theirs[:1], 0.1, weight_decay=0.3, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(theirs[1:], 0.1, weight_decay=0.3),
    ]
    ours = Optimiser([bias], [matrix], decay=0.3)
    ours.rate.fill_(0.1)
    for _ in range(4):
        ours.minimise(matrix.sin().sum() + bias.sin().sum())
        for reference, weight in zip(references, theirs, strict=True):
            reference.zero_grad()
            weight.sin().sum().backward()
            reference.step()
    torch.testing.assert_close(matrix.flatten(1), theirs[0], atol=0.01, rtol=0)
    torch.testing.assert_close(bias, theirs[1])


def test_the_rate_ramps_up_and_falls_along_a_cosine():
    recipe = SpectralRecipe(steps=1000, learning_rate=1, warmup_share=0.05)
    assert [learning_rate(recipe, step) for step in (24, 500, 999)] == pytest.approx([0.5, 0.5, 0], abs=1e-5)


@pytest.mark.parametrize(("windows", "steps"), [(3, 100), (90, 150), (10_000, 400)])
def test_the_length_follows_the_data_within_its_limits(windows, steps):
    assert task(windows, epochs=10, fewest_steps=100, steps=400).recipe.steps == steps


@pytest.mark.parametrize(("figures", "kept"), [([0.5, 0.4, 0.45], True), ([0.5, 0.6, 0.45], False)])
def test_a_round_is_kept_only_if_it_improves_validation(features, tmp_path, monkeypatch, figures, kept):
    job = MemberJob(task(steps=2, validations=2), tmp_path / "member", tmp_path / "curves")
    start, figures = job.task.network_spec.build().state_dict(), iter(figures)
    monkeypatch.setattr(Validation, "__call__", lambda *_: next(figures))
    train_pack([job], DATA_SPEC, [TrainingSet(features, CLIPS)], HeldOut(features, CLIPS), CPU, [start])
    weights = load_weights(job.weights, "member", MemberMetadata)[1]
    assert bool(discarded_trainings([job.weights])) == kept
    assert all(torch.equal(weights[name], start[name]) for name in start) == kept


def test_an_update_reads_no_value(features, tmp_path, monkeypatch):
    """As a CUDA graph demands. Tensors on the meta device have no values."""
    write_features(tmp_path / "t.h5", [window[:, :2] for window in features], features.index)
    store = Store(tmp_path / "t.h5")
    sets = [TrainingSet(features, CLIPS), TrainingSet(features, CLIPS, soft_labels=store)]
    settings = task(augmentation=SpectralAugmentation(level_jumps=0.5, clicks=0.5))
    (member,) = build_members([settings], DATA_SPEC, sets, HeldOut(features, CLIPS), CPU)
    draw, _ = member.augmenter.draw(np.random.default_rng(0), 0)
    member.augmenter.front_end.to("meta")
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())
    learner = member.objective.to("meta")
    loss = learner(member.augmenter.apply(type(draw)(*(tensor.to("meta") for tensor in draw)), 8))
    assert all(one.is_meta for one in torch.autograd.grad(loss, list(learner.parameters())))
