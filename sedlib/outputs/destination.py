"""Where a batch's events go: standard output, one table, or a folder with a file for each recording."""

import hashlib
import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from sedlib.data.audio.timing import Timing
from sedlib.data.labels import format_labels
from sedlib.data.labels.cells import escape, escape_name
from sedlib.data.labels.own_output import FOLDER_JOURNAL
from sedlib.data.labels.raven import Sound
from sedlib.data.labels.write import needs_track_folder, track_names
from sedlib.data.records import Clip, Event
from sedlib.decoding.bands import held
from sedlib.decoding.events import Result
from sedlib.inference.sources import Source
from sedlib.util.files import encoded, format_rows, write_bytes
from sedlib.util.journal import Journal, written_key
from sedlib.util.overwriting import require_folder, require_replaceable
from sedlib.util.stamps import file_hash

SUFFIXES = {"dcase": ".tsv", "raven": ".selections.txt", "audacity": ".txt"}
FAILED = Clip((Event(0, 0, "FAILED: not analysed"),))


class Destination:
    """Refuses, before any work, to replace a file that it did not write or that was edited since."""

    def __init__(
        self, target: str | None, format: str, names: Collection[str], band: tuple[float, float]
    ) -> None:
        self.format, self.band = format, band
        self.path = None if target is None else Path(target)
        self.files: dict[str, Path] = {}  # by recording, if the output is a folder
        if target is None or self.path is None:
            format_labels(dict.fromkeys(names, Clip()), format)  # several recordings may not fit one text
            self.journal = Journal(None)
            return
        is_folder = self.path.is_dir() or target.endswith(("/", os.sep))
        if is_folder or needs_track_folder(self.path, format, len(names)):
            require_folder(self.path, "the files for each recording")
            stems = (track.removesuffix(".txt") for track in track_names(names))
            self.files = {
                name: self.path / (stem + SUFFIXES[format]) for name, stem in zip(names, stems, strict=True)
            }
            self.journal, self.failures = Journal.beside(self.path / FOLDER_JOURNAL), self.path / "failed.tsv"
        else:
            self.journal, self.failures = Journal.beside(self.path), Path(f"{self.path}.failed.tsv")
        for path in [*(self.files.values() or [self.path]), self.failures]:
            self._require_free(path)

    def write(
        self, results: Mapping[str, Result], failed: Mapping[str, str], sources: Mapping[str, Source]
    ) -> None:
        if self.path is None:
            sys.stdout.buffer.write(self._table(results, failed, sources))
            sys.stdout.buffer.flush()
            return
        rows = [(escape_name(name), escape(cause)) for name, cause in failed.items()]
        self._replace(self.failures, encoded(format_rows([("failed", "cause"), *rows])) if failed else None)
        if not self.files:
            self._replace(self.path, self._table(results, failed, sources))
        for name, path in self.files.items():
            own = Path(name).name  # a table names its recording as seen from the table's folder
            source = {own: sources[name]} if name in sources else {}
            self._replace(path, None if name in failed else self._table({own: results[name]}, {}, source))

    def _table(
        self, results: Mapping[str, Result], failed: Collection[str], sources: Mapping[str, Source]
    ) -> bytes:
        """Raven and Audacity draw labels on the file as they play it, so they get its times."""
        labels, durations = {}, {}
        for name, result in results.items():
            timing = sources[name].timing if name in sources and self.format != "dcase" else Timing()
            rate = sources[name].rate if name in sources else None
            events = (replace(one, band=held(one.band, rate)) if one.band else one for one in result.events)
            labels[name] = timing.played(Clip(tuple(events)))
            durations[name] = timing.seconds(result.duration, as_played=True)
        if self.format == "raven":  # where a recording without events has no row either
            labels |= dict.fromkeys(failed, FAILED)
        sounds = {name: self._sound(source) for name, source in sources.items()}
        text = format_labels(
            labels, self.format, durations, scored=True, boxes=False, band=self.band, sounds=sounds
        )
        return encoded(text)

    def _sound(self, source: Source) -> Sound:
        band = source.timing.band(held(self.band, source.rate), as_played=True)
        return Sound(source.path, source.channel, band)

    def _replace(self, path: Path, content: bytes | None) -> None:
        """Write the file, or with None remove an earlier run's."""
        self._require_free(path)
        if content is None:
            path.unlink(missing_ok=True)
            return
        self.journal.add(written_key(path, hashlib.sha256(content).hexdigest()), "written")
        write_bytes(path, content)

    def _require_free(self, path: Path) -> None:
        refusal = "exists, and is not an unedited output of this command; delete it, or write elsewhere"
        require_replaceable(path, self._was_written, refusal)

    def _was_written(self, path: Path) -> bool:
        return written_key(path, file_hash(path)) in self.journal.entries
