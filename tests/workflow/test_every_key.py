"""Every setting reaches a job, unless it is known to leave all results as they are."""

import atexit
import os
from typing import get_args

import pytest
from projects import CHECKOUT
from pydantic import BaseModel, ValidationError
from snakemake.api import SnakemakeApi
from snakemake.settings.types import ConfigSettings, DAGSettings, OutputSettings, Quietness, ResourceSettings

from sedlib.config.load import load_config
from sedlib.config.merging import OWN_CHOICES, merge
from sedlib.config.settings import Config

BASE = {
    "fbcrnn": {"members": [1, 1]},
    "tcsed": {"architectures": ["ctnn"], "relabellings": 1},
    "encoder": {"feeds": ["tcsed"]},
}
SYSTEMS = {"baseline", "xie_system1", "xie_system2", "xie_system3"}
OURS = {"best", "compact"}
PRETRAINED = {"preset": "paper", "xie_system1": {"members": 1}}
# `preset` only fills in other keys, and `data` counts by content, which test_finished_run.py covers.
# test_comparison.py covers `experiments` and `seeds`, and test_own_code.py `code` and what it offers.
NOT_WALKED = {"preset", "data", "experiments", "seeds", "code"}
NO_EFFECT = {*(f"compute.{key}" for key in ("cluster", "gpus", "pack", "fast", "precision")), "cnn14.url"}
ONE_VALID_VALUE = {f"{system}.augmentation.longest_mixture" for system in SYSTEMS}
OTHER_VALUES = {
    **{f"{system}.quotas": {"weak": 2} for system in OURS},
    "classes": ["alarm", "bird"],
    "cnn14.weights": "elsewhere.pth",
    "encoder.feeds": ["baseline"],
    "tcsed.architectures": ["cnn"],
    **{f"{system}.leave_out": ["weak"] for system in SYSTEMS},
}


def leaves(section, place):
    if not isinstance(section, BaseModel):
        yield place, section
    else:
        for key, value in section:
            if key not in OWN_CHOICES:
                yield from leaves(value, (*place, key))


def candidates(config, place, value):
    if ".".join(place) in OTHER_VALUES:
        return [OTHER_VALUES[".".join(place)]]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, dict):
        return [{key: value[key] + 1} for key in value]
    if isinstance(value, tuple):
        return [[*value[:-1], value[-1] + 1]]
    if isinstance(value, int | float):
        return [value * 0.9, value + 1, 0.5]
    for key in place[:-1]:
        config = getattr(config, key)
    choices = get_args(type(config).model_fields[place[-1]].annotation)
    return [word for part in choices for word in get_args(part) or [part] if isinstance(word, str)] + [
        7000,
        -70,
        "other",
    ]


def change(config, place, value):
    """Overrides that give the key at `place` another valid value."""
    for other in candidates(config, place, value):
        for key in reversed(place):
            other = {key: other}
        try:
            if Config.model_validate(merge(config.model_dump(), other)) != config:
                return other
        except ValidationError:
            continue
    return None


def jobs(overrides, target):
    """Each result file with all that Snakemake compares. Reports only repeat the settings."""
    with SnakemakeApi(OutputSettings(quiet={Quietness.ALL}, dryrun=True)) as api:
        settings = ResourceSettings(cores=1), ConfigSettings(config=overrides)
        dag = api.workflow(*settings, snakefile=CHECKOUT / "Snakefile").dag(DAGSettings(targets={target}))
        workflow = dag.workflow_api._workflow
        workflow._prepare_dag(forceall=False, ignore_incomplete=False, lock_warn_only=True)
        workflow._build_dag()
        made = [job for job in workflow.dag.jobs if job.rule.name != "report"]
        return {(str(path), job.params.spec, *map(str, job.input)) for job in made for path in job.output}


@pytest.mark.parametrize("section", sorted(Config.model_fields.keys() - NOT_WALKED))
def test_each_key_reruns_something(section, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr(atexit, "register", lambda function: function)
    base = merge(BASE, PRETRAINED if section == "cnn14" else {})
    config = load_config(CHECKOUT / "config.yaml", base)
    target = "results/" + (
        section if section in SYSTEMS | OURS else "xie_system1" if section == "cnn14" else "tcsed_ensemble"
    )
    target = "results/tables" if section == "demo" else target
    before = jobs(base, target)
    for place, value in leaves(getattr(config, section), (section,)):
        key, other = ".".join(place), change(config, place, value)
        assert (other is None) == (key in ONE_VALID_VALUE), key
        rerun = {path for path, *_ in jobs(merge(base, other or {}), target) - before}
        assert bool(rerun) == (key not in NO_EFFECT | ONE_VALID_VALUE), key
        if rerun and section in {*SYSTEMS, *OURS, "seed", "fbcrnn", "tcsed"} and "published" not in key:
            assert any(path.startswith("results/models/") for path in rerun), key
