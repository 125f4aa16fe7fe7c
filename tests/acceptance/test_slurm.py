"""The demo through a real SLURM. Run pytest under slurm_cluster.sh."""

import os
import re
import subprocess
import time

import pytest
from projects import Project

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="run it under slurm_cluster.sh"),
]
QUICK = "--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"
FEW_THREADS = "--max-threads", "1"


def test_the_demo_survives_a_cancelled_training_and_an_edited_config(tmp_path):
    project, log = Project(tmp_path).configure({"preset": "demo"}), tmp_path / "output.txt"
    with log.open("w") as output:
        process = project.start(
            "run", "--workflow-profile", "slurm", "--resources", "gpu=2", *QUICK, *FEW_THREADS, stdout=output
        )
    try:
        training = tmp_path / "results/logs/fbcrnn1/train_0.log"
        while not (training.exists() and "training from step" in training.read_text()):
            assert process.poll() is None, log.read_text()[-4000:]
            time.sleep(0.2)
        project.configure({"preset": "demo", "tcsed": {"steps": 1}})
        [job] = re.findall(r"SLURM jobid (\d+) \(log: \S*rule_train_fbcrnn1_0", log.read_text())
        time.sleep(2)
        subprocess.run(["scancel", job], check=True)
        assert process.wait(3600) == 0, log.read_text()[-4000:]
    finally:
        process.kill()
    logs = {
        str(path.relative_to(tmp_path)): path.read_text()
        for path in tmp_path.glob("results/logs/*/train_*.log")
    }
    print(training.read_text(), "eval collar F1:", project.metrics()["eval"]["collar_f1"])
    assert re.search(r"training from step [1-9]", training.read_text())
    assert {gpu for text in logs.values() for gpu in re.findall(r"GPU (\d)", text)} == {"0", "1"}
    assert not any("from step 0 to 1\n" in text for text in logs.values())
    assert project.metrics()["eval"]["collar_f1"] >= 0.6
