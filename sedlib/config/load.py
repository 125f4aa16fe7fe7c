"""From config.yaml, over its preset, to checked settings."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError

from sedlib.config.settings import Config, Preset
from sedlib.errors import InputError

PRESETS = Path(__file__).parent / "presets"


def load_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Config:
    """Layer the preset, the file and `overrides`; later ones win."""
    if not path.exists():
        raise InputError(f"{path.resolve()} does not exist; `sedlib init DIR` makes a project")
    given = merge(read_yaml(path), overrides or {})
    if isinstance(given.get("data"), str):
        given["data"] = {"root": given["data"]}
    if given.get("data") and "preset" not in given:
        raise InputError(f"{path}: names data but no preset; add `preset: laptop`, or best or paper")
    preset = given.get("preset", "demo")
    defaults = read_yaml(PRESETS / f"{preset}.yaml") if preset in get_args(Preset) else {}
    try:
        return Config.model_validate(merge(Config().model_dump(), merge(defaults, given)))
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {explain(fault)}" for fault in error.errors())) from None


class UniqueKeyLoader(yaml.SafeLoader):
    """Refuses a repeated key, whose first value YAML would drop in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value} is set twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml.load(file, UniqueKeyLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold settings, such as `preset: demo`")
    return content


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
    return f"{place}: {fault['msg'].replace('tuple', 'list')}, not {fault['input']!r:.60}"


def keys_under(place: tuple[str, ...]) -> list[str]:
    section: Any = Config
    for key in place:
        is_section = isinstance(section, type) and issubclass(section, BaseModel)
        section = section.model_fields[key].annotation if is_section else get_args(section)[-1]
    return list(getattr(section, "model_fields", ()))
