"""`sedlib convert`: labels from any format to DCASE, Raven or Audacity."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from sedlib.util.errors import InputError
from sedlib.util.files import encoded
from sedlib.util.overwriting import require_other_file
from sedlib.util.progress import say


def _column(content: str) -> Any:
    return Option(help=f"Holds {content}.", rich_help_panel="Columns, by title or number, or none")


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
    label_column: Annotated[str | None, _column("the class")] = None,
    recording_column: Annotated[str | None, _column("the recording")] = None,
    start_column: Annotated[str | None, _column("the start")] = None,
    end_column: Annotated[str | None, _column("the end")] = None,
    length_column: Annotated[str | None, _column("the length")] = None,
    score_column: Annotated[str | None, _column("the score")] = None,
    low_column: Annotated[str | None, _column("the lowest frequency")] = None,
    high_column: Annotated[str | None, _column("the highest frequency")] = None,
    channel_column: Annotated[str | None, _column("the channel")] = None,
    verdict_column: Annotated[str | None, _column("whether a row is right")] = None,
    class_columns: Annotated[list[str] | None, _column("one class as 0 and 1; repeat it for each")] = None,
    one_class: Annotated[str | None, Option(help="Give all rows this class.")] = None,
    time_unit: Annotated[
        Literal["seconds", "milliseconds", "minutes", "samples"] | None,
        Option(help="The unit of times whose titles state none."),
    ] = None,
    sheet: Annotated[str | None, Option(help="The one sheet of a workbook to read.")] = None,
    point_seconds: Annotated[float | None, Option(help="Widen point labels to this length.")] = None,
    audioset_names: Annotated[Path | None, Option(help="AudioSet's table of codes and names.")] = None,
    tier: Annotated[str | None, Option(help="The one TextGrid or ELAN tier to read.")] = None,
    sample_rate: Annotated[float | None, Option(help="For times in samples.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing output.")] = False,
) -> None:
    """Convert labels to a DCASE table, a Raven table or Audacity tracks."""
    arguments = dict(locals())
    from pydantic import ValidationError

    from sedlib.config.labels import LabelOptions
    from sedlib.data.labels import format_labels, read_labels, write_labels
    from sedlib.data.labels.durations import durations_of
    from sedlib.data.labels.retiming import retimed, timing_near
    from sedlib.data.labels.write import is_open_ended

    try:
        options = LabelOptions(**{name: arguments[name] for name in LabelOptions.model_fields})
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"--{str(fault['loc'][0]).replace('_', '-')}: {fault['msg']}") from None
    if output:
        require_other_file(output, labels)
    warnings: list[str] = []
    clips = read_labels(labels, options=options, warnings=warnings)
    clips = retimed(clips, labels, durations, as_played=format != "dcase")
    if format == "audacity" and any(clip.absent for clip in clips.values()):
        warnings.append("rejected rows are left out, since an Audacity track has no place for a verdict")
    for warning in warnings:
        say(f"warning: {warning}")
    is_placed = format == "raven" and len(clips) > 1
    needs_seconds = is_placed or (format != "dcase" and any(map(is_open_ended, clips.values())))
    seconds = durations_of(clips, durations, "the input") if needs_seconds and durations else None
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
