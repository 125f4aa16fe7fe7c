"""Limits on counts, sizes and lists. Each lies far above real use, and stops a slip from hanging a run."""

from typing import Annotated, TypeVar

from pydantic import Field

Item = TypeVar("Item")

MOST_ITERATIONS, MOST_SETS = 20, 1000
MOST_EXPERIMENTS, LONGEST_NAME = 100, 100
MOST_RUNS = 500
"""Experiments times seeds."""

Members = Annotated[int, Field(gt=0, le=100)]
Seeds = Annotated[int, Field(gt=0, le=100)]
Rounds = Annotated[int, Field(ge=0, le=20)]
Steps = Annotated[int, Field(gt=0, le=100_000_000)]
Validations = Annotated[int, Field(gt=0, le=100_000)]
BatchSize = Annotated[int, Field(ge=2, le=65_536)]
Width = Annotated[int, Field(gt=0, le=16_384)]
Widths = Annotated[tuple[Width, ...], Field(min_length=1, max_length=128)]
Clips = Annotated[int, Field(gt=0, le=1_000_000)]
Quota = Annotated[int, Field(ge=0, le=1_000_000)]
Part = Annotated[float, Field(ge=0, le=1_000_000)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
PositiveSeconds = Annotated[float, Field(gt=0, le=86_400)]
Candidates = Annotated[tuple[Item, ...], Field(max_length=1000)]
