"""A folder of score tables, one for each recording, written and read in chunks."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import count, islice
from pathlib import Path

import numpy as np

from sedlib.data.labels.cells import escape
from sedlib.data.score_tables import TIMES, format_header
from sedlib.data.scores import Scores
from sedlib.decoding.chunks import CHUNK_FRAMES, chunk_of
from sedlib.inference.sources import Source
from sedlib.util.errors import InputError
from sedlib.util.files import atomic
from sedlib.util.folders import find_files, is_audio_name
from sedlib.util.journal import Journal
from sedlib.util.overwriting import require_folder, require_replaceable

NOT_A_TABLE = "is not a score table of this detector's classes"


@dataclass(frozen=True)
class ScoreFolder:
    """`a.wav` has the table `a.tsv`, as sed_scores_eval expects. Other suffixes stay: `a.flac.tsv`."""

    folder: Path
    classes: Sequence[str]

    def path(self, name: str) -> Path:
        stem = name.removesuffix(".wav")
        return self.folder / f"{name if is_audio_name(stem) else stem}.tsv"

    def tables(self) -> dict[str, Path]:
        """By the name of their recording."""
        paths = find_files(self.folder, {".tsv"})
        if not paths:
            raise InputError(f"{self.folder}: holds no score tables (.tsv)")
        stems = {path.relative_to(self.folder).with_suffix("").as_posix(): path for path in paths}
        return {stem if is_audio_name(stem) else f"{stem}.wav": path for stem, path in stems.items()}

    def remember(self, name: str, source: Source) -> None:
        self._journal.add(name, asdict(source))

    def sources(self, names: Iterable[str]) -> dict[str, Source]:
        """Those that `remember` was told."""
        entries = self._journal.entries
        return {name: Source.from_json(entries[name]) for name in names if name in entries}

    @cached_property
    def _journal(self) -> Journal:
        """Beside the folder, in which sed_scores_eval allows nothing but tables."""
        return Journal.beside(self.folder)

    def require_free(self, names: Iterable[str]) -> None:
        """Only score tables of the same classes may be replaced."""
        require_folder(self.folder, "scores")
        taken: dict[Path, str] = {}
        for name in names:
            if taken.setdefault(path := self.path(name), name) != name:
                raise InputError(f"{path}: would hold the scores of both {taken[path]} and {name}")
            require_replaceable(path, self._is_table, f"{NOT_A_TABLE}, so it is kept; choose another folder")

    def _is_table(self, path: Path) -> bool:
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            return self._has_header(file)

    def write(self, name: str, chunks: Iterable[Scores]) -> Iterator[Scores]:
        """Pass the chunks on. The table appears after the last one."""
        row = "\t".join(["%.15g"] * 2 + ["%.9g"] * len(self.classes)) + "\n"  # nine digits restore a float32
        with atomic(self.path(name)) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            file.write(format_header(self.classes))
            for chunk in chunks:
                numbers = np.vstack([chunk.onsets, chunk.offsets, chunk.values]).T
                file.write(row * len(numbers) % tuple(numbers.ravel().tolist()))
                yield chunk

    def read(self, path: Path) -> Iterator[Scores]:
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            if not self._has_header(file):
                raise InputError(f"{path}: {NOT_A_TABLE}")
            rows = filter(str.strip, file)
            for first in count(1, CHUNK_FRAMES):
                if not (lines := list(islice(rows, CHUNK_FRAMES))):
                    break
                yield self._parse(lines, f"{path}: rows {first} to {first + len(lines) - 1}")
        if first == 1:
            raise InputError(f"{path}: the table has no frames")

    def _has_header(self, lines: Iterable[str]) -> bool:
        """Reads past it."""
        try:
            header = next(csv.reader(lines, delimiter="\t"), None)
        except csv.Error:
            return False
        return header in ([*TIMES, *map(escape, self.classes)], [*TIMES, *self.classes])

    def _parse(self, lines: list[str], place: str) -> Scores:
        try:
            columns = np.loadtxt(lines, delimiter="\t", comments=None, ndmin=2).T
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        numbers = np.isfinite(columns[:2]).all() and columns.max() < np.inf  # a score may be -inf
        if len(columns) != len(TIMES) + len(self.classes) or not numbers:
            raise InputError(f"{place}: each row needs two times and a score for each class")
        onsets, offsets = columns[:2]
        if (offsets <= onsets).any() or (onsets[1:] != offsets[:-1]).any():
            raise InputError(f"{place}: a frame must start where the one before it ends")
        return chunk_of(self.classes, onsets, offsets, columns[2:].astype(np.float32))
