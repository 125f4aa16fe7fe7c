"""What tuning tries for each class and metric."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat

from sedlib.config.limits import Candidates, PositiveSeconds, Seconds
from sedlib.config.section import Section

Lengths = Annotated[Candidates[Seconds], Field(min_length=1)]


class Grid(Section):
    context_seconds: Candidates[PositiveSeconds] = Field((0.22, 0.42, 0.62, 0.82, 1.02), min_length=1)
    """Windows in which an FBCRNN detects."""
    median_seconds: Lengths = (0.22, 0.42, 0.62, 0.82, 1.02, 1.22, 1.62, 2.02)
    """Median filters. 0 is no filter."""
    long_median_seconds: Candidates[PositiveSeconds] = (3.02, 4.02, 5.02, 6.02)
    """Further median filters for frame-level networks."""
    csebb: bool = True
    """Whether cSEBB is tried beside the medians."""
    csebb_seconds: Candidates[PositiveSeconds] = Field((0.32, 0.48, 0.64), min_length=1)
    """Its step filters."""
    csebb_differences: Candidates[NonNegativeFloat] = (0.15, 0.2, 0.3)
    csebb_ratios: Candidates[Annotated[float, Field(ge=1)]] = (1.5, 2.0, 3.0)
    """Contrasts under which it merges two events. Each difference and each ratio is tried by itself."""
    csebb_reach_seconds: PositiveSeconds = 10.0
    """How far it looks in a long recording."""
    guard: bool = True
    """Whether to guard against overfitting. Without, each class takes what is best on validation."""


class PseudoLabelGrid(Grid):
    """The defaults are the first paper's."""

    csebb: bool = False
    guard: bool = False
    boundary_filter_seconds: Lengths = (0.0, 0.2, 0.4, 0.6, 0.8, 1.0, 1.2, 1.6, 2.0)
    """Step filters that find a class's first onset and last offset. 0 is no filter."""
    boundary_precision: float = Field(0.75, ge=0, le=1)
    """A class gets pseudo boundaries only if this share of them is right on validation."""
    boundary_collar_seconds: PositiveSeconds = 0.5
