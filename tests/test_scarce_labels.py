"""With very few labels the detector learns from all, but is tuned and validated on networks that did not."""

import numpy as np
import pytest
import soundfile

from sedlib.config.settings import Config
from sedlib.recipes.plan import Plan


def plan_with(root, events, **settings):
    soundfile.write(root / "pond.wav", np.zeros(1000 * (events + 1)), 1000)
    (root / "pond.txt").write_text("".join(f"{second}\t{second + 0.3}\tfrog\n" for second in range(events)))
    return Plan(Config(data={"root": root, "labelled": "some"}, best={"rounds": 1}, **settings))


def heard_validation(plan, raw_scores):
    """Whether the networks behind a file of scores, or any that taught them, trained on validation."""
    system = plan.systems[raw_scores.removeprefix("results/").removesuffix("/validation/raw.h5")]
    return any("validation" in stage.labels or stage.teacher for stage in map(plan.stage_of, system.members))


@pytest.mark.parametrize("name", ["best", "compact", "stages/best1", "stages/best0_all-0"])
def test_scarce_labels_all_train_and_validation_stays_unheard(tmp_path, name):
    plan = plan_with(tmp_path, 8)
    system = plan.systems[name]
    assert all("validation" in plan.stage_of(member).labels for member in system.members)
    assert not heard_validation(plan, system.raw_scores("validation"))
    assert "best0/" not in system.raw_scores("eval")


def test_an_experiment_is_validated_by_its_own_first_stage(tmp_path):
    plan = plan_with(
        tmp_path, 8, preset="laptop", seeds=1, experiments={"plain": {"best": {"edge_weight": 0}}}
    )
    [variant] = (one for one in plan.comparison.parts.systems if one.name.startswith("variants/best@"))
    assert variant.raw_scores("validation").startswith("results/variants/stages/best0@")
    assert not heard_validation(plan, variant.raw_scores("validation"))


def test_with_enough_labels_no_stage_trains_on_validation(tmp_path):
    plan = plan_with(tmp_path, 20)
    assert not any("validation" in stage.labels for stage in plan.stages.values())
    assert not any(system.validated_by for system in plan.systems.values())
