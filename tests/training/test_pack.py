import os
import signal

import pytest
import torch
from stand_ins import DATA_SPEC, audio_store, feature_store, render
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from sedlib.config.method import Method
from sedlib.config.training import Recipe
from sedlib.data.records import Clip, Event
from sedlib.models.weights import MemberMetadata, load_weights
from sedlib.training.clips import TrainingSet
from sedlib.training.member import Member
from sedlib.training.pack import MemberJob, train_pack
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut, Validation
from sedlib.util.errors import InputError

CLIPS = {"a": Clip((Event(0.2, 1, "high"),)), "b": Clip((Event(0.5, 1.5, "low"),))}
SIZES = {"conv2d": [4], "pool": [4], "conv1d": [8], "gru": 4, "classifier": 4, "heads": 2, "head_size": 2}


@pytest.fixture
def train(tmp_path):
    audio = audio_store(tmp_path / "audio.h5", {name: render(clip, 2) for name, clip in CLIPS.items()})
    held_out = HeldOut(feature_store(tmp_path / "features.h5", audio), CLIPS)

    def train(folder, *members, seed=0, steps=6, rate=0.01):
        recipe = Recipe(steps=steps, batch_size=4, validations=3, learning_rate=rate, drop_factor=1)
        method = Method(
            architecture="tag_conditioned", sizes=SIZES, objective="frame_wise", recipe=recipe, shares={}
        )
        tasks = [task_of("stage", member, seed, method, DATA_SPEC) for member in members]
        jobs = [
            MemberJob(task, tmp_path / folder / f"{task.name}.safetensors", tmp_path / folder / task.name)
            for task in tasks
        ]
        train_pack(jobs, DATA_SPEC, [TrainingSet(audio, CLIPS)], held_out, torch.device("cpu"))
        return load_weights(jobs[0].weights, "member", MemberMetadata)

    return train


def same(first, second):
    return all(torch.equal(first[1][name], second[1][name]) for name in first[1])


def test_a_member_depends_on_its_seed_and_not_on_its_pack(train):
    alone = train("alone", "ctnn")
    assert same(alone, train("packed", "ctnn", "crnn", "cnn"))
    assert not same(alone, train("reseeded", "ctnn", seed=1))


def test_sigterm_saves_and_the_resumed_run_ends_identically(train, monkeypatch, capsys):
    advance = Member.advance

    def interrupted(member):
        advance(member)
        if member.step == 3:
            os.kill(os.getpid(), signal.SIGTERM)

    whole = train("whole", "ctnn")
    monkeypatch.setattr(Member, "advance", interrupted)
    with pytest.raises(SystemExit, match="143"):
        train("resumed", "ctnn")
    resumed = train("resumed", "ctnn")
    assert "from step 3 to 6" in capsys.readouterr().err
    assert same(whole, resumed)
    assert [one.loss for one in resumed[0].history] == [one.loss for one in whole[0].history]


def test_the_best_checkpoint_is_kept_and_every_one_is_plotted(train, monkeypatch, tmp_path):
    scores, seen = iter([0.25, 0.75, 0.5]), []

    def validate(self, network, score_type):
        seen.append({name: value.clone() for name, value in network.state_dict().items()})
        return next(scores)

    monkeypatch.setattr(Validation, "__call__", validate)
    kept = train("run", "cnn")
    assert [same(kept, (None, state)) for state in seen] == [False, True, False]
    curve = EventAccumulator(str(tmp_path / "run/stage/cnn")).Reload().Scalars("validation F1")
    assert [(point.step, point.value) for point in curve] == [(2, 0.25), (4, 0.75), (6, 0.5)]


def test_a_diverging_loss_says_what_to_do(train):
    with pytest.raises(InputError, match=r"loss became (nan|inf).*Lower learning_rate"):
        train("run", "ctnn", rate=1e38)
