"""How to read label files that leave a choice."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from sedlib.config.limits import PositiveSeconds
from sedlib.config.section import Section

Text = Annotated[str, Field(coerce_numbers_to_str=True, min_length=1)]


class LabelOptions(Section):
    """A column is named by its title, or by its number from 1. `none` says that no column has the role."""

    label_column: Text | None = None
    """The column that holds the class, where a table has several candidates."""
    recording_column: Text | None = None
    """The column that names the recording."""
    start_column: Text | None = None
    """The column of the events' starts. With `none`, the rows are tags."""
    end_column: Text | None = None
    """The column of the events' ends."""
    length_column: Text | None = None
    """The column of the events' lengths, in place of their ends."""
    score_column: Text | None = None
    """The column of the scores."""
    low_column: Text | None = None
    """The column of the lowest frequencies."""
    high_column: Text | None = None
    """The column of the highest frequencies."""
    channel_column: Text | None = None
    """The column of the channels."""
    verdict_column: Text | None = None
    """The column that accepts or rejects each row."""
    class_columns: tuple[Text, ...] | None = None
    """The columns that each stand for a class, and hold 0 and 1, or POS, NEG and UNK."""
    one_class: Text | None = None
    """The class of every event and tag, whatever its label, and of rows without a label."""
    time_unit: Literal["seconds", "milliseconds", "minutes", "samples"] | None = None
    """The unit of a table's times, where their titles state none."""
    sample_rate: PositiveFloat | None = None
    """The rate of a table whose times are in samples."""
    sheet: Text | None = None
    """The one sheet of a workbook to read, instead of all."""
    tier: Text | None = None
    """The one TextGrid or ELAN tier to read, instead of all."""
    point_seconds: PositiveSeconds | None = None
    """Widen point labels to events of this length, centred on the point. Without it they are faults."""
    audioset_names: Path | None = None
    """The table of AudioSet's codes and display names."""
