"""All recipes together."""

from sedlib.config.settings import Config
from sedlib.recipes import baseline, best, ebbers2021, xie2022
from sedlib.recipes.parts import Parts
from sedlib.recipes.sets import Sets

RECIPES = ebbers2021.parts, baseline.parts, xie2022.parts, best.parts


def all_parts(config: Config, sets: Sets) -> Parts:
    return sum((recipe(config, sets) for recipe in RECIPES), Parts())


def default_target(config: Config) -> str:
    return "best" if config.preset in ("laptop", "best") else "tcsed_ensemble"
