"""Layers of settings."""

from collections.abc import Mapping
from typing import Any


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge deeply and all else is replaced. A section with nothing under it changes nothing."""
    merged = dict(base)
    for key, value in over.items():
        if isinstance(base.get(key), Mapping) and isinstance(value, Mapping | None):
            merged[key] = merge(base[key], value or {})
        else:
            merged[key] = value
    return merged
