"""Recipes are functions of the settings and the sets alone."""

from typing import get_args

import pytest

from sedlib.config.load import PRESETS, load_config
from sedlib.config.settings import Preset
from sedlib.recipes import layout
from sedlib.recipes.catalogue import RECIPES
from sedlib.recipes.parts import files_of
from sedlib.recipes.sets import SetInfo, Sets


@pytest.mark.parametrize("preset", get_args(Preset))
@pytest.mark.parametrize("validation", ["strong", "weak"])
@pytest.mark.parametrize("kinds", [["strong"], ["weak"], ["strong", "weak", "unlabelled"]])
def test_each_recipe_makes_all_that_it_needs_and_no_name_twice(preset, validation, kinds):
    config = load_config(PRESETS / f"{preset}.yaml", {"preset": preset})
    training = [SetInfo(kind, "train", kind, "real") for kind in kinds]
    sets = Sets([*training, SetInfo("validation", "validation", validation, "real")])
    stages, systems = [], []
    for recipe in RECIPES:
        parts = recipe(config, sets)
        own = parts.all_systems
        names, weights = {system.name for system in own}, {*files_of(parts.stages), layout.CNN14}
        tables = {table for labeller in parts.labellers for table in labeller.tables.values()}
        for system in own:
            assert system.members and set(system.members) <= weights
            assert {*system.rounds, system.scores_of or system.name} <= names
        for stage in parts.stages:
            assert set(stage.labels.values()) <= tables | set(map(layout.true_labels, kinds))
            assert set(stage.pretrained) <= weights and stage.teacher in {*names, None}
        stages += [stage.name for stage in parts.stages]
        systems += [system.name for system in own]
    assert len(set(stages)) == len(stages) and len(set(systems)) == len(systems)
