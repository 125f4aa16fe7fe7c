"""What each ingredient of results/best adds on validation: `python benchmarks/ingredients.py PROJECT`.

PROJECT has a config.yaml with `preset: laptop` and the data. A row trains small networks of two seeds,
for a short time. It shows their mean, and half their difference.
"""

import json
import subprocess
import sys
from pathlib import Path

from sedlib.config.load import merge

METRICS = "psds1", "psds2", "collar_f1"
SMALL = {"conv2d": [16, 32, 48, 64], "projection": 128, "gru": 64}
SHORT = {"best": {"members": 2, "steps": 2400, "validations": 1, "network": SMALL}}
UNSPLICED = {"best": {"augmentation": {"splicing": 0}}}
WITHOUT = {
    "cSEBB": {"tuning": {"csebb": False}},
    "edge weights": {"best": {"edge_weight": 0}},
    "Muon, with AdamW in its place": {"best": {"optimiser": "adam", "learning_rate": 0.004}},
    "the contrast plane": {"best": {"network": {"contrast": False}}},
    "superposition": {"best": {"augmentation": {"superposition": 0}}},
    "time stretch": {"best": {"augmentation": {"stretch": 1}}},
    "the equaliser": {"best": {"augmentation": {"equaliser_db": 0}}},
    "reverb": {"best": {"augmentation": {"reverb_seconds": 0}}},
}


def row(project: Path, title: str, systems: list[str], change: dict) -> None:
    files = [f"results/stages/{system}/validation/metrics.json" for system in systems]
    settings = [f"{key}={json.dumps(value)}" for key, value in merge(SHORT, change).items()]
    command = [sys.executable, "-m", "sedlib", "run", *files, "--config", *settings]
    done = subprocess.run(command, cwd=project, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    entries = [json.loads((project / file).read_text()) for file in files]
    cells = []
    for low, *others in (sorted(entry[metric] for entry in entries) for metric in METRICS):
        cells.append(f"{(low + others[0]) / 2:.3f} ± {(others[0] - low) / 2:.3f}" if others else f"{low:.3f}")
    print("|", " | ".join([title, *cells]), "|", flush=True)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    row(folder, "one network on true labels", ["best0-0", "best0-1"], {})
    for name, setting in WITHOUT.items():
        row(folder, f"without {name}", ["best0-0", "best0-1"], setting)
    row(folder, "twice the steps", ["best0-0", "best0-1"], {"best": {"steps": 4800, "fewest_steps": 4800}})
    for number in 1, 2:
        row(
            folder,
            f"after round {number} of self-training",
            [f"best{number}-0", f"best{number}-1"],
            UNSPLICED,
        )
    row(folder, "both networks of round 2 together", ["best2"], UNSPLICED)
