"""Does the fast path cost accuracy? `python benchmarks/parity.py PROJECT [SEED...]`, after ingredients.py.

It trains that first row on the fast path and in plain float32 PyTorch, and scores both on validation.
The plain norms ignore no padding, so the clips must all be whole windows.
"""

import json
import os
import sys
from pathlib import Path

from ingredients import METRICS, SHORT
from plain import DEVICE, plain, seconds

from sedlib.config.load import load_config
from sedlib.data.labels import read_labels
from sedlib.data.stores import Store
from sedlib.decoding.decode import detect_events, process
from sedlib.decoding.tuning import tune
from sedlib.inference.ensemble import Ensemble
from sedlib.metrics.summary import summarise
from sedlib.recipes import layout
from sedlib.recipes.plan import Plan
from sedlib.training.clips import TrainingSet
from sedlib.training.optimiser import Optimiser
from sedlib.training.pack import build_members
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut
from sedlib.util.memory import tune_memory
from sedlib.util.speed_ups import SpeedUp, without


def measure(plan: Plan, seed: int, fast: bool) -> None:
    stage = plan.stages["best0"]
    ensemble, shares = Ensemble.of([Path(stage.files[0])]).to(DEVICE), stage.method.shares
    data_spec = ensemble.metadata.data_spec
    sets = [
        TrainingSet(Store(Path(stage.windows(name))), read_labels(Path(table)), **shares[name].model_dump())
        for name, table in stage.labels.items()
    ]
    truth = read_labels(Path(layout.true_labels(stage.selects_on)))
    held_out = HeldOut(Store(Path(stage.windows(stage.selects_on))), truth)
    task = task_of(stage.name, "0", seed, stage.method, data_spec)
    (member,) = build_members([task], data_spec, sets, held_out, DEVICE)
    member.validate = lambda: None
    if not fast:
        member.objective = plain(member.objective)
        member.optimiser = Optimiser.of(member.objective, task.recipe)

    with without([] if fast else SpeedUp):
        took = seconds(lambda: [member.advance() for _ in range(task.recipe.steps)])
        ensemble.members = [member.objective.network.eval()]
        raw_scores = ensemble.score_store(held_out.features, ["tags", "frames"])
    tuning = tune(raw_scores, truth, plan.config.tuning, METRICS)
    scores = {name: process(raw_scores, tuning, name) for name in ("psds1", "psds2")}
    entry = summarise(truth, raw_scores["tags"].durations, events=detect_events(raw_scores, tuning), **scores)
    figures = {name: round(entry[name], 3) for name in METRICS}
    print(json.dumps({"seed": seed, "fast": fast, "seconds": round(took), **figures}), flush=True)


if __name__ == "__main__":
    tune_memory()
    os.chdir(sys.argv[1])
    for number in map(int, sys.argv[2:] or "01"):
        for path in True, False:
            measure(Plan(load_config(Path("config.yaml"), SHORT)), number, path)
