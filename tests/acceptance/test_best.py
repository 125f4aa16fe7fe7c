"""The accuracy of results/best and results/compact. SEDLIB_ESC10 is the folder of the ESC10-SED corpus."""

import json
import os
import time
from statistics import fmean

import pytest
import torch
from projects import Project

pytestmark = pytest.mark.acceptance
needs_corpus = pytest.mark.skipif("SEDLIB_ESC10" not in os.environ, reason="SEDLIB_ESC10 is not set")
METRICS = "psds1", "psds2", "collar_f1"
DENSE = {
    "preset": "laptop",
    "demo": {
        "seconds": 10,
        "event_seconds": [0.08, 0.4],
        "most_events": 30,
        "clips": {"synthetic": 200, "weak": 80, "unlabelled": 400, "validation": 100, "eval": 100},
    },
    "best": {"members": 1, "steps": 1000},
    "baseline": {"steps": 1300, "selects_on": "real"},
}


def seconds_for(project, *arguments, **options):
    start = time.monotonic()
    project.run(*arguments, **options)
    return time.monotonic() - start


def on_esc10(folder, **settings):
    return Project(folder).configure({"data": {"root": os.environ["SEDLIB_ESC10"]}, **settings})


@needs_corpus
def test_a_laptop_beats_the_official_baseline_and_compact_keeps_up(tmp_path):
    projects = [on_esc10(tmp_path / str(seed), preset="laptop", seed=seed) for seed in range(2)]
    for project in projects:
        print(f"{seconds_for(project) / 60:.1f} minutes")
        project.run("results/compact")
        best, compact = (project.metrics(name)["eval"]["psds1"] for name in ("best", "compact"))
        assert compact >= 0.95 * best
    for name, least in zip(METRICS, (0.43, 0.56, 0.47), strict=True):
        assert fmean(project.metrics("best")["eval"][name] for project in projects) >= least, name


@needs_corpus
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_short_run_on_a_gpu(tmp_path):
    project = on_esc10(tmp_path, preset="best", best={"steps": 4000, "rounds": 2})
    gpus = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0")}
    print(f"{seconds_for(project, '--cores', 'all', environment=gpus) / 60:.1f} minutes")
    for name, least in zip(METRICS, (0.63, 0.73, 0.60), strict=True):
        assert project.metrics("best")["eval"][name] >= least, name


def test_the_recipe_beats_the_baseline_on_short_dense_events(tmp_path):
    """The steps give the baseline about as much time, on one core."""
    project, scores = Project(tmp_path).configure(DENSE), {}
    project.run(*(f"results/features/{name}/statistics.json" for name in ("default", "baseline")))
    for system in "best", "baseline":
        start = os.times().children_user
        project.run(f"results/{system}/eval/metrics.json", "--cores", "1")
        took = os.times().children_user - start
        scores[system] = json.loads((tmp_path / f"results/{system}/eval/metrics.json").read_text())
        print(
            system, f"{took:.0f} s of CPU time", *(f"{name} {scores[system][name]:.3f}" for name in METRICS)
        )
    for name in METRICS:
        assert scores["best"][name] > scores["baseline"][name], name
