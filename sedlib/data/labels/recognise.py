"""Tells a label file's format from its first lines."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from sedlib.data.labels import audacity, audioset, dcase, jams, raven, sonic_visualiser, textgrid
from sedlib.data.labels.collector import Collector, read_text
from sedlib.data.labels.table import HEAD_CHARACTERS, Start, is_number, starts
from sedlib.util.folders import is_audio_name

if TYPE_CHECKING:
    from sedlib.config.labels import LabelOptions

Reader = Callable[[Collector], None]
TableReader = Callable[[str, Start, Collector], None]
Recognisers = list[tuple[Callable[[Start], bool], TableReader]]

WITH_HEADER: Recognisers = [
    (raven.is_header, raven.read),
    (audioset.is_header, audioset.read),
    (sonic_visualiser.is_header, sonic_visualiser.read),
    (dcase.is_header, dcase.read),
]
WITHOUT_HEADER: Recognisers = [
    (audacity.is_first_row, audacity.read),
    (sonic_visualiser.is_first_row, sonic_visualiser.read_headless),
]


def is_label_file(path: Path, options: "LabelOptions | None" = None) -> bool:
    """Whether the content is in a label format, faults or not. An empty .txt is a track without labels."""
    return path.is_file() and find_reader(path) is not None


def looks_like_labels(path: Path) -> bool:
    """Whether a file in no known layout names recordings or has rows of times."""
    with path.open("rb") as file:
        head = file.read(HEAD_CHARACTERS).decode("utf-8-sig", "ignore")
    return any(len(start.filled) > 2 and any(map(is_audio_name, start.cells)) for start in starts(head))


def find_reader(path: Path) -> Reader | None:
    with path.open("rb") as file:
        # Keywords are ASCII, so labels in a wrong encoding are still recognised, and then reported.
        head = file.read(HEAD_CHARACTERS).decode("utf-8-sig", "ignore").replace("\0", "")
    opening = head.lstrip()[:1000]
    if opening.startswith("ooBinaryFile"):
        return textgrid.refuse_binary
    if "ooTextFile" in opening and "TextGrid" in opening:
        return textgrid.read
    if opening.startswith("<") and "<sv>" in opening:
        return sonic_visualiser.read_svl
    if opening.startswith("{") and ('"annotations"' in head or '"file_metadata"' in head):
        return jams.read
    if not opening and path.suffix.lower() == ".txt":
        return _read_empty_track
    return _find_table_reader(head)


def _find_table_reader(head: str) -> Reader | None:
    tops: dict[str, Start] = {}  # per separator, the first line with several cells
    for start in starts(head):
        top = tops.setdefault(start.separator, start) if len(start.filled) > 1 else start
        for recognises, read in WITH_HEADER:
            if recognises(start):
                return partial(_read_table, read, start)
        for recognises, read in WITHOUT_HEADER:
            if recognises(start):
                # Lines above count as faulty rows, unless this is prose or another table of numbers.
                is_other = top is not start and (start.separator == " " or all(map(is_number, start.filled)))
                return None if is_other else partial(_read_table, read, top)
    return None


def _read_table(read: TableReader, start: Start, collector: Collector) -> None:
    read(read_text(collector.path), start, collector)


def _read_empty_track(collector: Collector) -> None:
    collector.add_clip(collector.audio_name)
