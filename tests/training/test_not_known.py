"""What labels leave open teaches nothing, in any system, until a teacher fills it in."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from stand_ins import DATA_SPEC, audio_store, feature_store, render
from torch import nn

from sedlib.config.best import SpectralAugmentation, SpectralRecipe
from sedlib.config.method import Method
from sedlib.data.presumed import with_presumed_absences
from sedlib.data.records import ANY, Clip, Event
from sedlib.data.stores import Store, write_features
from sedlib.data.stretches import not_known
from sedlib.decoding.pseudo_labels import filled_in
from sedlib.training.batch import Batch
from sedlib.training.clips import STRONG, UNLABELLED, WEAK, Pool, TrainingSet
from sedlib.training.objectives.forward_backward import ForwardBackward
from sedlib.training.objectives.frame_wise import FrameWise
from sedlib.training.objectives.mean_teacher import MeanTeacher
from sedlib.training.objectives.own_loss import OwnLoss
from sedlib.training.objectives.soft_frames import SoftFrames
from sedlib.training.objectives.tagging import Tagging
from sedlib.training.pack import build_members
from sedlib.training.targets import ABSENT, PRESENT, TAGGED, UNKNOWN, TargetEncoder
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut, Validation

CLIPS, FRAMES, CLASSES = 6, 12, 3
ENCODER = TargetEncoder(DATA_SPEC.classes, 0.02)
SOME = (Event.throughout(),)


def random_stretches(rng, labels, most):
    onsets = rng.integers(0, 19, rng.integers(most + 1))
    return tuple(Event(int(at), int(rng.integers(at + 1, 21)), str(rng.choice(labels))) for at in onsets)


def random_clip(rng):
    events, absent, unknown = (
        random_stretches(rng, names, 2) for names in (["a", "b"], ["a", ANY], ["b", ANY])
    )
    return Clip(events, frozenset(), absent, unknown, random_stretches(rng, [ANY], 2))


def state_at(clip, label, time):
    def within(stretches):
        return any(one.onset < time < one.offset and one.label in (label, ANY) for one in stretches)

    if within(clip.events):
        return PRESENT
    doubted = within(clip.unknown) or (clip.reviewed and not within(clip.reviewed))
    return UNKNOWN if doubted and not within(clip.absent) else ABSENT


@pytest.mark.parametrize("seed", range(30))
def test_frames_and_stretches_say_what_the_labels_say_of_each_moment(seed):
    clip = random_clip(np.random.default_rng(seed))
    expected = [[state_at(clip, label, second + 0.5) for label in "ab"] for second in range(20)]
    encoded = TargetEncoder("ab", 1).encode(clip, np.zeros((21, 2), np.uint8))[:20]
    assert encoded.tolist() == expected
    for column, label in enumerate("ab"):
        seconds = [at for start, end in not_known(clip, label, 20) for at in range(int(start), int(end))]
        assert seconds == np.flatnonzero(encoded[:, column] == UNKNOWN).tolist()


class Outputs(nn.Module):
    """Its weights are its logits. `form` arranges them as an objective expects."""

    stride = 1

    def __init__(self, form):
        super().__init__()
        self.form = form
        self.frames = nn.Parameter(torch.randn(CLIPS, FRAMES, CLASSES))
        self.tags = nn.Parameter(torch.randn(CLIPS, CLASSES))

    def forward(self, *inputs):
        return self.form(self.frames, self.tags)


def squared(logits, targets):
    return (logits.sigmoid() - targets) ** 2


OBJECTIVES = {
    "best": lambda: SoftFrames(Outputs(lambda frames, _: frames), edge_weight=15),
    "own loss": lambda: SoftFrames(Outputs(lambda frames, _: frames), own_loss=OwnLoss(squared)),
    "tag-conditioned": lambda: FrameWise(Outputs(lambda frames, _: frames)),
    "tagger": lambda: Tagging(Outputs(lambda _, tags: tags)),
    "mean teacher": lambda: MeanTeacher(Outputs(lambda *both: [x.sigmoid() for x in both]), 1, 0, 0.9, True),
    "FBCRNN": lambda: ForwardBackward(Outputs(lambda frames, _: (frames, frames + 1))),
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", OBJECTIVES)
def test_what_a_network_says_of_an_unknown_frame_or_tag_changes_no_supervised_loss(name, seed):
    torch.manual_seed(seed)
    runs = torch.tensor([ABSENT, ABSENT, UNKNOWN, UNKNOWN, PRESENT])[torch.randint(5, (CLIPS, 3, CLASSES))]
    labels = runs.repeat_interleave(FRAMES // 3, 1).byte()
    kinds = torch.tensor([STRONG] * (CLIPS - 1) + [WEAK])
    batch = Batch(None, torch.full((CLIPS,), FRAMES), labels, kinds, torch.arange(CLIPS), torch.zeros(CLIPS))
    objective = OBJECTIVES[name]()
    network = getattr(objective, "student", objective.network)
    open_tags, open_frames = labels.amax(1) == UNKNOWN, labels == UNKNOWN
    if name == "FBCRNN":  # its frames say whether the class sounds anywhere before or after them
        open_frames &= open_tags[:, None]

    def loss_after_changing(frames, tags):
        network.frames.data += 3 * torch.randn_like(network.frames) * frames
        network.tags.data += 3 * torch.randn_like(network.tags) * tags
        return objective(batch).item()

    before = objective(batch).item()
    assert open_tags.any() and loss_after_changing(open_frames, open_tags) == before
    assert loss_after_changing(~open_frames, ~open_tags) != before


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """40 s, with a high tone in the first window and a low one in the last."""
    folder, clip = tmp_path_factory.mktemp("long"), Clip((Event(1, 2, "high"), Event(37, 38, "low")))
    return feature_store(folder / "f.h5", audio_store(folder / "a.h5", {"long": render(clip, 40)}))


def test_a_tag_holds_only_for_the_windows_that_confirm_it(long):
    clip = Clip((Event(1, 1.1, "high"),), frozenset({"high", "low"}))
    states = [
        ENCODER.encode(window, np.zeros((500, 2), np.uint8))[-1].tolist()
        for window in long.index.cut_labels({"long": clip}).values()
    ]
    assert states == [[TAGGED, UNKNOWN]] + [[UNKNOWN, UNKNOWN]] * 6


def test_a_recording_that_is_hardly_longer_than_a_window_keeps_its_tags(tmp_path):
    index = audio_store(tmp_path / "a.h5", {"a": render(Clip(), 10.3)}).index
    clip = Clip(untimed=frozenset({"low"}))
    assert list(index.cut_labels({"a": clip}).values()) == [clip, clip]


def member_of(sets, held_out, **augmentation):
    recipe = SpectralRecipe(batch_size=6, augmentation=SpectralAugmentation(**augmentation))
    sizes = {"conv2d": [4, 6], "projection": 8, "gru": 4}
    method = Method(architecture="bicrnn", sizes=sizes, objective="soft_frames", recipe=recipe, shares={})
    task = task_of("stage", "0", 0, method, DATA_SPEC)
    return build_members([task], DATA_SPEC, sets, held_out, torch.device("cpu"))[0]


def test_a_tagged_clip_is_always_heard_whole(tmp_path):
    clip = Clip((Event(4, 4.2, "high"),))
    store = feature_store(tmp_path / "f.h5", audio_store(tmp_path / "a.h5", {"a": render(clip)}))
    tagged = TrainingSet(store, {"a": Clip(untimed=clip.tags)}, kind="weak")
    plain = {"gain": 1, "warp_limit": 1, "masks": 0, "equaliser_db": 0, "superposition": 0}
    augmenter = member_of([tagged], HeldOut(store, {"a": clip}), stretch=3, **plain).augmenter
    for step in range(8):
        batch = augmenter.apply(*augmenter.draw(np.random.default_rng(step), step))
        assert (batch.features.amax((1, 2)) > 1.5).all()


def test_windows_of_which_nothing_is_known_wait_for_a_teacher(long, tmp_path):
    begun = TrainingSet(long, {"long": Clip((Event(1, 2, "high"),), reviewed=(Event(0, 8, ANY),))})
    assert Pool([begun], ENCODER, 10_000).kind.tolist() == [STRONG] * 2 + [UNLABELLED] * 5
    assert len(Pool([begun], ENCODER, 10_000, takes_unlabelled=False).clips) == 2

    write_features(tmp_path / "t.h5", (np.full((len(one), 2), 0.25, np.float16) for one in long), long.index)
    taught = replace(begun, soft_labels=Store(tmp_path / "t.h5"))
    augmenter = member_of([taught], HeldOut(long, begun.labels), superposition=0).augmenter
    batch = augmenter.apply(*augmenter.draw(np.random.default_rng(0), 0))
    assert len(augmenter.pool.clips) == 7
    assert set(batch.soft_labels[batch.labels == UNKNOWN].tolist()) == {0.25}
    assert set(batch.soft_labels[batch.labels == ABSENT].tolist()) == {0}


class Loudness:
    """Takes any loud frame for both classes."""

    stride = 1

    def predict(self, features, frames, tags, score_types, embeddings):
        scores = features.amax(2, keepdim=True).expand(-1, -1, 2)
        return {"frames": scores, "tags": scores.amax(1, keepdim=True)}


def test_checkpoints_are_not_judged_on_what_is_not_known(long):
    def f1(**stretches):
        clip = Clip((Event(1, 2, "high"), Event(1, 2, "low")), **stretches)
        return Validation(HeldOut(long, {"long": clip}), ENCODER, DATA_SPEC.front_end())(Loudness(), "frames")

    assert f1() < 0.8
    assert f1(unknown=(Event(36, 39, ANY),)) > 0.95


def test_absences_are_presumed_beside_and_during_events_only_where_none_are_known():
    clip = Clip((Event(4, 8, "a"), Event(20, 24, "b")), unknown=(*SOME, Event(22, 30, ANY)))
    presumed = with_presumed_absences({"x": clip}, {"x": 100})["x"]
    assert not_known(presumed, "a", 100) == [(0, 3), (9, 19), (22, 100)]
    assert not_known(presumed, "b", 100) == [(0, 3), (9, 19), (24, 100)]
    with_background = {"x": clip, "quiet": Clip()}
    assert with_presumed_absences(with_background, {"x": 100, "quiet": 10}) == with_background


def test_pseudo_labels_fill_only_what_is_not_known():
    clip = Clip((Event(0, 1, "a"),), unknown=(Event(5, 10, ANY),), absent=(Event(5, 10, "c"),))
    found = [Event(2, 3, "a"), Event(4, 6, "a"), Event(6, 7, "c"), Event(8, 9, "untagged")]
    expected = Clip((Event(0, 1, "a"), Event(5, 6, "a")), frozenset("b"))
    assert filled_in(clip, frozenset("abc"), found, 10) == expected
