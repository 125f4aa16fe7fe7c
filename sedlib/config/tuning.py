"""The lengths that tuning tries for each class and metric. The defaults are the paper's."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat

from sedlib.config.section import Section

Lengths = Annotated[tuple[NonNegativeFloat, ...], Field(min_length=1)]


class Grid(Section):
    context_seconds: tuple[PositiveFloat, ...] = Field((0.22, 0.42, 0.62, 0.82, 1.02), min_length=1)
    """Windows in which an FBCRNN detects."""
    median_seconds: Lengths = (0.22, 0.42, 0.62, 0.82, 1.02, 1.22, 1.62, 2.02)
    """Median filters. 0 is no filter."""
    long_median_seconds: tuple[PositiveFloat, ...] = (3.02, 4.02, 5.02, 6.02)
    """Further median filters for frame-level networks."""


class PseudoLabelGrid(Grid):
    boundary_filter_seconds: Lengths = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.6, 2.0)
    """Step filters that find a class's first onset and last offset. 0 is no filter."""
    boundary_precision: float = Field(0.75, ge=0, le=1)
    """A class gets pseudo boundaries only if this share of them is right on validation."""
    boundary_collar_seconds: PositiveFloat = 0.5
