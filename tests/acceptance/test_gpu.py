"""Training on a GPU. SEDLIB_ESC10 is the folder of the ESC10-SED corpus."""

import os
import subprocess
import sys

import pytest
import torch
from projects import CHECKOUT, Project

pytestmark = [pytest.mark.acceptance, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
needs_corpus = pytest.mark.skipif("SEDLIB_ESC10" not in os.environ, reason="SEDLIB_ESC10 is not set")
GPU = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0")}


def assert_fast(output):
    assert "Using GPU" in output
    assert "without the speed-up" not in output


def test_make_gpu_passes(tmp_path):
    subprocess.run([sys.executable, CHECKOUT / "benchmarks/gpu.py"], cwd=tmp_path, check=True)


def test_the_demo_learns_in_packs(tmp_path):
    project = Project(tmp_path).configure({"preset": "demo"})
    assert_fast(project.run(environment=GPU))
    assert project.metrics()["eval"]["collar_f1"] >= 0.6


@needs_corpus
def test_best_learns_real_audio_as_well_by_the_fast_path_as_in_plain_pytorch(tmp_path):
    """Networks that differ only in their seed are up to 0.03 apart."""
    best, scores = {"members": 1, "rounds": 0, "steps": 2000}, {}
    for fast in True, False:
        project = Project(tmp_path / str(fast)).configure(
            {
                "preset": "best",
                "data": {"root": os.environ["SEDLIB_ESC10"]},
                "best": best,
                "compute": {"fast": fast},
            }
        )
        assert_fast(project.run("results/best", environment=GPU))
        scores[fast] = project.metrics("best")["validation"]["psds1"]
    assert scores[True] >= max(0.5, scores[False] - 0.04)


@needs_corpus
def test_one_fbcrnn_keeps_up_with_the_authors_code(tmp_path):
    """The figures are pb_sed's mean over two seeds, at the same length of training."""
    fbcrnn = {
        "members": [1],
        "steps": 2711,
        "warmup_share": 200 / 2711,
        "drop_share": 2250 / 2711,
        "validations": 1,
        "repeats": {"weak": 12, "synthetic": 2},
        "augmentation": {"longest_mixture": 1},
    }
    settings = {"fbcrnn": fbcrnn, "tuning": {"context_seconds": [0.22, 0.42, 0.82]}}
    project = Project(tmp_path).configure(
        {"preset": "paper", "data": {"root": os.environ["SEDLIB_ESC10"]}}, settings
    )
    project.run("results/stages/fbcrnn0/metrics.json", environment=GPU)
    scores = project.metrics("stages/fbcrnn0")["eval"]
    for name, theirs in {"psds1": 0.299, "psds2": 0.483, "collar_f1": 0.392}.items():
        assert scores[name] >= theirs - 0.03, name
