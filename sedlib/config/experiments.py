"""The variants of the settings that results/comparison trains."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from sedlib.config.faults import MOST_FAULTS, explain
from sedlib.config.merging import merge
from sedlib.config.settings import Config
from sedlib.util.errors import InputError

SAME_DATA, SAME_SEEDS = "all are trained and scored on the same data", "all are trained with the same seeds"
FIXED = {
    "preset": "override the preset's keys one by one",
    "classes": SAME_DATA,
    "data": SAME_DATA,
    "demo": SAME_DATA,
    "seed": SAME_SEEDS,
    "seeds": SAME_SEEDS,
    "experiments": "list them side by side",
    "compute": "it holds for the whole run",
    "cnn14": "a project has one set of CNN14's weights",
    **{
        f"encoder.{key}": "a project has one encoder, of which only `feeds` can vary"
        for key in ("name", "revision", "layers", "hop_seconds")
    },
}
"""The keys that an experiment cannot override, and why."""


@dataclass(frozen=True)
class Variant:
    config: Config
    system: str | None
    """The system or stage that it stands for, if that is not the preset's target."""


def variants_of(config: Config) -> dict[str, Variant]:
    return {name: variant_of(config, name) for name in config.experiments}


def variant_of(config: Config, name: str) -> Variant:
    """The project's settings with an experiment's overrides."""
    overrides = dict(config.experiments[name] or {})
    system = overrides.pop("system", None)
    faults = [
        f"{key} cannot differ between experiments: {why}"
        for key, why in FIXED.items()
        if gives(overrides, key)
    ]
    if not isinstance(system, str | None):
        faults.append(f"system must be one name, such as best or best0, not {system!r:.60}")
    if not faults:
        try:
            return Variant(
                Config.model_validate(merge(config.model_dump(exclude={"experiments"}), overrides)), system
            )
        except ValidationError as error:
            faults = [explain(fault, more_keys=["system"]) for fault in error.errors()[:MOST_FAULTS]]
    raise InputError("\n".join(f"experiments.{name}: {fault}" for fault in faults))


def gives(settings: Any, key: str) -> bool:
    for part in key.split("."):
        if not (isinstance(settings, Mapping) and part in settings):
            return False
        settings = settings[part]
    return True
