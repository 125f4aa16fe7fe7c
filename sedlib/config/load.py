"""From config.yaml, over its preset, to checked settings."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from sedlib.config.experiments import variant_of
from sedlib.config.faults import MOST_FAULTS, explain
from sedlib.config.merging import merge
from sedlib.config.overrides import Overrides
from sedlib.config.settings import Config, Preset
from sedlib.config.yaml_files import read_yaml, require_bounded
from sedlib.util.errors import InputError

PRESETS = Path(__file__).parent / "presets"


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Layer the preset, the file and `overrides`; later ones win."""
    if not path.exists():
        raise InputError(f"{path.resolve()} does not exist; `sedlib init DIR` makes a project")
    own = read_yaml(path)
    further = overrides.sources if isinstance(overrides, Overrides) else {"--config": overrides or {}}
    sources = {str(path): own} | {name: settings for name, settings in further.items() if settings}
    for name, settings in sources.items():
        require_bounded(settings, name)
    given = merge(own, overrides or {})
    if isinstance(given.get("data"), str):
        given["data"] = {"root": given["data"]}
    if given.get("data") and "preset" not in given:
        source = source_of(("data",), sources)
        raise InputError(f"{source}: names data but no preset; add `preset: laptop`, or best or paper")
    preset = given.get("preset", "demo")
    defaults = read_yaml(PRESETS / f"{preset}.yaml") if preset in get_args(Preset) else {}
    try:
        config = Config.model_validate(merge(Config().model_dump(), merge(defaults, given)))
    except ValidationError as error:
        faults = error.errors()[:MOST_FAULTS]
        lines = (f"{source_of(fault['loc'], sources)}: {explain(fault)}" for fault in faults)
        raise InputError("\n".join(lines)) from None
    for name in config.experiments:
        try:
            variant_of(config, name)
        except InputError as error:
            source = source_of(("experiments", name), sources)
            raise InputError("\n".join(f"{source}: {line}" for line in str(error).splitlines())) from None
    return config


def source_of(place: tuple[str | int, ...], sources: Mapping[str, Mapping[str, Any]]) -> str:
    """The last source that gives the value at `place`. If that is a section, all that give a part of it."""
    found: list[str] = []
    for name, settings in reversed(list(sources.items())):
        value: Any = settings
        for key in place:
            if not isinstance(value, Mapping):
                break
            value = value.get(key, {})
        if not isinstance(value, Mapping):
            return " or ".join([name, *found])
        if value:
            found.insert(0, name)
    return " or ".join(found or sources)
