"""The classes to detect, and those that label files cover."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

EVERYWHERE = Path()
"""The key of `covers` that holds for all label files."""


def _listed(names: Any) -> Any:
    return () if names is None else [names] if isinstance(names, str) else names


def _by_class(classes: Any) -> Any:
    if isinstance(classes, dict):
        return classes
    names = _listed(classes)
    if not isinstance(names, list | tuple) or any(isinstance(name, dict | list) for name in names):
        raise ValueError("give a list, as in [owl, wren], or other names, as in {owl: [Strix], wren: []}")
    return dict.fromkeys(names, ())


def _by_path(covers: Any) -> Any:
    return covers if isinstance(covers, dict) else {EVERYWHERE: covers}


def _text(name: Any) -> Any:
    if isinstance(name, bool):
        raise ValueError(f"a name was read as {name}, which is no text; put it in quotes")
    return str(name) if isinstance(name, int | float) else name


def _unambiguous(classes: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    owners: dict[str, str] = {}
    for label, others in classes.items():
        for name in (label, *others):
            if owners.setdefault(name, label) != label:
                raise ValueError(f"{name!r} is a name of both {owners[name]!r} and {label!r}")
    return classes


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), BeforeValidator(_text)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_listed)]
Classes = Annotated[
    dict[Name, Names], Field(min_length=1), BeforeValidator(_by_class), AfterValidator(_unambiguous)
]
"""Each class with its other names. A list gives classes without any."""
Covers = Annotated[dict[Path, Names], BeforeValidator(_by_path)]
"""By label file or folder, the classes that were marked there. A list holds `EVERYWHERE`."""
