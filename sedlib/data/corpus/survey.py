"""What `init` and `check` say of how the data was understood, so that nothing is guessed in silence."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from pathlib import Path

from sedlib.data.corpus.dataset import Dataset
from sedlib.data.corpus.desed import table_kind
from sedlib.data.corpus.layout import BACKGROUND_FOLDERS, UNLABELLED_FOLDERS, data_files, lies_in
from sedlib.data.corpus.matching import Recordings
from sedlib.data.corpus.reading import SetReader
from sedlib.data.corpus.unread import NAMESAKE, is_blank, not_read, why_unread
from sedlib.data.labels import (
    LABEL_SUFFIXES,
    columns_used,
    is_label_file,
    is_own_detections,
    looks_like_labels,
)
from sedlib.data.labels.sidecars import audio_name_for
from sedlib.util.folders import grouped, suffix_of

FOREIGN_SUFFIXES = frozenset(
    {".aup", ".aup3", ".mat", ".npz", ".numbers", ".phn", ".rttm", ".srt", ".trs", ".vtt", ".wrd", ".xml"}
)
"""Other programs keep labels in these."""
LISTED_CHARACTERS = 400


def listed(names: Collection[str]) -> str:
    return f"({len(names)}): " + textwrap.shorten(", ".join(names), LISTED_CHARACTERS, placeholder=" ...")


def notes(reader: SetReader, sets: Mapping[str, Dataset]) -> Iterator[str]:
    """Where the labels and the validation set come from."""
    columns = ((file, columns_used(file, reader.options)) for file in sorted(reader.files_read))
    yield from grouped(
        (file, "columns used: " + ", ".join(f"{role} = {title!r}" for role, title in used.items()))
        for file, used in columns
        if used
    )
    for name, place in reader.sets.items():
        if place.class_folders and name in sets:
            yield f"{reader.data.locate(place.class_folders)}: the names of its folders are taken as classes"
    if others := sorted(label for label in reader.labels_seen if not reader.naming.class_of(label)):
        yield f"Other sounds, which are not detected {listed(others)}"
    if not any(place.role == "validation" for name, place in reader.sets.items() if name in sets):
        for found in (found for found in sets.values() if found.role == "validation"):
            how = f", by time within {len(found.parts):,} of them" if found.parts else ""
            yield f"No validation set was found, so one is split off the training recordings{how}."


def left_out(reader: SetReader, sets: Mapping[str, Dataset]) -> list[str]:
    """Warnings for all that looks like labels and is not used."""
    unlabelled = [
        path for one in sets.values() if one.kind == "unlabelled" for path in one.recordings.values()
    ]
    return [*_unread_files(reader, unlabelled), *_unread_class_folders(sets, unlabelled)]


def _unread_files(reader: SetReader, unlabelled: list[Path]) -> Iterator[str]:
    recordings = Recordings(dict.fromkeys(chain(*map(reader.listing, reader.folders.values()))))
    stems = {path.with_suffix("") for path in unlabelled}
    by_folders = reader.is_discovered and all(
        place.class_folders or not place.label_sources for place in reader.sets.values()
    )
    for file in sorted(_candidates(reader) - reader.files_read):
        is_readable = suffix_of(file.name) in LABEL_SUFFIXES
        has_recording = is_readable and bool(recordings.find(audio_name_for(file), file))
        if by_folders and is_readable and looks_like_labels(file) and not is_own_detections(file):
            yield not_read(file, "the folders' names are the classes, and it seems to hold no others")
        elif is_readable and (cause := why_unread(file, has_recording, reader.options)):
            yield cause
        elif is_readable and is_label_file(file, reader.options):
            if not is_blank(file) and table_kind(file, reader.data) != "unlabelled":
                yield not_read(file, "labels that belong to no set")
        elif any(
            file.parent / file.name[: end.start()] in stems for end in re.finditer(r"[-_. ]", file.name)
        ):
            yield not_read(file, NAMESAKE)


def _candidates(reader: SetReader) -> set[Path]:
    """Under the root if the sets were found there, else beside the audio of those that are listed."""
    suffixes = LABEL_SUFFIXES | FOREIGN_SUFFIXES
    if reader.is_discovered:
        return set(data_files(reader.data.locate(Path()), suffixes))
    return {
        file
        for name, folder in reader.folders.items()
        for file in (data_files(folder, suffixes) if folder.is_dir() else ())
        if not lies_in(file, *reader.excluded[name])
    }


def _unread_class_folders(sets: Mapping[str, Dataset], unlabelled: list[Path]) -> Iterator[str]:
    """Beside label files, folders are taken for sites. These are named like a class, or lie by negatives."""
    classes = {label.casefold() for found in sets.values() for label in found.classes}
    with_files = {
        folder
        for found in sets.values()
        for name, path in found.recordings.items()
        if found.sources.get(name)
        for folder in path.parents
    }
    folders = {path.parent for found in sets.values() for path in found.recordings.values()}
    sorted_into = {one.parent for one in folders if one.name.casefold() in BACKGROUND_FOLDERS} - with_files
    suspects = defaultdict(list)
    for path in unlabelled:
        word = path.parent.name.casefold()
        if word in classes or (path.parent.parent in sorted_into and word not in UNLABELLED_FOLDERS):
            suspects[path.parent].append(path)
    advice = (
        "recordings without label files count as unlabelled, whatever their folder's name. If that is their "
        "class, list a set with class_folders (docs/data.md)"
    )
    yield from grouped((f"{folder} ({len(paths):,})", advice) for folder, paths in suspects.items())
