"""`sedlib plot` and `sedlib snippets`: look at detections, and listen to them."""

import math
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from sedlib.cli.detect import (
    Audio,
    ChannelName,
    CodePath,
    FalseAlarms,
    Medians,
    Model,
    Thresholds,
    load_detector,
    parse_channel,
    parse_thresholds,
)
from sedlib.util.errors import InputError
from sedlib.util.progress import say


def plot(
    model: Model,
    recording: Annotated[Path, Argument(metavar="AUDIO", help="One recording.")],
    output: Annotated[Path, Option("--output", "-o", help="A .png, .svg or .pdf file.")],
    start: Annotated[float, Option(help="In seconds.")] = 0,
    end: Annotated[float | None, Option(help="In seconds. Default: twelve clip lengths later.")] = None,
    threshold: Thresholds = None,
    false_alarms_per_hour: FalseAlarms = None,
    channel: ChannelName = None,
    medians: Medians = False,
    code: CodePath = None,
) -> None:
    """Draw a recording's spectrogram, scores and events."""
    from sedlib.data.corpus.summary import printable
    from sedlib.inference.sources import Source
    from sedlib.outputs.plot import plot_recording, require_picture, save_plot

    require_picture(output)
    detector = load_detector(model, medians, code)
    thresholds = parse_thresholds(detector, threshold, false_alarms_per_hour)
    figure = plot_recording(detector, recording, thresholds, parse_channel(channel), start, end)
    save_plot(figure, output)
    for remark in Source.of(recording, detector.audio, "mean", detector.band).remarks:
        say(f"warning: {printable(str(recording))}: {remark}")
    say(f"Drew {start:g} to {figure.axes[0].get_xlim()[1]:g} s in {output}.")


def snippets(
    events: Annotated[Path, Argument(metavar="EVENTS", help="Detections or labels, in any format.")],
    audio: Audio,
    output: Annotated[Path, Option("--output", "-o", help="A new folder.")],
    classes: Annotated[list[str] | None, Option("--class", help="Only this class. Repeatable.")] = None,
    best: Annotated[int | None, Option(min=1, help="Only this many of each class, by score.")] = None,
    margin: Annotated[float, Option(help="Seconds before and after an event.")] = 0.5,
    longest: Annotated[float, Option(help="Seconds after which a long event is cut off.")] = 60,
) -> None:
    """Cut each event out as a short audio file, and list them with their clock times."""
    from sedlib.data.corpus.summary import printable
    from sedlib.data.labels import read_labels
    from sedlib.inference.recordings import find_recordings
    from sedlib.outputs.snippets import INDEX, export_snippets, select_hits

    if not (0 <= margin < math.inf and longest > 0):
        raise InputError("--margin must be 0 or more, and --longest above 0")
    faults: list[str] = []
    recordings = find_recordings(audio)
    only = next(iter(recordings)) if len(recordings) == 1 else None  # an Audacity track names no recording
    labels = read_labels(events, audio_name=only, faults=faults)
    if faults and not labels:
        raise InputError("\n".join(faults))
    for fault in faults:
        say(f"failed: {printable(fault)}")
    hits = select_hits(labels, classes or (), best)
    missed = export_snippets(hits, recordings, output, margin, longest)
    say(f"Snippets: {len(hits) - missed:,} written, {missed:,} failed. They are listed in {output / INDEX}.")
    if missed or faults:
        raise Exit(1)
