"""Compares an audio file's header with its size, because decoders read most damaged files without a word."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from sedlib.errors import InputError

MAX_CHUNKS = 10_000
MAX_PADDING = 512  # bytes after the last chunk: an ID3v1 tag, or the rest of a disk sector
MAX_OGG_PAGE = 65_307
UNKNOWN_SIZES = (0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000)  # left by programs that write to a pipe


@dataclass(frozen=True)
class Chunking:
    """How a member of the WAV family lays out its chunks. Lengths are in bytes."""

    order: Literal["little", "big"]
    audio: bytes = b"data"
    first: int = 12
    name: int = 4
    size: int = 4
    alignment: int = 2
    size_counts_header: bool = False


CHUNKINGS = {
    b"RIFF": Chunking("little"),
    b"RF64": Chunking("little"),
    b"RIFX": Chunking("big"),
    b"FORM": Chunking("big", audio=b"SSND"),
    b"riff": Chunking("little", first=40, name=16, size=8, alignment=8, size_counts_header=True),  # W64
}


def av_reason(path: Path) -> str | None:
    """Raise InputError for a visibly damaged file. Name the kind of file if only av reads all of it."""
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    with path.open("rb") as file:
        size = file.seek(0, 2)
        if size == 0:
            raise InputError(f"{path}: the file is empty")
        start = _after_id3(file, 0)
        head = _bytes_at(file, start, 64)
        if head[:4] in CHUNKINGS:
            _check_chunks(path, file, start, size, CHUNKINGS[head[:4]])
        elif head.startswith(b"OggS"):
            return _check_ogg(path, file, size, head)
        elif head[:2] >= b"\xff\xe0" and head[1] & 0b110:
            return _check_mp3(path, file, start, size, head)
        elif head[4:8] == b"ftyp" or head.startswith((b"\x1a\x45\xdf\xa3", b"wvpk")):
            return "MP4, WebM or WavPack"
    return None


def _bytes_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count)


def _after_id3(file: BinaryIO, position: int) -> int:
    tag = _bytes_at(file, position, 10)
    if not tag.startswith(b"ID3"):
        return position
    return position + 10 + sum(byte << shift for byte, shift in zip(tag[6:], (21, 14, 7, 0), strict=False))


def _cut_short(path: Path, promised: int, held: int) -> InputError:
    return InputError(
        f"{path}: cut short: the header promises {promised:,} bytes of audio, the file has {held:,}"
    )


def _check_chunks(path: Path, file: BinaryIO, start: int, size: int, layout: Chunking) -> None:
    position, header_size = start + layout.first, layout.name + layout.size
    long_size = audio_size = None
    for _ in range(MAX_CHUNKS):
        header = _bytes_at(file, position, header_size)
        name, body = header[:4], position + header_size
        length = int.from_bytes(header[layout.name :], layout.order) - header_size * layout.size_counts_header
        if name == b"ds64":  # RF64 keeps its sizes here
            long_size = int.from_bytes(file.read(16)[8:], "little")
        if name == layout.audio and audio_size is None and body <= size:
            length = audio_size = length if long_size is None else long_size
            if length > size - body:
                if length in UNKNOWN_SIZES:
                    return
                raise _cut_short(path, length, size - body)
        elif not (_is_chunk_name(name) and 0 <= length <= size - body):
            break
        position = body + length
        # Some writers leave out the padding after a chunk of odd length.
        if layout.alignment > 2 or not _is_chunk_name(_bytes_at(file, position, 4)):
            position += -length % layout.alignment
    if audio_size is not None and (rest := size - _after_id3(file, position)) > 0:
        tail = _bytes_at(file, position, MAX_PADDING)
        if rest > MAX_PADDING or (any(tail) and not tail.startswith((b"TAG", b"LIST"))):
            raise InputError(
                f"{path}: the header covers {max(audio_size, 0):,} bytes of audio, but {rest:,} more follow. "
                "The recording was not closed, or outgrew WAV's 4 GB; "
                "`ffmpeg -ignore_length 1 -i IN.wav OUT.flac` recovers a WAV file"
            )


def _is_chunk_name(name: bytes) -> bool:
    return len(name) == 4 and name.isascii() and name.decode().isprintable()


def _check_ogg(path: Path, file: BinaryIO, size: int, first_page: bytes) -> str | None:
    tail = _bytes_at(file, max(0, size - MAX_OGG_PAGE), MAX_OGG_PAGE)
    page = tail[tail.rfind(b"OggS\0") :]
    segments = page[26] if len(page) > 26 else 0
    if len(page) < 27 + segments + sum(page[27 : 27 + segments]) or not page[5] & 0b100:
        raise InputError(f"{path}: cut short: the Ogg stream has no last page")
    return None if page[14:18] == first_page[14:18] else "Ogg with several streams"


def _check_mp3(path: Path, file: BinaryIO, start: int, size: int, first_frame: bytes) -> str | None:
    """libsndfile stops at the length in the Xing header, and guesses one where there is none."""
    xing = max(first_frame.find(b"Xing"), first_frame.find(b"Info"))
    fields = _bytes_at(file, start + max(xing, 0), 16)
    if xing < 0 or len(fields) < 16 or fields[7] & 0b11 != 0b11:
        return "MP3 without a length header"
    promised, held = int.from_bytes(fields[12:], "big"), size - start
    if promised > size:
        raise _cut_short(path, promised, held)
    return "MP3 that runs past its length header" if held > promised + MAX_PADDING else None
