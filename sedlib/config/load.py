"""From config.yaml, over its preset, to checked settings."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from sedlib.config.overrides import Overrides
from sedlib.config.settings import Config, Preset
from sedlib.config.yaml_files import read_yaml, require_bounded
from sedlib.util.errors import InputError

PRESETS = Path(__file__).parent / "presets"
MOST_FAULTS = 20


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
        return Config.model_validate(merge(Config().model_dump(), merge(defaults, given)))
    except ValidationError as error:
        faults = error.errors()[:MOST_FAULTS]
        lines = (f"{source_of(fault['loc'], sources)}: {explain(fault)}" for fault in faults)
        raise InputError("\n".join(lines)) from None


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


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge deeply and all else is replaced. A section with nothing under it changes nothing."""
    merged = dict(base)
    for key, value in over.items():
        if isinstance(base.get(key), Mapping) and isinstance(value, Mapping | None):
            merged[key] = merge(base[key], value or {})
        else:
            merged[key] = value
    return merged


def explain(fault: Mapping[str, Any]) -> str:
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        known = keys_under(fault["loc"][:-1])
        nested = [f"{key}.{place}" for key in Config.model_fields if place in keys_under((key,))]
        if nested:
            return f"unknown key {place}; did you mean {' or '.join(nested)}?"
        nearest = difflib.get_close_matches(str(fault["loc"][-1]).lower(), known, 1, 0.5)
        return f"unknown key {place}; " + (
            f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(known)}"
        )
    if fault["type"] == "value_error":
        return f"{place}: {fault['ctx']['error']}".removeprefix(": ")
    if fault["type"] == "missing":
        return f"{place} is missing"
    if fault["type"] == "too_long":
        return f"{place}: may have at most {fault['ctx']['max_length']:,} entries"
    return f"{place}: {fault['msg'].replace('tuple', 'list')}, not {fault['input']!r:.60}"


def keys_under(place: tuple[str, ...]) -> list[str]:
    section: Any = Config
    for key in place:
        is_section = isinstance(section, type) and issubclass(section, BaseModel)
        section = section.model_fields[key].annotation if is_section else get_args(section)[-1]
    return list(getattr(section, "model_fields", ()))
