"""The three systems of Xie et al."""

from sedlib.config.settings import Config
from sedlib.recipes.one_stage import one_stage
from sedlib.recipes.parts import Parts
from sedlib.recipes.sets import Sets

REAL_LABELS = "xie_system3_real"
"""System 3 with real in place of synthetic strong labels."""


def parts(config: Config, sets: Sets) -> Parts:
    real = config.xie_system3.model_copy(update={"strong_labels": "real"})
    with_real_labels = config.model_copy(update={"xie_system3": real})
    return (
        one_stage(config, sets, "xie_system1", "cbam", on_cnn14=True, frozen=True)
        + one_stage(config, sets, "xie_system2", "cnn14", on_cnn14=True)
        + one_stage(config, sets, "xie_system3", "cbam", scale_by_tags=True)
        + one_stage(with_real_labels, sets, "xie_system3", "cbam", name=REAL_LABELS, scale_by_tags=True)
    )
