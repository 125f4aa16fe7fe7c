"""How to read label files that leave a choice."""

from pathlib import Path

from pydantic import PositiveFloat

from sedlib.config.limits import (
    PositiveSeconds,
)
from sedlib.config.section import Section


class LabelOptions(Section):
    label_column: str | None = None
    """The column that holds the class, where a table has several candidates."""
    point_seconds: PositiveSeconds | None = None
    """Widen point labels to events of this length, centred on the point. Without it they are faults."""
    audioset_names: Path | None = None
    """The table of AudioSet's codes and display names."""
    tier: str | None = None
    """The one TextGrid tier to read, instead of all."""
    sample_rate: PositiveFloat | None = None
    """The rate of a Sonic Visualiser table whose times are in samples."""
