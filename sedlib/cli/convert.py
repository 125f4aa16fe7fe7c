"""`sedlib convert`: labels from any format to DCASE, Raven or Audacity."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from sedlib.util.errors import InputError
from sedlib.util.files import encoded
from sedlib.util.overwriting import require_other_file
from sedlib.util.progress import say


def convert(
    labels: Annotated[Path, Argument(help="A label file in any format, or a folder of them.")],
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A file, or a folder for Audacity tracks. Default: standard output."),
    ] = None,
    format: Annotated[Literal["dcase", "raven", "audacity"], Option(help="The format to write.")] = "dcase",
    durations: Annotated[
        Path | None,
        Option(help="A durations table or the audio folder, to place recordings in a Raven table."),
    ] = None,
    label_column: Annotated[str | None, Option(help="The column that holds the class.")] = None,
    point_seconds: Annotated[float | None, Option(help="Widen point labels to this length.")] = None,
    audioset_names: Annotated[Path | None, Option(help="AudioSet's table of codes and names.")] = None,
    tier: Annotated[str | None, Option(help="The one TextGrid tier to read.")] = None,
    sample_rate: Annotated[float | None, Option(help="For Sonic Visualiser times in samples.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output.")] = False,
) -> None:
    """Convert labels to a DCASE table, a Raven table or Audacity tracks."""
    from pydantic import ValidationError

    from sedlib.config.labels import LabelOptions
    from sedlib.data.labels import format_labels, read_labels, write_labels
    from sedlib.data.labels.durations import durations_of
    from sedlib.data.labels.retiming import retimed, timing_near

    try:
        options = LabelOptions(
            label_column=label_column,
            point_seconds=point_seconds,
            audioset_names=audioset_names,
            tier=tier,
            sample_rate=sample_rate,
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}") from None
    if output:
        require_other_file(output, labels)
    clips = retimed(read_labels(labels, options=options), labels, durations, as_played=format != "dcase")
    is_placed = format == "raven" and len(clips) > 1
    seconds = durations_of(clips, durations, "the input") if is_placed and durations else None
    if seconds:
        seconds = {
            name: timing_near(name, durations).seconds(seconds[name], as_played=True) for name in clips
        }
    if is_placed and not durations:
        say(
            "warning: without --durations, Begin Time and End Time take each recording to end after its "
            "last event; File Offset is exact"
        )
    if output is None:
        sys.stdout.buffer.write(encoded(format_labels(clips, format, seconds)))
    else:
        write_labels(output, clips, format, seconds, overwrite=overwrite)
