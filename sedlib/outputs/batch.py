"""Many recordings in one run: each fails on its own, and finished ones are not analysed again."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from importlib.metadata import distributions
from pathlib import Path

from sedlib.data.audio.reading import probe
from sedlib.data.corpus.summary import printable
from sedlib.data.records import Event
from sedlib.data.scores import Scores
from sedlib.decoding.events import Result, find_events
from sedlib.inference.detector import Detector
from sedlib.inference.recordings import Channel, absolute
from sedlib.inference.soundness import checksum
from sedlib.inference.sources import Source
from sedlib.outputs.score_folder import ScoreFolder
from sedlib.util.errors import InputError
from sedlib.util.journal import Journal
from sedlib.util.own_code import fingerprint_of
from sedlib.util.progress import Progress, say, track
from sedlib.util.stamps import digest, stamp


@dataclass
class Batch:
    """The outcome of each recording so far."""

    thresholds: Mapping[str, float]
    results: dict[str, Result] = field(default_factory=dict)
    failed: dict[str, str] = field(default_factory=dict)
    sources: dict[str, Source] = field(default_factory=dict)

    def add(self, name: str, chunks: Iterable[Scores]) -> Result | None:
        try:
            self.results[name] = find_events(chunks, self.thresholds)
        except InputError as error:
            self.failed[name] = str(error)
            say(f"failed: {printable(str(error))}")
        return self.results.get(name)


def detect_all(
    detector: Detector,
    recordings: Mapping[str, Path],
    thresholds: Mapping[str, float],
    channel: Channel,
    journal: Journal,
    scores: ScoreFolder | None = None,
) -> Batch:
    """A journal entry counts only for the same detector, options and file, and an untouched score table."""
    run = digest(_identity(detector), thresholds, channel)
    keys = {name: _key(run, path) for name, path in recordings.items()}
    batch = Batch(thresholds)
    for name, key in keys.items():
        if (entry := journal.entries.get(key)) and (not scores or _is_intact(entry, scores.path(name))):
            batch.results[name] = Result(tuple(Event(*row) for row in entry["events"]), entry["duration"])
            batch.sources[name] = Source.from_json(entry["source"])
    if batch.results:
        say(f"Resuming: {len(batch.results):,} of {len(recordings):,} recordings are done already.")

    pending = [name for name in recordings if name not in batch.results]
    streams = detector.processed_scores(detector.windows((recordings[name] for name in pending), channel))
    for name, chunks in zip(track(pending, "recordings"), streams, strict=True):
        chunks = _with_progress(chunks, recordings[name])
        result = batch.add(name, scores.write(name, chunks) if scores else chunks)
        source = batch.sources[name] = Source.of(recordings[name], detector.audio, channel, detector.band)
        if result and scores:
            scores.remember(name, replace(source, csebb=bool(detector.tuning.csebb_classes)))
        if result and keys[name] == _key(run, recordings[name]):  # not changed meanwhile
            events = [[event.onset, event.offset, event.label, event.score] for event in result.events]
            table = stamp(scores.path(name), by_path=True) if scores else None
            entry = {"events": events, "duration": result.duration, "table": table, "source": asdict(source)}
            journal.add(keys[name], entry)
    batch.results = {name: batch.results[name] for name in recordings if name in batch.results}
    if scores and batch.results:
        for name in batch.failed:
            scores.path(name).unlink(missing_ok=True)  # an earlier run's
    return batch


def _key(run: str, path: Path) -> str:
    return digest(run, str(absolute(path)), stamp(path, by_path=True))


def _identity(detector: Detector) -> str:
    descriptions = (part.model_dump_json() for part in (detector.ensemble.metadata, detector.tuning))
    versions = [package.version for package in distributions(name="sedlib-audio")]
    own_class = detector.ensemble.own_class
    code = [fingerprint_of(own_class)] if own_class else []
    return digest(versions, *code, checksum(detector.ensemble.networks.state_dict()), *descriptions)


def _is_intact(entry: dict, table: Path) -> bool:
    return entry["table"] is not None and entry["table"] == stamp(table, by_path=True)


def _with_progress(chunks: Iterator[Scores], path: Path) -> Iterator[Scores]:
    """Only a recording of several chunks is worth measuring."""
    progress = None
    for number, chunk in enumerate(chunks):
        yield chunk
        seconds = int(chunk.offsets[-1])
        if progress:
            progress.update(seconds)
        elif number:
            progress = Progress(f"{printable(str(path))}: seconds", int(probe(path).duration), seconds)
