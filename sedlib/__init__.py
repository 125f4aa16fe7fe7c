"""Sound event detection from recordings with few labels."""

from typing import TYPE_CHECKING

from sedlib.util.errors import InputError

if TYPE_CHECKING:
    from sedlib.inference.detector import Detector

__all__ = ["Detector", "InputError"]


def __getattr__(name: str) -> type:
    """Import the detector on first use, since it brings in torch."""
    if name != "Detector":
        raise AttributeError(f"module 'sedlib' has no attribute {name!r}")
    from sedlib.inference.detector import Detector

    return Detector
