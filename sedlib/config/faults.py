"""Pydantic's faults in the settings, in plain words."""

import difflib
from collections.abc import Mapping, Sequence
from types import NoneType
from typing import Any, get_args

from pydantic import BaseModel

from sedlib.config.settings import Config

MOST_FAULTS = 20


def explain(fault: Mapping[str, Any], more_keys: Sequence[str] = ()) -> str:
    """`more_keys` are known at the top level, beside the config's."""
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        section = fault["loc"][:-1]
        known = keys_under(section) if section else [*Config.model_fields, *more_keys]
        nested = [f"{key}.{place}" for key in Config.model_fields if place in keys_under((key,))]
        if section == ("data",) and fault["loc"][-1] == "classes":
            return f"unknown key {place}; classes stands at the top level, beside data"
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
    if fault["type"] == "too_short" and fault["ctx"]["min_length"] == 1:
        return f"{place}: needs at least one entry"
    if fault["type"] == "too_long":
        return f"{place}: may have at most {fault['ctx']['max_length']:,} entries"
    return f"{place}: {fault['msg'].replace('tuple', 'list')}, not {fault['input']!r:.60}"


def keys_under(place: tuple[str, ...]) -> list[str]:
    section: Any = Config
    for key in place:
        is_section = isinstance(section, type) and issubclass(section, BaseModel)
        section = section.model_fields[key].annotation if is_section else get_args(section)[-1]
        if NoneType in get_args(section):
            section = get_args(section)[0]
    return list(getattr(section, "model_fields", ()))
