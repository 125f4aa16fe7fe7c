"""Jobs that a real SLURM pre-empts or purges, and bad input there. Run pytest under slurm_cluster.sh."""

import os
import re
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
from projects import CLIPS, TINY, Project

from sedlib.config.data import DemoSettings
from sedlib.data.synthesis.demo import write_demo

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.skipif("SLURM_CONF" not in os.environ, reason="run it under slurm_cluster.sh"),
]
ON_SLURM = "--workflow-profile", "slurm", "--max-threads", "1", "--latency-wait", "2"
QUICK = "--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"
BASE = TINY | {"data": {"root": "data"}, "compute": {"gpus": 0}}
MEMBER, CLIPS_TABLE = "results/models/fbcrnn0/0.safetensors", "results/data/eval/clips.tsv"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A project in which a change of steps reruns only the training."""
    project = Project(tmp_path_factory.mktemp("prepared")).configure(BASE)
    write_demo(project.folder / "data", DemoSettings(clips=CLIPS))
    project.run(MEMBER, CLIPS_TABLE)
    return project


@pytest.fixture
def project(prepared, tmp_path):
    return Project(shutil.copytree(prepared.folder, tmp_path / "project"))


class Submission:
    def __init__(self, process, log):
        self.process, self.log = process, log

    @property
    def jobs(self):
        return re.findall(r"submitted with SLURM jobid (\d+)", self.log.read_text())

    def wait_for(self, condition):
        deadline = time.monotonic() + 600
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()[-4000:]
            time.sleep(0.5)
        return found

    def ends_with(self, status):
        assert self.process.wait(900) == status, self.log.read_text()[-4000:]
        assert "Traceback" not in self.log.read_text()


@contextmanager
def submitted(project, *arguments):
    log = project.folder / "output.txt"
    with log.open("w") as output:
        process = project.start("run", *arguments, *ON_SLURM, *QUICK, stdout=output)
    try:
        yield Submission(process, log)
    finally:
        process.kill()
        subprocess.run(["scancel", "--me"], check=True)


def state(job):
    query = ["squeue", "--states=all", "--noheader", "--format=%i %T"]
    return dict(map(str.split, subprocess.check_output(query, text=True).splitlines())).get(job)


def take_the_node(seconds):
    command = ["sbatch", "--partition=urgent", "--exclusive", "--output=/dev/null", "--parsable"]
    return subprocess.check_output([*command, f"--wrap=sleep {seconds}"], text=True).strip()


@pytest.mark.parametrize(
    ("partition", "after", "submissions"), [("main", "PREEMPTED", 2), ("requeue", "PENDING", 1)]
)
def test_a_preempted_training_resumes_and_ends(project, partition, after, submissions):
    project.configure(BASE, {"fbcrnn": {"steps": 600}})
    training = project.folder / "results/logs/fbcrnn0/train_0.log"
    training.unlink()
    with submitted(project, MEMBER, "--set-resources", f"train_fbcrnn0_0:slurm_partition={partition}") as run:
        run.wait_for(lambda: training.exists() and "training from step 0 " in training.read_text())
        time.sleep(1)
        take_the_node(5)
        run.wait_for(lambda: state(run.jobs[0]) == after)
        run.ends_with(0)
        print(training.read_text())
        assert len(run.jobs) == submissions
    assert re.search(r"training from step [1-9]\d* to 600", training.read_text())
    assert not project.planned(MEMBER)


@pytest.mark.parametrize(("fate", "submissions"), [("done", 1), ("cancelled", 2)])
def test_a_job_that_slurm_forgot_is_judged_by_its_outputs(project, fate, submissions):
    """The cancelled job never starts, so the table of the run before is all that there is."""
    (project.folder / "data/audio/eval/eval/eval_00001.wav").unlink()
    project.configure(BASE, {"data": {"skip_missing": True}})
    blocker = take_the_node(600)
    with submitted(project, CLIPS_TABLE) as run:
        [job] = run.wait_for(lambda: run.jobs)
        time.sleep(1)
        run.process.send_signal(signal.SIGSTOP)
        shutil.rmtree(project.folder / "data/metadata")  # a job keeps to what its run read
        subprocess.run(["scancel", *[job] * (fate == "cancelled"), blocker], check=True)
        run.wait_for(lambda: state(job) is None)
        run.process.send_signal(signal.SIGCONT)
        run.ends_with(0)
        assert len(run.jobs) == submissions
    table = (project.folder / CLIPS_TABLE).read_text()
    assert "eval_00000.wav" in table
    assert "eval_00001.wav" not in table


def test_bad_input_is_submitted_once(project):
    clip = project.folder / "data/audio/eval/eval/eval_00001.wav"
    clip.write_bytes(clip.read_bytes()[:5000])
    with submitted(project, CLIPS_TABLE) as run:
        run.ends_with(1)
        assert len(run.jobs) == 1
    assert re.match(r"error: .*eval_00001.wav", run.log.read_text().splitlines()[-1])
