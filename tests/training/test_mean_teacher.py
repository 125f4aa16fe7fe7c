import os
import signal
from dataclasses import replace
from math import exp, log

import numpy as np
import pytest
import torch
from stand_ins import DATA_SPEC, audio_store, feature_store, render
from torch import nn

from sedlib.config.method import Method
from sedlib.config.systems import SPEC_AUGMENT, BaselineSettings
from sedlib.config.training import Recipe
from sedlib.data.records import Clip, Event
from sedlib.models.weights import MemberMetadata, load_weights
from sedlib.training.batch import Batch
from sedlib.training.clips import STRONG, UNLABELLED, WEAK, TrainingSet
from sedlib.training.member import Member
from sedlib.training.objectives.mean_teacher import MeanTeacher
from sedlib.training.objectives.tagging import Tagging
from sedlib.training.optimiser import learning_rate
from sedlib.training.pack import MemberJob, train_pack
from sedlib.training.sampler import KindSampler
from sedlib.training.targets import PRESENT, TAGGED
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut

SCORES, CLIP = [[0.8, 0.4], [0.3, 0.6], [0.9, 0.2]], [0.7, 0.5, 0.6]


class Fixed(nn.Module):
    """Its weights are its scores: three examples, two frames of scores, one class."""

    stride = 2

    def __init__(self):
        super().__init__()
        self.scores, self.clip = (nn.Parameter(torch.tensor(values)[..., None]) for values in (SCORES, CLIP))

    def forward(self, *inputs):
        return self.scores, self.clip


def batch(labels=((0, PRESENT, 0, 0), (TAGGED,) * 4, (0, 0, 0, 0)), kinds=(STRONG, WEAK, UNLABELLED)):
    labels = torch.tensor(labels, dtype=torch.uint8)[..., None]
    return Batch(None, torch.tensor([4, 4, 2]), labels, torch.tensor(kinds), torch.arange(3), torch.zeros(3))


def objective(**options):
    return MeanTeacher(Fixed(), **{"ramp_steps": 4, "consistency": 2, "decay": 0.75} | options)


def test_strong_clips_give_the_frame_loss_and_weak_ones_the_clip_loss():
    frames = -(log(0.8) + log(0.6)) / 2
    assert objective()(batch()).item() == pytest.approx(frames - log(0.5))
    assert objective(tags_from_strong=True)(batch()).item() == pytest.approx(frames - log(0.7 * 0.5) / 2)


def test_unlabelled_clips_reach_only_the_consistency_loss():
    def gradients(consistency):
        method = objective(consistency=consistency, tags_from_strong=True)
        method.network.scores += 0.1
        method.network.clip += 0.2
        method.steps += 1
        method(batch()).backward()
        assert method.network.scores.grad is None
        return [*method.student.scores.grad[2, :, 0].tolist(), method.student.clip.grad[2].item()]

    assert gradients(0) == [0, 0, 0]
    weight = 2 * exp(-5 * 0.5**2)  # halfway up the ramp; five frames are heard, and this clip's second is not
    assert gradients(2) == pytest.approx([weight * -0.2 / 5, 0, weight * -0.4 / 3], rel=1e-4)


def test_mixup_blends_the_targets_and_unknown_frames_count_for_nothing():
    mixed = batch(
        ((PRESENT, PRESENT, 0, 0), (0, 0, TAGGED, TAGGED), (0, 0, 0, 0)), (STRONG, STRONG, UNLABELLED)
    )
    mixed = replace(mixed, partners=torch.tensor([1, 0, 2]), shares=torch.tensor([0.25, 0.25, 0]))
    first = 0.75 * log(0.8) + 0.25 * log(0.2) + 0.75 * log(0.6)
    second = 0.25 * log(0.3) + 0.75 * log(0.7) + 0.25 * log(0.4)
    assert objective()(mixed).item() == pytest.approx(-(first + second) / 4)


def test_a_tagger_learns_the_tags_of_strong_and_weak_clips():
    tagging = Tagging(lambda *_: torch.tensor(CLIP).logit()[:, None])
    assert tagging(batch()).item() == pytest.approx(-log(0.7 * 0.5 * 0.4) / 3)


