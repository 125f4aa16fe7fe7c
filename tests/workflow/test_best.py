"""results/best and results/compact, through the workflow."""

import numpy as np
import pytest
from projects import CLIPS, SHORT_BEST, TINY, Project, trained_in

from sedlib.config.load import PRESETS, load_config
from sedlib.data.stores import Store
from sedlib.inference.ensemble import Ensemble
from sedlib.recipes.plan import Plan


def plan_of(preset, **settings):
    return Plan(load_config(PRESETS / f"{preset}.yaml", {"preset": preset, **settings}))


@pytest.mark.parametrize(
    ("preset", "target"),
    [("demo", "tcsed_ensemble"), ("paper", "tcsed_ensemble"), ("laptop", "best"), ("best", "best")],
)
def test_the_default_target(preset, target):
    assert plan_of(preset).target == target


def test_each_round_goes_on_from_its_teacher_and_only_then_hears_unlabelled_audio():
    stages = plan_of("laptop").stages
    assert "unlabelled" not in stages["best0"].labels and not stages["best0"].soft_labels
    assert stages["best2"].pretrained == stages["best1"].files
    assert stages["best2"].soft_labels == [
        f"results/stages/best1/{name}/soft_labels.h5" for name in ("unlabelled", "weak")
    ]
    assert stages["compact"].teacher == "stages/best2"


@pytest.mark.parametrize(
    ("settings", "continues"),
    [({}, True), ({"compact": {"network": {"gru": 8}}}, False), ({"encoder": {"feeds": ["best"]}}, False)],
)
def test_compact_starts_from_a_member_only_if_their_networks_are_alike(settings, continues):
    plan = plan_of("laptop", **settings)
    assert bool(plan.stages["compact"].pretrained) == continues
    assert not plan.systems["compact"].embedded


def test_both_targets_give_detectors_and_tuning_retrains_nothing(tmp_path):
    project = Project(tmp_path).configure(TINY, SHORT_BEST, {"demo": {"clips": CLIPS}})
    output = project.run("results/best", "results/compact")
    assert trained_in(output) == {"best0/0", "best1/0", "compact/0"}
    assert "detector.onnx" in output
    project.sedlib("detect", "results/compact", "demo_data/audio/eval/eval", "-o", "found.tsv")
    found, scored = (tmp_path / name for name in ("found.tsv", "results/compact/eval/events.tsv"))
    assert sorted(found.read_text().splitlines()) == sorted(scored.read_text().splitlines())

    teacher = Ensemble.of([tmp_path / "results/models/best0/0.safetensors"])
    scores = teacher.score_store(Store(tmp_path / "results/features/default/weak.h5"), ["frames"])["frames"]
    odds = scores.values.T / (1 - scores.values.T)
    stored = np.vstack(list(Store(tmp_path / "results/stages/best0/weak/soft_labels.h5")))
    np.testing.assert_allclose(stored, odds**3 / (1 + odds**3), rtol=0.02, atol=1e-6)

    planned = project.planned("results/compact", "--config", "tuning={median_seconds: [0.2]}")
    assert planned and not any(job.startswith(("Train", "Label")) for job in planned)
