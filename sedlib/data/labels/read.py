"""Reads a label file of any format, or a folder of them."""

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sedlib.data.labels.collector import Collector, Unreadable, raise_faults
from sedlib.data.labels.names import has_folders
from sedlib.data.labels.own_output import is_own_detections
from sedlib.data.labels.recognise import Reader, find_reader, looks_like_labels, read_unrecognised
from sedlib.data.labels.sidecars import LABEL_SUFFIXES, audio_name_for
from sedlib.data.records import Clip, Event, Labels
from sedlib.util.errors import InputError
from sedlib.util.folders import find_files, grouped

if TYPE_CHECKING:
    from sedlib.config.labels import LabelOptions


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Rows and events are many and none is garbage, so collections would take half the time in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_garbage_collection()
def read_labels(
    path: str | os.PathLike,
    *,
    audio_name: str | None = None,
    faults: list[str] | None = None,
    options: "LabelOptions | None" = None,
    warnings: list[str] | None = None,
    as_truth: bool = False,
) -> Labels:
    """Read one label file, or all that lie under a folder, with names relative to that folder.

    `audio_name` is the recording of a file that names none. With `faults`, each fault is appended to it as
    "file:line: cause" and the valid rows are returned. Without it, one InputError lists them.
    In a folder, `as_truth` skips sedlib's own unedited detections. `warnings` gets their names, those of
    the files that look like labels and were not read, and other remarks.
    """
    path, found, remarks = Path(path), [] if faults is None else faults, list[tuple[Path, str]]()
    if path.is_dir():
        labels = _read_folder(path, options, as_truth, found, remarks)
    elif path.is_file():
        collector = _read_file(path, find_reader(path, options) or read_unrecognised, audio_name, options)
        labels, remarks = collector.labels, [(path, remark) for remark in collector.warnings]
        found += collector.faults
    else:
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file or folder'}")
    if warnings is not None:
        warnings += grouped(remarks)
    if faults is None:
        raise_faults(found)
    return labels


def columns_used(path: Path, options: "LabelOptions | None" = None) -> dict[str, str]:
    """The titles of a table's columns, by the role in which they are read. Empty for other formats."""
    return _read_file(path, find_reader(path, options) or read_unrecognised, path.name, options).columns


def _read_file(path: Path, read: Reader, audio_name: str | None, options: "LabelOptions | None") -> Collector:
    collector = Collector(path, options, lambda: audio_name or audio_name_for(path))
    try:
        read(collector)
        collector.finish()
    except Unreadable as error:
        collector.fault(*error.args)
        collector.clear()
    return collector


def _read_folder(
    folder: Path,
    options: "LabelOptions | None",
    as_truth: bool,
    faults: list[str],
    remarks: list[tuple[Path, str]],
) -> Labels:
    labels: Labels = {}
    has_label_files = False
    for path in find_files(folder, LABEL_SUFFIXES):
        if as_truth and is_own_detections(path):
            remarks.append((path, "not read: sedlib's own detections, unedited"))
        elif read := find_reader(path, options):
            has_label_files, collector = True, _read_file(path, read, None, options)
            faults += collector.faults
            remarks += [(path, remark) for remark in collector.warnings]
            prefix = "".join(f"{part}/" for part in path.parts[len(folder.parts) : -1])
            for name, clip in collector.labels.items():
                key = name if has_folders(name) else prefix + name
                labels[key] = merge_clips(labels[key], clip) if key in labels else clip
        elif looks_like_labels(path) and not is_own_detections(path):
            remarks.append((path, "not read, though it looks like labels; convert it alone to see why"))
    if not has_label_files:
        faults.append("; ".join([f"{folder}: holds no label files", *grouped(remarks)]))
    return labels


def merge_clips(first: Clip, second: Clip) -> Clip:
    """Join two files' labels of one recording. An event in both (Scaper's .jams and .txt) counts once."""

    def key(event: Event) -> tuple[float, float, str]:
        return round(event.onset, 4), round(event.offset, 4), event.label

    def both(ours: tuple[Event, ...], theirs: tuple[Event, ...]) -> tuple[Event, ...]:
        known = set(map(key, ours))
        return (*ours, *(event for event in theirs if key(event) not in known))

    return Clip(
        both(first.events, second.events),
        first.untimed | second.untimed,
        both(first.absent, second.absent),
        both(first.unknown, second.unknown),
        both(first.reviewed, second.reviewed),
    )