@torch.no_grad()
def test_the_teacher_is_the_mean_of_all_students_and_then_a_moving_average():
    method, seen = objective(), []
    method.network.clip.fill_(0)
    for student in 2, 4, 6, 7, 0:
        method.student.clip.fill_(student)
        method.after_update()
        seen.append(method.network.clip[0].item())
    assert seen == pytest.approx([1, 2, 3, 4, 3])


def test_the_baselines_rate_ramps_for_a_quarter_of_the_steps():
    rates = [learning_rate(BaselineSettings(), step) for step in (2949, 5899, 23_599)]
    assert rates == pytest.approx([1e-3 * exp(-1.25), 1e-3, 1e-3])


@pytest.mark.parametrize(
    ("kinds", "size", "expected"),
    [([0, 1, 2], 48, [12, 12, 24]), ([0, 2], 48, [16, 0, 32]), ([0, 1, 2], 3, [1, 1, 1])],
)
def test_batches_keep_their_composition(kinds, size, expected):
    kinds = np.repeat(kinds, [3, 50, 7][: len(kinds)])
    first, second = KindSampler(kinds, [1, 1, 2], size).draw(np.random.default_rng(0), 0, None)
    assert np.bincount(kinds[first]).tolist() == expected
    assert (kinds[first] == kinds[second]).all()


@pytest.fixture
def train(tmp_path):
    clips = {"a": Clip((Event(0.2, 1, "high"),)), "b": Clip((Event(0.5, 1.5, "low"),))}
    audio = audio_store(tmp_path / "audio.h5", {name: render(clip, 2) for name, clip in clips.items()})
    sets = [TrainingSet(audio, clips), TrainingSet(audio, dict.fromkeys(clips, Clip()), kind="unlabelled")]
    held_out = HeldOut(feature_store(tmp_path / "features.h5", audio), clips)
    method = Method(
        architecture="cbam",
        sizes={"blocks": [2, 2], "residual": [3], "gru": 2, "frozen": True},
        objective="mean_teacher",
        options={"ramp_steps": 5, "consistency": 2, "decay": 0.9},
        recipe=Recipe(
            steps=6,
            batch_size=4,
            validations=1,
            composition={"strong": 1, "unlabelled": 1},
            mixup=0.5,
            augmentation=SPEC_AUGMENT,
        ),
        shares={},
    )

    def train(folder, *members):
        tasks = [task_of("stage", member, 0, method, DATA_SPEC) for member in members]
        torch.manual_seed(5)
        start = tasks[0].network_spec.build().state_dict()
        # Small offsets: weights that are all positive would saturate the GRU, and nothing would learn.
        start = {name: x + 0.1 * torch.rand_like(x) for name, x in start.items()}
        jobs = [MemberJob(task, tmp_path / folder / f"{task.name}.st", tmp_path / "curves") for task in tasks]
        train_pack(jobs, DATA_SPEC, sets, held_out, torch.device("cpu"), [start])
        return start, load_weights(jobs[0].weights, "member", MemberMetadata)[1]

    return train


def test_the_frozen_part_keeps_its_pretrained_weights_and_statistics_and_the_rest_learns(train):
    start, end = train("run", "0")
    unchanged = {name for name in start if torch.equal(start[name], end[name])}
    assert {name for name in start if name.startswith("stem.")} <= unchanged
    assert not {"blocks.0.conv1.weight", "blocks.0.norm1.running_mean", "output.weight"} & unchanged


def test_a_mean_teacher_resumes_exactly_whatever_its_pack(train, monkeypatch):
    advance, (_, whole) = Member.advance, train("whole", "0")

    def interrupted(member):
        advance(member)
        if member.step == 3:
            os.kill(os.getpid(), signal.SIGTERM)

    monkeypatch.setattr(Member, "advance", interrupted)
    with pytest.raises(SystemExit):
        train("resumed", "0", "1")
    torch.testing.assert_close(train("resumed", "0", "1")[1], whole, atol=0, rtol=0)
