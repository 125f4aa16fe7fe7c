"""Compares an audio file's header with its size, because decoders read most damaged files without a word."""

from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal

from sedlib.data.audio.flac import corrected_length
from sedlib.util.errors import InputError

MAX_CHUNKS = 10_000
MAX_PADDING = 512  # bytes after the last chunk: an ID3v1 tag, or the rest of a disk sector
MAX_OGG_PAGE = 65_307
MAX_GUANO = 1 << 20
PLAIN_HEADER = 44  # of a WAV file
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


@dataclass(frozen=True)
class Container:
    av_reason: str | None = None
    """The kind of file, if only av reads all of it."""
    correction: tuple[int, bytes] | None = None
    """The place and the right content of a wrong length in the header of a complete file."""
    guano: bytes = b""


def inspect(path: Path) -> Container:
    """Raises InputError for a visibly damaged file."""
    if not path.is_file():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    with path.open("rb") as file:
        size = file.seek(0, 2)
        if size == 0:
            raise InputError(f"{path}: the file is empty")
        start = _after_id3(file, 0)
        head = _bytes_at(file, start, 64)
        if head[:4] in CHUNKINGS:
            return _check_chunks(path, file, start, size, CHUNKINGS[head[:4]])
        if head.startswith(b"fLaC"):
            return Container(correction=corrected_length(path, file, start, size))
        if head.startswith(b"OggS"):
            return Container(_check_ogg(path, file, size, head))
        if head[:2] >= b"\xff\xe0" and head[1] & 0b110:
            return Container(_check_mp3(path, file, start, size, head))
        if head[4:8] == b"ftyp" or head.startswith((b"\x1a\x45\xdf\xa3", b"wvpk")):
            return Container("MP4, WebM or WavPack")
    return Container()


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


def _check_chunks(path: Path, file: BinaryIO, start: int, size: int, layout: Chunking) -> Container:
    position, header_size = start + layout.first, layout.name + layout.size
    long_size = audio_size = correction = None
    guano = b""
    for _ in range(MAX_CHUNKS):
        header = _bytes_at(file, position, header_size)
        name, body = header[:4], position + header_size
        length = int.from_bytes(header[layout.name :], layout.order) - header_size * layout.size_counts_header
        if name == b"ds64":  # RF64 keeps its sizes here
            long_size = int.from_bytes(file.read(16)[8:], "little")
        if name == layout.audio and audio_size is None and body <= size:
            length = audio_size = length if long_size is None else long_size
            if length > size - body and length in UNKNOWN_SIZES:
                return Container(guano=guano)
            if _bytes_at(file, start, 4) == b"RIFF" and (excess := _excess(file, start, body, length, size)):
                length = audio_size = length - excess
                correction = body - 4, length.to_bytes(4, "little")
            if length > size - body:
                raise _cut_short(path, length, size - body)
        elif not (_is_chunk_name(name) and 0 <= length <= size - body):
            break
        elif name == b"guan":
            guano = _bytes_at(file, body, min(length, MAX_GUANO))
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
    return Container(correction=correction, guano=guano)


def _excess(file: BinaryIO, start: int, body: int, length: int, size: int) -> int:
    """The bytes of header that a WAV file's writer counted as audio, as Frontier Labs' BAR did."""
    end = body + length
    if end == size or _starts_chunk(file, end, size) or _starts_chunk(file, end + length % 2, size):
        return 0
    excesses = {PLAIN_HEADER, PLAIN_HEADER - 8}
    if int.from_bytes(_bytes_at(file, start + 4, 4), "little") + 8 in (size - start, size - start + 8):
        excesses |= {8, 16, body - start, body - start - 8}  # the outer size shows that the file is whole
    fitting = (n for n in excesses if n < length and (end - n == size or _starts_chunk(file, end - n, size)))
    return max(fitting, default=0)


def _starts_chunk(file: BinaryIO, position: int, size: int) -> bool:
    header = _bytes_at(file, position, 8)
    return _is_chunk_name(header[:4]) and 0 < int.from_bytes(header[4:], "little") <= size - position - 8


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
