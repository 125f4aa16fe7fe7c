"""Time training steps beside plain float32 PyTorch, and check that both give the same loss.

Our time includes drawing each batch and augmenting it. The baseline gets the same batches ready-made.
On a GPU we train a pack of four. Arguments name other cases, such as `paper:tcsed2_0/crnn`.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from plain import DEVICE, plain, seconds

from sedlib.config.load import PRESETS, load_config
from sedlib.data.records import Clip, Event
from sedlib.data.stores import Store, write_audio, write_features
from sedlib.data.windows import window_length
from sedlib.models.front_end import Statistics
from sedlib.models.weights import DataSpec
from sedlib.recipes.plan import Plan
from sedlib.training.batch import Batch
from sedlib.training.clips import TrainingSet
from sedlib.training.member import Member
from sedlib.training.pack import build_members
from sedlib.training.train import PreparedSets, tasks_for
from sedlib.training.validation import HeldOut
from sedlib.util.hardware import reduced_precision
from sedlib.util.memory import tune_memory

CLASSES = tuple("abcdefghij")
OTHERS = "tcsed2_0/cnn", "tcsed2_0/crnn", "tcsed2_0/ctnn", "baseline/0", *(f"xie_system{n}/0" for n in "123")
CASES = {
    "cpu": ["paper:fbcrnn0/0", "laptop:fbcrnn0/0", "laptop:best0/0"],
    "cuda": [f"paper:{member}" for member in ("fbcrnn0/0", *OTHERS)] + ["best:best0/0"],
}
PACK, STEPS = (4, 40) if DEVICE.type == "cuda" else (1, 4)


def pack_for(case: str, folder: Path) -> list[Member]:
    preset, stage_name, member = case.replace(":", "/").split("/")
    plan = Plan(load_config(PRESETS / f"{preset}.yaml", {"preset": preset}))
    stage, audio, rng = plan.stages[stage_name], plan.config.audio, np.random.default_rng(0)
    features = plan.front_ends[stage.front_end]
    statistics = Statistics(mean=(2.0,) * features.bands, std=(2.0,) * features.bands, quiet_peak=0)
    data_spec = DataSpec(classes=CLASSES, audio=audio, features=features, statistics=statistics)
    labels = {str(n): Clip((Event(n % 7, n % 7 + 2, CLASSES[n % 10]),)) for n in range(60)}
    write_audio(
        folder / "a.h5", {n: [rng.standard_normal(window_length(audio), np.float32)] for n in labels}, audio
    )
    store = Store(folder / "a.h5")
    if stage.spectral:
        write_features(folder / "f.h5", map(data_spec.front_end().extract, store), store.index)
        store = Store(folder / "f.h5")
    method = stage.method
    if method.recipe.trains_on == "features":  # or so few clips would shorten the training
        method = method.model_copy(update={"recipe": method.recipe.model_copy(update={"epochs": 1e6})})
    sets = PreparedSets(
        data_spec, dict.fromkeys(method.shares, TrainingSet(store, labels)), HeldOut(store, labels)
    )
    tasks = [
        task
        for seed in range(PACK)
        for task in tasks_for(method.architecture, sets, method, None, [member], seed, stage_name)
    ]
    return build_members(tasks, data_spec, sets.drawn_by(method), sets.validation, DEVICE)


def batch_of(member: Member, step: int) -> Batch:
    rng = member.random(step + 1)
    rng.integers(2**63)
    draw, length = member.augmenter.draw(rng, step)
    return member.augmenter.apply(type(draw)(*(tensor.to(DEVICE) for tensor in draw)), length)


def first_steps(pack: list[Member], steps: int) -> None:
    """Every call draws the same batches."""
    for step in range(steps):
        for member in pack:
            member.step = step
            member.advance()


def measure(case: str, pack: list[Member]) -> float:
    first, baseline = pack[0], plain(pack[0].objective)
    optimiser = torch.optim.Adam([weight for weight in baseline.parameters() if weight.requires_grad], 1e-5)
    batches = [batch_of(first, step) for step in range(STEPS)]
    unpadded = replace(batches[0], frames=torch.full_like(batches[0].frames, batches[0].features.shape[1]))
    with torch.no_grad():
        expected = baseline(unpadded).item()
        with reduced_precision(DEVICE):
            np.testing.assert_allclose(first.objective(unpadded).item(), expected, rtol=0.03)

    ours = partial(first_steps, pack, STEPS)

    def theirs() -> None:
        for batch in batches:
            optimiser.zero_grad()
            baseline(batch).backward()
            optimiser.step()
            baseline.after_update()

    setup, _ = seconds(ours), seconds(theirs)
    fast, slow = 1000 * seconds(ours) / STEPS / PACK, 1000 * seconds(theirs) / STEPS
    print(
        f"{case}: {fast:.1f} ms a model and step, plain {slow:.1f} ms; first pass {setup:.1f} s", flush=True
    )
    return round(slow / fast, 2)


if __name__ == "__main__":
    tune_memory()
    speedups = {}
    for name in sys.argv[1:] or CASES[DEVICE.type]:
        with TemporaryDirectory() as scratch:
            speedups[name] = measure(name, pack_for(name, Path(scratch)))
    print(json.dumps({"device": DEVICE.type, "speedups": speedups}))
