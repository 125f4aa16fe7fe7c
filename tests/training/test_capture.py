"""A CUDA graph can hold an update only if it never reads a value and keeps to its device.

Tensors on the meta device have no values and do not mix with others, so they show both without a GPU.
"""

from contextlib import nullcontext

import numpy as np
import pytest
import torch
from stand_ins import DATA_SPEC, audio_store, render

from sedlib.config.audio import AudioSettings
from sedlib.config.method import Method
from sedlib.config.systems import BASELINE_FEATURES, CNN14_FEATURES, SPEC_AUGMENT
from sedlib.config.training import Recipe
from sedlib.data.records import Clip, Event
from sedlib.data.stores import Store, write_features
from sedlib.training.augment import Augmenter, Draw
from sedlib.training.clips import Pool, TrainingSet
from sedlib.training.objectives import build_objective
from sedlib.training.sampler import KindSampler
from sedlib.training.targets import TargetEncoder
from sedlib.training.task import task_of

TEACHER = "mean_teacher", {"ramp_steps": 5, "consistency": 2, "decay": 0.9}


@pytest.mark.parametrize(
    ("architecture", "sizes", "features", "objective"),
    [
        ("baseline", {"conv2d": [2, 2], "gru_layers": 1}, BASELINE_FEATURES, TEACHER),
        (
            "cbam",
            {"blocks": [2, 2], "residual": [3], "gru_layers": 1, "frozen": True},
            CNN14_FEATURES,
            TEACHER,
        ),
        ("cnn14", {"blocks": [2, 2]}, CNN14_FEATURES, ("tagging", {})),
    ],
)
def test_an_update_reads_no_value(tmp_path, monkeypatch, architecture, sizes, features, objective):
    short, clips = AudioSettings(sample_rate=1000, clip_seconds=0.16), {"a": Clip((Event(0, 0.1, "low"),))}
    data_spec = DATA_SPEC.model_copy(update={"features": features, "audio": short})
    audio = audio_store(tmp_path / "a.h5", {"a": render(clips["a"], 0.16)}, short)
    write_features(tmp_path / "e.h5", [np.ones((2, 3), np.float16)], audio.index)
    augmentation = SPEC_AUGMENT.model_copy(update={"level_jumps": 0.5, "clicks": 0.5, "noise": 0.1})
    recipe = Recipe(mixup=1, augmentation=augmentation)
    method = Method(
        architecture=architecture, sizes=sizes, objective="", recipe=recipe, shares={}, embedding_seconds=0.08
    )
    network_spec = task_of("stage", "0", 0, method, data_spec, 3).network_spec
    sets = [TrainingSet(audio, clips, embeddings=Store(tmp_path / "e.h5"))]
    pool, front_end = (
        Pool(sets, TargetEncoder(data_spec.classes, features.hop_seconds), 160),
        data_spec.front_end(),
    )
    sampler = KindSampler(pool.kind, [1, 0, 0], 2)
    augmenter = Augmenter(pool, sampler, front_end.to("meta"), recipe, network_spec.embeddings.span)
    learner = build_objective(objective[0], network_spec.build(), objective[1]).to("meta")
    draw, length = augmenter.draw(np.random.default_rng(0), 0)

    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # it knows no meta device
    loss = learner(augmenter.apply(Draw(*(tensor.to("meta") for tensor in draw)), length))
    torch.autograd.grad(loss, [weight for weight in learner.parameters() if weight.requires_grad])
    learner.after_update()
    assert loss.is_meta and loss.shape == ()
