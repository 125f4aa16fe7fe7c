"""Does the fast path cost accuracy? `python benchmarks/parity.py PROJECT [SEED...]`.

PROJECT has its sets prepared by `sedlib run results/features`. This trains a small `best` network on the fast
path and in plain float32 PyTorch, and scores both on validation.
"""

import json
import sys
from functools import partial

from plain import DEVICE, seconds

import sedlib
from sedlib.util.memory import tune_memory
from sedlib.util.speed_ups import SpeedUp, without

METRICS = "psds1", "psds2", "collar_f1"
SMALL = {"conv2d": [16, 32, 48, 64], "projection": 128, "gru": 64}


def measure(project: sedlib.Project, seed: int, fast: bool) -> None:
    settings, members = project.settings(steps=2400, validations=1, network=SMALL), []
    train = partial(sedlib.train, "bicrnn", project.sets, settings, seed=seed, device=DEVICE)
    with without([] if fast else SpeedUp):
        took = seconds(lambda: members.extend(train()))
        entry = project.evaluate(project.tune(members, DEVICE))
    figures = {name: round(entry[name], 3) for name in METRICS}
    print(json.dumps({"seed": seed, "fast": fast, "seconds": round(took), **figures}), flush=True)


if __name__ == "__main__":
    tune_memory()
    opened = sedlib.Project.open(sys.argv[1])
    for number in map(int, sys.argv[2:] or "01"):
        for is_fast in True, False:
            measure(opened, number, is_fast)
