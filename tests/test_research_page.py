"""The example of docs/research.md in miniature, from a wheel that is installed outside the checkout."""

import csv
import os
import re
import subprocess
import sys

import pytest
import torch
import yaml
from projects import CHECKOUT, CLIPS, jobs_in, trained_in
from safetensors.torch import load_file

from sedlib import InputError, Project
from sedlib.config.merging import merge

PAGE = (CHECKOUT / "docs/research.md").read_text()
INIT, COMPARE, DETECT = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
IDEAS, NOTEBOOK, FROM_FOLDER, DICE = re.findall(r"```python\n(.*?)```", PAGE, re.S)
EXPERIMENTS, KEPT = re.findall(r"```yaml\n(.*?)```", PAGE, re.S)
MINIATURE = {
    "demo": {"clips": CLIPS},
    "best": {"steps": 3, "validations": 1, "batch_size": 4, "members": 1, "rounds": 0},
    "tuning": {"csebb": False},
}
AS_THE_WORKFLOW = """
from safetensors.torch import save_file
opened, network = sedlib.Project.open("."), partial(DilatedCnn, width=48)
(member,) = sedlib.train(network, opened.sets, opened.settings(), loss=focal)
save_file(member.weights, "notebook.safetensors")
sedlib.train(network, opened.sets, opened.settings(), loss=dice)
print(sedlib.__file__)
"""

pytestmark = pytest.mark.acceptance


class Study:
    def __init__(self, root):
        self.site, self.folder = root / "site", root
        install = ["pip", "install", "--quiet", "--no-deps", "--target", self.site, CHECKOUT]
        subprocess.run([sys.executable, "-m", *install], check=True)
        self.shell(INIT)
        self.folder = root / "study"

    def call(self, *command, status=0):
        path = os.pathsep.join([str(self.site / "bin"), os.environ["PATH"]])
        environment = os.environ | {"PYTHONPATH": str(self.site), "PATH": path, "CUDA_VISIBLE_DEVICES": ""}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        done = subprocess.run(command, cwd=self.folder, env=environment, **pipes)
        assert done.returncode == status and "Traceback" not in done.stdout, done.stdout[-6000:]
        return done.stdout

    def shell(self, script, status=0):
        return self.call("bash", "-ec", script, status=status)

    def configure(self, settings):
        path = self.folder / "config.yaml"
        path.write_text(yaml.safe_dump(merge(yaml.safe_load(path.read_text()), settings), sort_keys=False))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("research"))
    (study.folder / "ideas.py").write_text(IDEAS)
    study.configure(MINIATURE | yaml.safe_load(EXPERIMENTS))
    study.comparing = study.shell(COMPARE)
    study.configure(merge(yaml.safe_load(KEPT), {"best": {"rounds": 1}}))
    study.detecting = study.shell(DETECT.replace("run results/best", "run results/best/detector.sed"))
    return study


def test_the_own_network_is_compared_with_best_over_two_seeds(study):
    assert study.comparing.count("training from step 0 to 3") == 4
    with (study.folder / "results/comparison/runs.csv").open() as file:
        rows = [list(row.values())[:2] for row in csv.DictReader(file)]
    assert rows == [["best", "0"], ["best", "1"], ["dilated", "0"], ["dilated", "1"]]
    assert "dilated" in (study.folder / "results/comparison/table.md").read_text()


def test_the_kept_network_goes_on_to_self_training_and_detects_only_with_its_code(study):
    assert trained_in(study.detecting) == {"best1/0"}
    assert (study.folder / "events.tsv").read_text().startswith("filename\tonset")
    refusal = study.shell("sedlib detect results/best demo_data/audio/eval", status=2)
    assert "--code FILE" in refusal and "damaged" not in refusal


def test_the_notebook_trains_what_the_workflow_trains(study):
    short = FROM_FOLDER.replace("project.settings()", "project.settings(steps=2, validations=1)")
    output = study.call(sys.executable, "-c", "\n".join([NOTEBOOK, short, DICE, AS_THE_WORKFLOW]))
    assert str(study.site / "sedlib") in output
    assert (study.folder / "dilated.sed").exists() and (study.folder / "stock.sed").exists()
    ours, workflows = (
        load_file(study.folder / name)
        for name in ("notebook.safetensors", "results/models/best0/0.safetensors")
    )
    torch.testing.assert_close(ours, workflows)


def test_an_edit_reruns_the_training_and_a_comment_nothing(study):
    def planned(source):
        (study.folder / "ideas.py").write_text(source)
        return jobs_in(study.shell("sedlib run -n results/best/detector.sed"))

    assert "Compute the features of eval" in jobs_in(study.shell("sedlib run -n results/features"))
    edited = planned(IDEAS.replace("(2, 4, 8)", "(2, 4)"))
    assert any(job.startswith("Train best0/0") for job in edited)
    assert not [
        job for job in edited if job.startswith(("Generate", "Check the", "List", "Resample", "Compute"))
    ]
    assert not planned(f"# a comment\n{IDEAS}")


def test_features_of_other_settings_are_refused(study):
    project = Project.open(study.folder)
    assert list(project.sets.training) == ["synthetic", "unlabelled", "weak"]
    config = study.folder / "config.yaml"
    written = config.read_text()
    for change in {"features": {"low_hz": 400}}, {"audio": {"clip_seconds": 2}}:
        study.configure(change)
        with pytest.raises(InputError, match=r"other audio or feature settings.*results/features"):
            Project.open(study.folder)
        config.write_text(written)
