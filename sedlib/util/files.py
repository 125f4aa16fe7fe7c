"""Atomic output: a file is whole or absent."""

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sedlib.util.errors import InputError, is_disk_full

ROOM_BYTES = 1 << 20


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.stem[:100]}.{os.getpid()}.partial{path.suffix}")
    try:
        with naming_a_full_disk(path):
            yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def naming_a_full_disk(path: Path) -> Iterator[None]:
    """A failed write names no file, and HDF5 and safetensors have their own errors for it."""
    try:
        yield
    except InputError:
        raise
    except Exception:
        require_room(path)
        raise


def require_room(path: Path) -> None:
    """Raise an OSError that names `path` if its disk is full. Only a write shows a quota that is used up."""
    folder = next(place for place in (path, *path.absolute().parents) if place.is_dir())
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(os.urandom(ROOM_BYTES))  # zeros might be compressed
            probe.flush()
            os.fsync(probe.fileno())
    except OSError as error:
        if is_disk_full(error):
            raise OSError(error.errno, error.strerror, str(path)) from None


def write_text(path: Path, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def write_bytes(path: Path, content: bytes) -> None:
    with atomic(path) as partial:
        partial.write_bytes(content)


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    write_bytes(path, encoded(format_rows([header, *rows])))


def encoded(text: str) -> bytes:
    """Line breaks inside names stay as they are, and names that are no valid Unicode get escapes."""
    return text.encode("utf-8", "backslashreplace")


def format_rows(rows: Iterable[Iterable[object]], separator: str = "\t") -> str:
    """Not by `csv.writer`, which in Python 3.11 leaves a carriage return unquoted. None is an empty field."""
    fields = ((to_field("" if cell is None else str(cell), separator) for cell in row) for row in rows)
    return "".join(separator.join(row) + "\n" for row in fields)


def to_field(text: str, separator: str = "\t") -> str:
    """A field of a table, quoted as pandas and spreadsheets expect."""
    return quote(text) if separator in text or re.search(r'[\n\r"]', text) else text


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")
