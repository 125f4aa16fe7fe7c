"""`sedlib detect` and `sedlib rethreshold`: events from recordings, or from their stored scores."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from sedlib.util.errors import InputError
from sedlib.util.overwriting import require_outside
from sedlib.util.progress import say

if TYPE_CHECKING:
    from sedlib.inference.detector import Detector
    from sedlib.inference.recordings import Channel
    from sedlib.outputs.batch import Batch
    from sedlib.outputs.destination import Destination

Model = Annotated[Path, Argument(metavar="MODEL", help="A detector.sed, or the system's folder with it.")]
Audio = Annotated[list[Path], Argument(metavar="AUDIO...", help="Recordings, and folders of them.")]
Target = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="OUT",
        help="A file, or a folder (OUT/) for a file per recording. Default: standard output.",
    ),
]
Format = Annotated[Literal["dcase", "raven", "audacity"], Option(help="The format to write.")]
Thresholds = Annotated[
    list[str] | None,
    Option(metavar="[CLASS=]VALUE", help="Replace the tuned threshold of all classes or one. Repeatable."),
]
FalseAlarms = Annotated[
    float | None,
    Option(metavar="N", help="Use thresholds that gave at most N false alarms an hour on validation."),
]
ChannelName = Annotated[
    str | None, Option(metavar="N|mean", help="Counted from 1. Default: as the detector was trained.")
]
Medians = Annotated[
    bool, Option("--medians", help="Decode by median filters alone, which reports live events sooner.")
]
CodePath = Annotated[
    Path | None,
    Option("--code", metavar="FILE", help="The Python file of the detector's own network. It is run."),
]

STANDARD_INPUT = Path("-")
INTERRUPTED = 130  # the exit status after Ctrl-C
AS_PLAYED = (
    "slowed, or stored without its pauses; this output has the times that Raven and Audacity show for the "
    "file, and --format dcase has the real ones"
)


def detect(
    model: Model,
    audio: Annotated[
        list[Path], Argument(metavar="AUDIO...", help="Recordings and folders of them, or - for live audio.")
    ],
    output: Target = None,
    format: Format = "dcase",
    scores: Annotated[
        Path | None, Option(metavar="DIR", help="Keep the scores, for rethreshold and evaluate.")
    ] = None,
    threshold: Thresholds = None,
    false_alarms_per_hour: FalseAlarms = None,
    channel: ChannelName = None,
    rate: Annotated[
        int | None,
        Option(metavar="HZ", min=1, help="With -: the rate of the 16-bit mono PCM on standard input."),
    ] = None,
    medians: Medians = False,
    code: CodePath = None,
) -> None:
    """Find events in recordings, or live on standard input. Run it again to resume."""
    from sedlib.inference.recordings import find_recordings

    if STANDARD_INPUT in audio:
        rate = _require_live_usage(audio, rate, output, scores, format)
        detector = load_detector(model, medians, code)
        thresholds = parse_thresholds(detector, threshold, false_alarms_per_hour)
        _detect_live(detector, rate, parse_channel(channel), thresholds, format)
        return
    if rate is not None:
        raise InputError("--rate is for standard input (-); a file states its own sample rate")
    recordings = find_recordings(audio)
    if scores and output:
        require_outside(Path(output), scores, "which may hold nothing but scores")

    from sedlib.outputs.batch import detect_all
    from sedlib.outputs.destination import Destination
    from sedlib.outputs.score_folder import ScoreFolder
    from sedlib.util.journal import Journal
    from sedlib.util.memory import tune_memory

    tune_memory()
    detector = load_detector(model, medians, code)
    thresholds = parse_thresholds(detector, threshold, false_alarms_per_hour)
    destination = Destination(output, format, recordings, detector.band)
    folder = ScoreFolder(scores, detector.classes) if scores else None
    if folder:
        folder.require_free(recordings)
    journal = Journal.beside(scores) if scores and output is None else destination.journal
    batch = detect_all(detector, recordings, thresholds, parse_channel(channel), journal, folder)
    _finish(batch, detector, destination)


def _require_live_usage(
    audio: list[Path], rate: int | None, output: str | None, scores: Path | None, format: str
) -> int:
    if len(audio) > 1:
        raise InputError("give either standard input (-) or recordings, not both")
    if rate is None:
        raise InputError("standard input (-) needs --rate HZ, the sample rate of its 16-bit mono PCM")
    if output is not None or scores:
        raise InputError("standard input (-) takes neither -o nor --scores; keep the events with > FILE")
    if format == "raven":
        raise InputError("standard input (-) gives dcase or audacity; `sedlib convert` makes a Raven table")
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("standard input (-) has no audio; pipe 16-bit mono PCM into this command")
    return rate


def _detect_live(
    detector: "Detector", rate: int, channel: "Channel", thresholds: dict[str, float], format: str
) -> None:
    from sedlib.outputs.live import interrupt_ends_input, print_events, read_pcm

    with _plain_warnings():
        events = detector.stream(read_pcm(), rate, channel=channel, threshold=thresholds)
    with interrupt_ends_input() as interrupted, suppress(BrokenPipeError):  # the reader has seen enough
        advice = " --medians shortens that." if detector.tuning.csebb_classes else ""
        say(f"Listening. An event is printed up to about {detector.delay:.1f} s after its end.{advice}")
        try:
            print_events(events, format)
        except InputError:
            if not interrupted.is_set():  # before any audio
                raise
    if interrupted.is_set():
        raise Exit(INTERRUPTED)


def rethreshold(
    model: Model,
    scores: Annotated[Path, Argument(metavar="SCORES", help="The folder that `detect --scores` wrote.")],
    output: Target = None,
    format: Format = "dcase",
    threshold: Thresholds = None,
    false_alarms_per_hour: FalseAlarms = None,
    medians: Medians = False,
    code: CodePath = None,
) -> None:
    """Find events in stored scores, with other thresholds and without the audio."""
    from sedlib.outputs.batch import Batch
    from sedlib.outputs.destination import Destination
    from sedlib.outputs.score_folder import ScoreFolder
    from sedlib.util.progress import track

    detector = load_detector(model, medians, code, "cpu")
    batch = Batch(parse_thresholds(detector, threshold, false_alarms_per_hour))
    folder = ScoreFolder(scores, detector.classes)
    tables = folder.tables()
    destination = Destination(output, format, tables, detector.band)
    batch.sources = folder.sources(tables)
    for name, source in batch.sources.items():
        if source.csebb not in (None, bool(detector.tuning.csebb_classes)):
            raise InputError(
                f"{tables[name]}: was filtered {'with' if source.csebb else 'without'} cSEBB, so these "
                "thresholds do not fit it; give the detector and the --medians that `detect` was given"
            )
    if format != "dcase" and len(batch.sources) < len(tables):
        say(
            f"warning: {scores}: the journal beside it does not know all of its recordings, so their paths, "
            "channels, time expansion and pauses are missing from the output"
        )
    for name in track(list(tables), "score tables"):
        batch.add(name, folder.read(tables[name]))
    _finish(batch, detector, destination)


def _finish(batch: "Batch", detector: "Detector", output: "Destination") -> None:
    from sedlib.data.corpus.summary import printable
    from sedlib.decoding.bands import with_bands
    from sedlib.util.folders import grouped

    if not batch.results:
        raise InputError("no file could be read, so nothing was written")
    results = {  # the output limits each band to what its recording holds
        name: replace(result, events=tuple(with_bands(result.events, detector.tuning.bands, None)))
        for name, result in batch.results.items()
    }
    output.write(results, batch.failed, batch.sources)
    sources = {name: batch.sources[name] for name in batch.results if name in batch.sources}
    remarks = [(name, remark) for name, source in sources.items() for remark in source.remarks]
    if output.format != "dcase":
        remarks += [(name, AS_PLAYED) for name, source in sources.items() if not source.timing.is_plain]
    for message in grouped(remarks):
        say(f"warning: {printable(message)}")
    events = sum(len(result.events) for result in batch.results.values())
    say(f"Recordings: {len(batch.results):,} done, {len(batch.failed):,} failed. Events: {events:,}.")
    if batch.failed:
        raise Exit(1)


def load_detector(model: Path, medians: bool, code: Path | None, device: str | None = None) -> "Detector":
    from sedlib.inference.detector import Detector

    with _plain_warnings():
        detector = Detector.load(model, device, code=code)
        return detector.with_medians() if medians else detector


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Print the library's warnings as the command's own."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            yield
        finally:
            for one in caught:
                say(f"warning: {one.message}")


def parse_channel(text: str | None) -> "Channel":
    if text is None or text == "mean":
        return "mean" if text else None
    if not text.isdecimal():
        raise InputError(f"--channel {text}: expected a number counted from 1, or mean")
    return int(text)


def parse_thresholds(
    detector: "Detector", words: list[str] | None, false_alarms_per_hour: float | None
) -> dict[str, float]:
    """A class's own value wins over one for all classes, in whichever order they come."""
    from sedlib.decoding.false_alarms import finest_budget
    from sedlib.decoding.thresholds import choose_thresholds

    given: dict[str, float] = {}
    for word in sorted(words or (), key=lambda word: "=" in word):
        label, equals, number = word.rpartition("=")
        try:
            given |= dict.fromkeys([label] if equals else detector.classes, float(number))
        except ValueError:
            raise InputError(f"--threshold {word}: expected a number, or CLASS=number") from None
    thresholds = choose_thresholds(detector.tuning, given or None, false_alarms_per_hour)
    if false_alarms_per_hour is not None:
        say(f"thresholds: {', '.join(f'{label}={value:.4g}' for label, value in thresholds.items())}")
        if false_alarms_per_hour < (finest := finest_budget(detector.tuning)):
            say(
                f"warning: validation measured no rate between 0 and {finest:.3g} false alarms an hour. "
                "These thresholds gave none there, which does not show that they keep to the budget."
            )
    return thresholds
