"""A short audio file for each event, in a folder per class, and a table of them with clock times."""

import io
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from datetime import timedelta
from pathlib import Path

import soundfile

from sedlib.data.audio.reading import excerpt
from sedlib.data.corpus.matching import Recordings
from sedlib.data.corpus.summary import printable
from sedlib.data.labels.cells import escape, format_seconds
from sedlib.data.labels.names import clip_parts
from sedlib.data.labels.retiming import in_real_time
from sedlib.data.records import Clip, Event, Labels
from sedlib.outputs.clock import recording_start
from sedlib.util.errors import InputError
from sedlib.util.files import write_bytes, write_table
from sedlib.util.overwriting import require_empty_folder
from sedlib.util.progress import say, track

INDEX = "snippets.tsv"
COLUMNS = "snippet", "filename", "onset", "offset", "event_label", "score", "clock_time"
Hit = tuple[str, Event]


def select_hits(labels: Labels, classes: Collection[str] = (), best: int | None = None) -> list[Hit]:
    """The events of `classes`, or of all. `best` keeps that many of each class, by score."""
    by_class = defaultdict[str, list[Hit]](list)
    for name, clip in labels.items():
        for event in clip.events:
            by_class[event.label].append((name, event))
    if odd := [label for label in classes if label not in by_class]:
        raise InputError(f"no event has the class {odd[0]!r}; there are: {', '.join(map(repr, by_class))}")
    ranked = (
        sorted(by_class[label], key=lambda hit: -(hit[1].score or 0)) for label in {*(classes or by_class)}
    )
    hits = (hit for hits in ranked for hit in hits[:best])
    return sorted(hits, key=lambda hit: (hit[0], hit[1].onset, hit[1].label))


def export_snippets(
    hits: list[Hit], recordings: Mapping[str, Path], folder: Path, margin: float, longest: float
) -> int:
    """Write into a new or empty folder, and return how many hits could not be cut out."""
    require_empty_folder(folder)
    index, rows = Recordings(path.absolute() for path in recordings.values()), []
    for number, (name, event) in enumerate(track(hits, "snippets"), 1):
        try:
            source = recordings.get(name) or _only(index.find(name, Path()), name)
            start = recording_start(source)
            (event,) = in_real_time(Clip((event,)), source).events
            end = min(event.offset, event.onset + longest)
            samples, rate = excerpt(source, event.onset - margin, end + margin)
            if len(samples) <= round(min(margin, event.onset) * rate):
                raise InputError(f"{source}: ends before the event at {event.onset:g} s")
        except InputError as error:
            say(f"failed: {printable(str(error))}")
            continue
        clock = start + timedelta(seconds=event.onset) if start else None
        when = f"{clock:%Y%m%dT%H%M%S}" if clock else f"{event.onset:.2f}s"
        snippet = f"{_safe(event.label)}/{number:05}_{_safe(clip_parts(name)[-1])}_at_{when}.wav"
        sound = io.BytesIO()  # given a path, soundfile waits for the disk
        soundfile.write(sound, samples, rate, "PCM_24" if abs(samples).max() <= 1 else "FLOAT", format="WAV")
        write_bytes(folder / snippet, sound.getvalue())
        times = map(format_seconds, (event.onset, event.offset))
        stamp = clock.isoformat(timespec="milliseconds") if clock else ""
        rows.append([snippet, escape(printable(name)), *times, escape(event.label), event.score, stamp])
    write_table(folder / INDEX, COLUMNS, rows)
    return len(hits) - len(rows)


def _only(matches: list[Path], name: str) -> Path:
    if len(matches) != 1:
        raise InputError(f"{name}: {'fits several of' if matches else 'is not among'} the recordings given")
    return matches[0]


def _safe(text: str) -> str:
    """Text as one short part of a path."""
    return re.sub(r"^-|[^\w-]", "_", text).encode()[:80].decode(errors="ignore") or "_"
