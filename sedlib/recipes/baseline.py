"""The official baseline of DCASE 2022's task 4: a CRNN with a mean teacher."""

from sedlib.config.settings import Config
from sedlib.recipes.one_stage import one_stage
from sedlib.recipes.parts import Parts
from sedlib.recipes.sets import Sets


def parts(config: Config, sets: Sets) -> Parts:
    return one_stage(config, sets, "baseline", "baseline")
