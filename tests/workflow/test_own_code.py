"""A project's own code: how it is chosen, what an edit reruns, and how it reaches the jobs."""

import json
import os
from pathlib import Path

import pytest
from projects import Project

from sedlib import InputError
from sedlib.config.experiments import variant_of
from sedlib.config.load import load_config
from sedlib.jobs import own_code
from sedlib.jobs.calls import spec
from sedlib.recipes.plan import Plan
from sedlib.recipes.trial import own_code_faults

SOURCE = """\
from torch import nn

from sedlib.models.recurrent import BiGru


class Net(nn.Module):
    def __init__(self, bands, classes, width=4):
        super().__init__()
        self.gru, self.output = BiGru(bands, width, 1), nn.Linear(2 * width, classes)

    def forward(self, features, frames):
        return self.output(self.gru(features, frames))


def squared(logits, targets):
    return (logits.sigmoid() - targets) ** 2
"""
NET = {"name": "Net", "options": {"width": 6}}
SETTINGS = {"code": "ideas.py", "best": {"own_loss": "squared"}, "compact": {"own_network": NET}}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    Project(tmp_path).configure(SETTINGS)
    Path("ideas.py").write_text(SOURCE)


def plan(**overrides):
    return Plan(load_config(Path("config.yaml"), overrides))


def specs(starts_a_run=True, **overrides):
    methods = {name: stage.method for name, stage in plan(**overrides).stages.items()}
    if starts_a_run:
        own_code.share(list(methods.values()))
    return {name: spec("train", **own_code.identity(method)) for name, method in methods.items()}


@pytest.mark.parametrize(
    ("old", "new", "stages"),
    [
        ("class Net", "# a comment\nclass Net", set()),
        ("width, 1)", "width, 2)", {"compact"}),
        ("** 2", "** 4", {"best0", "best1"}),
    ],
)
def test_an_edit_changes_the_trainings_that_use_it(old, new, stages):
    before = specs()
    Path("ideas.py").write_text(SOURCE.replace(old, new))
    assert {name for name, _ in specs().items() - before.items()} == stages


def test_renaming_the_file_or_resizing_the_unused_network_changes_nothing():
    before = specs()
    Path("ideas.py").rename("other.py")
    assert specs(code="other.py", compact={"network": {"gru": 5}}) == before


def test_the_parts_of_sedlib_that_it_imports_count_too():
    specs()
    stages = plan().stages
    assert "sedlib.models.recurrent" in own_code.identity(stages["compact"].method)["modules"]
    assert "sedlib.models.recurrent" not in own_code.identity(stages["best0"].method)["modules"]


def test_a_job_that_plans_again_gets_the_code_of_its_run():
    """As on a cluster, while the user goes on editing."""
    before = specs()
    Path("ideas.py").write_text("half an edit (")
    own_code._read.cache_clear()
    assert specs(starts_a_run=False) == before
    choice, fingerprints = plan().config.compact.own_network, json.loads(before["compact"])["own_code"]
    assert own_code.chosen(choice, fingerprints)(bands=3, classes=2).output.in_features == 12


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (None, None),
        ("Net", NET),
        ("Other", {"name": "Other", "options": {}}),
        ({"name": "Other"}, {"name": "Other", "options": {}}),
        ({"options": {"depth": 2}}, {"name": "Net", "options": {"width": 6, "depth": 2}}),
    ],
)
def test_an_experiment_keeps_the_options_only_of_the_same_name(given, expected):
    config = load_config(Path("config.yaml"), {"experiments": {"x": {"compact": {"own_network": given}}}})
    assert variant_of(config, "x").config.compact.model_dump()["own_network"] == expected


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"code": None}, "best names squared, but not its file"),
        ({"code": "idea.py"}, r"idea\.py: there is no such code file"),
        ({"best": {"own_loss": "square"}}, "defines no class or function 'square'; it has Net, squared"),
        ({"best": {"own_loss": {"option": {}}}}, "did you mean options"),
    ],
)
def test_a_wrong_choice_stops_the_run_at_its_start(overrides, message):
    with pytest.raises(InputError, match=message):
        specs(**overrides)


def test_check_tries_the_code(tmp_path):
    assert own_code_faults(plan()) == []
    (fault,) = own_code_faults(plan(compact={"own_network": {"options": {"widht": 2}}}))
    assert "ideas.py, line 7, Net: TypeError" in fault and "widht" in fault
    Path("ideas.py").write_text(SOURCE.replace("- targets", "- target"))
    assert "ideas.py, line 16, in squared: NameError" in Project(tmp_path).sedlib("check", status=2)
