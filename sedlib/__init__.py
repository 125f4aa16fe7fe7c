"""Sound event detection from recordings with few labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sedlib.util.errors import InputError

if TYPE_CHECKING:
    from sedlib.inference.detector import Detector
    from sedlib.recipes.project import Project
    from sedlib.training.train import train

__all__ = ["Detector", "InputError", "Project", "train"]

_MODULES = {"Detector": "inference.detector", "Project": "recipes.project", "train": "training.train"}


def __getattr__(name: str) -> Any:
    """Import these on first use, since they bring in torch."""
    if name not in _MODULES:
        raise AttributeError(f"module 'sedlib' has no attribute {name!r}")
    return getattr(import_module(f"sedlib.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
