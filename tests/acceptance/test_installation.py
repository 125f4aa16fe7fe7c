"""The demo from an installed package, outside the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from projects import CHECKOUT

pytestmark = pytest.mark.acceptance
OUTSIDE = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}


def call(*command, folder=None):
    return subprocess.run(
        command, cwd=folder, env=OUTSIDE, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def assert_the_demo_finished(project):
    score = json.loads((project / "results/tcsed_ensemble/metrics.json").read_text())["eval"]["collar_f1"]
    print(f"{project}: eval collar F1 {score:.3f}")
    assert score >= 0.6
    assert (project / "results/tcsed_ensemble/report.html").exists()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip_with_current_pandas_and_numpy(tmp_path, source):
    tools, project = tmp_path / "my énv/bin", tmp_path / "mon café"
    call(sys.executable, "-m", "venv", tools.parent)
    package = f"git+{CHECKOUT.as_uri()}"
    if source == "wheel":
        call(tools / "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
        [package] = tmp_path.glob("*.whl")
    [torch] = (pin for pin in (CHECKOUT / "envs/pins.txt").read_text().split() if pin.startswith("torch=="))
    call(tools / "pip", "install", package, torch, "pandas>=3", "numpy>=2.4")
    call(tools / "sedlib", "init", project)
    call(tools / "sedlib", "run", "--cores", "2", folder=project)
    assert_the_demo_finished(project)


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_the_conda_environment(tmp_path):
    call(
        "micromamba", "create", "--yes", "--prefix", tmp_path / "env", "--file", CHECKOUT / "envs/sedlib.yaml"
    )
    call("git", "clone", CHECKOUT, tmp_path / "clone")
    call(
        "micromamba",
        "run",
        "--prefix",
        tmp_path / "env",
        "snakemake",
        "--cores",
        "2",
        folder=tmp_path / "clone",
    )
    assert_the_demo_finished(tmp_path / "clone")
