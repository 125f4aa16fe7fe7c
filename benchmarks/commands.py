"""Time the commands and the workflow's jobs on inputs of several shapes, in CPU seconds of one thread.

The audio is noise at 1 kHz and the network is tiny, so what shows is the cost of starting, and of each file,
row, frame and class. Arguments name the cases.
"""

import os
import re
import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile
import yaml

from sedlib.config.data import DataSettings
from sedlib.data.labels import write_labels
from sedlib.data.records import Clip, Event
from sedlib.jobs.job import DATA_VARIABLE
from sedlib.recipes.layout import SCRIPTS


class Case(NamedTuple):
    """Each of three sets has so many files of this length."""

    files: int
    seconds: int = 10
    classes: int = 10


CASES = {
    "tiny": Case(12, classes=1),
    "short": Case(1168),
    "long": Case(1, 11_680),
    "classes": Case(117, classes=200),
    "large": Case(11_680),
}
RATE, DISTINCT = 1000, 100  # further files are links, which spares the disk
SYNTHETIC, UNLABELLED, VALIDATION = "train/synthetic", "train/unlabelled", "validation/validation"
NETWORK = {"conv2d": [4], "pool": [4], "conv1d": [8], "gru": 8, "gru_layers": 1, "classifier": 8}
CONFIG = {
    "preset": "paper",
    "data": {"root": "data"},
    "audio": {"sample_rate": RATE},
    "features": {"bands": 8, "hop_seconds": 0.064, "window_seconds": 0.064},
    "fbcrnn": {"members": [1, 1], "steps": 2, "validations": 1, "network": NETWORK},
    "tuning": {"context_seconds": [0.2], "median_seconds": [0.45, 1.0]},
}
SYSTEM, TRUTH = "results/stages/fbcrnn0", f"data/metadata/{VALIDATION}.tsv"
AUDIO, SCORES = f"data/audio/{VALIDATION}", f"{SYSTEM}/validation/scores.h5"
DRY_RUN = f"run -n -p --cores 1 {SYSTEM} results/pseudo_labels/fbcrnn0_boundaries/unlabelled.tsv"
ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
    DATA_VARIABLE: DataSettings(root=Path("data")).model_dump_json(),
}


def make_project(folder: Path, case: Case) -> None:
    """A corpus in DESED's layout, with four events in 10 s, and sources for `synthesize`."""
    rng = np.random.default_rng(0)

    def noise(path: Path, seconds: int) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        levels = rng.uniform(0, 0.5, 2 * seconds).repeat(RATE // 2)
        soundfile.write(path, levels * rng.uniform(-1, 1, seconds * RATE), RATE)

    def clip() -> Clip:
        onsets = np.arange(0, case.seconds, 2.5) + rng.uniform(0, 1)
        labels = rng.integers(case.classes, size=len(onsets))
        return Clip(tuple(Event(at, at + 1.2, f"c{n}") for at, n in zip(onsets, labels, strict=True)))

    for name in SYNTHETIC, UNLABELLED, VALIDATION:
        paths = [folder / f"data/audio/{name}/{number}.wav" for number in range(case.files)]
        for number, path in enumerate(paths):
            if number < DISTINCT:
                noise(path, case.seconds)
            else:
                path.hardlink_to(paths[number % DISTINCT])
        if name != UNLABELLED:
            write_labels(folder / f"data/metadata/{name}.tsv", {path.name: clip() for path in paths})
    for name in "background", *(f"events/c{number}" for number in range(case.classes)):
        noise(folder / name / "0.wav", 3)
    (folder / "config.yaml").write_text(yaml.safe_dump(CONFIG))


def steps(folder: Path, case: Case) -> Iterator[tuple[str, list[str]]]:
    """Each step's name, and its arguments to Python. The jobs are those that the dry run prints."""

    def commands(lines: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
        return ((name, ["-m", "sedlib", *line.split()]) for name, line in lines.items())

    yield from commands({"--help": "--help", "init": "init new --data data", "run -n, first": DRY_RUN})
    yield from commands({"check": "check", "run -n": DRY_RUN})
    for script, rest in re.findall(r'SCRIPTS/(\w+)\.py" (.*) 2>&1', (folder / "output.txt").read_text()):
        yield script, ["-P", str(SCRIPTS / f"{script}.py"), *shlex.split(rest)]
    yield from commands(
        {
            "convert": f"convert {TRUTH} -o raven.txt --format raven",
            "detect": f"detect {SYSTEM} {AUDIO} -o events.tsv --scores kept",
            "rethreshold": f"rethreshold {SYSTEM} kept -o again.tsv",
            "export-scores": f"export-scores {SCORES} --array psds1 -o exported",
            "evaluate --scores": f"evaluate --truth {TRUTH} --scores exported",
            "evaluate --events": f"evaluate --truth {TRUTH} --events events.tsv --durations {AUDIO}",
            "plot": f"plot {SYSTEM} {AUDIO}/0.wav -o plot.png",
            "snippets": f"snippets {TRUTH} {AUDIO} -o snippets",
            "synthesize": f"synthesize events background -o mixed --rate {RATE} "
            f"--count {case.files} --seconds {case.seconds}",
        }
    )


def cpu_seconds(folder: Path, arguments: list[str]) -> float:
    before = sum(os.times()[2:4])
    with (folder / "output.txt").open("w") as output:
        command, environment = [sys.executable, *arguments], os.environ | ENVIRONMENT
        failed = subprocess.call(command, cwd=folder, env=environment, stdout=output, stderr=output)
    if failed:
        sys.exit((folder / "output.txt").read_text()[-3000:])
    return sum(os.times()[2:4]) - before


def measure(name: str) -> dict[str, float]:
    """The slowest job of each rule counts."""
    times = Counter[str]()
    with TemporaryDirectory() as scratch:
        make_project(Path(scratch), CASES[name])
        for step, arguments in steps(Path(scratch), CASES[name]):
            if (name, step) == ("large", "official_psds"):  # psds_eval's own time, of several minutes
                Path(scratch, SYSTEM, "validation/psds_eval.json").write_text("{}")
                continue
            times[step] = max(times[step], cpu_seconds(Path(scratch), arguments))
            print(f"{name}: {step} {times[step]:.2f} s", file=sys.stderr)
    return times


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - CASES.keys():
        sys.exit(f"no case {min(unknown)!r}; there are: {', '.join(CASES)}")
    columns = {name: measure(name) for name in sys.argv[1:] or CASES}
    print("| Step |", " | ".join(f"`{name}`" for name in columns), "|\n|---|" + "--:|" * len(columns))
    for row in next(iter(columns.values())):
        cells = (f"{times[row]:.1f}" if row in times else "" for times in columns.values())
        print(f"| `{row}` |", " | ".join(cells), "|")
