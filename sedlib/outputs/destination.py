"""Where a batch's events go: standard output, one table, or a folder with a file for each recording."""

import hashlib
import os
import sys
from collections.abc import Collection, Mapping
from math import inf
from pathlib import Path

from sedlib.data.audio.timing import Timing
from sedlib.data.labels import format_labels
from sedlib.data.labels.cells import escape, escape_name, to_field
from sedlib.data.labels.raven import Sound
from sedlib.data.labels.write import track_names
from sedlib.data.records import Clip, Event
from sedlib.decoding.events import Result
from sedlib.inference.sources import Source
from sedlib.outputs.journal import Journal, digest
from sedlib.util.errors import InputError
from sedlib.util.files import atomic
from sedlib.util.folders import is_audio_name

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
        if self.path.is_dir() or target.endswith(("/", os.sep)) or self._needs_folder(self.path, names):
            if self.path.exists() and not self.path.is_dir():
                raise InputError(f"{self.path}: is a file, but this output needs a folder")
            stems = (track.removesuffix(".txt") for track in track_names(names))
            self.files = {
                name: self.path / (stem + SUFFIXES[format]) for name, stem in zip(names, stems, strict=True)
            }
            self.journal, self.failures = Journal.beside(self.path / "sedlib"), self.path / "failed.tsv"
        else:
            self.journal, self.failures = Journal.beside(self.path), Path(f"{self.path}.failed.tsv")
        for path in [*(self.files.values() or [self.path]), self.failures]:
            self._require_free(path)

    def _needs_folder(self, path: Path, names: Collection[str]) -> bool:
        return self.format == "audacity" and (len(names) > 1 or not (path.suffix or path.exists()))

    def write(
        self, results: Mapping[str, Result], failed: Mapping[str, str], sources: Mapping[str, Source]
    ) -> None:
        if self.path is None:
            sys.stdout.buffer.write(self._table(results, failed, sources))
            sys.stdout.buffer.flush()
            return
        rows = "".join(
            f"{to_field(escape_name(name))}\t{to_field(escape(failed[name]))}\n" for name in failed
        )
        self._replace(self.failures, _encoded(f"failed\tcause\n{rows}") if failed else None)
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
            labels[name] = timing.played(Clip(result.events))
            durations[name] = timing.seconds(result.duration, as_played=True)
        if self.format == "raven":  # where a recording without events has no row either
            labels |= dict.fromkeys(failed, FAILED)
        sounds = {name: self._sound(source) for name, source in sources.items()}
        text = format_labels(labels, self.format, durations, scored=True, band=self.band, sounds=sounds)
        return _encoded(text)

    def _sound(self, source: Source) -> Sound:
        low, high = (min(hertz, (source.rate or inf) / 2) / source.timing.slowed for hertz in self.band)
        return Sound(source.path, source.channel, (low if low < high else 0, high))

    def _replace(self, path: Path, content: bytes | None) -> None:
        """Write the file, or with None remove an earlier run's."""
        self._require_free(path)
        if content is None:
            path.unlink(missing_ok=True)
            return
        self.journal.add(digest(path.name, hashlib.sha256(content).hexdigest()), "written")
        with atomic(path) as partial:
            partial.write_bytes(content)

    def _require_free(self, path: Path) -> None:
        if is_audio_name(path.name):
            raise InputError(f"{path}: is named like a recording; write to a .tsv or .txt file")
        if path.exists() and not (path.is_file() and self._is_replaceable(path)):
            raise InputError(
                f"{path}: exists, and is not an unedited output of this command; "
                "delete it, or write elsewhere"
            )

    def _is_replaceable(self, path: Path) -> bool:
        if path.stat().st_size == 0 and path.suffix.lower() != ".txt":  # an empty track is a label
            return True
        with path.open("rb") as file:
            return digest(path.name, hashlib.file_digest(file, "sha256").hexdigest()) in self.journal.entries


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")
