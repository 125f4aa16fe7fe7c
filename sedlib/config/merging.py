"""Layers of settings."""

from collections.abc import Mapping
from typing import Any

OWN_CHOICES = "own_network", "own_loss"


def merge(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """Mappings merge deeply and all else is replaced. A section with nothing under it changes nothing."""
    merged = dict(base)
    for key, value in over.items():
        if key in OWN_CHOICES:
            merged[key] = merge_choice(base.get(key), value)
        elif isinstance(base.get(key), Mapping) and isinstance(value, Mapping | None):
            merged[key] = merge(base[key], value or {})
        else:
            merged[key] = value
    return merged


def merge_choice(base: Any, over: Any) -> Any:
    """Options carry over only to the same name, and null returns to the built-in one."""
    base, over = ({"name": one} if isinstance(one, str) else one for one in (base, over))
    if (
        isinstance(base, Mapping)
        and isinstance(over, Mapping)
        and over.get("name") in (None, base.get("name"))
    ):
        return merge(base, over)
    return over
