"""A FLAC file's real length, from the number in its last frame's header (RFC 9639)."""

import mmap
import os
import re
from collections.abc import Iterator
from math import ceil
from pathlib import Path
from typing import BinaryIO

from sedlib.util.errors import InputError

LENGTH_FIELD = slice(21, 26)  # of the stream; the length is the lowest 36 bits
LENGTH_MASK = 2**36 - 1
MAX_TAGS = 1 << 16  # bytes after the last frame
MAX_FRAME_HEADER = 16
STREAM_STARTS = b"fLaC\0\0\0\x22", b"fLaC\x80\0\0\x22"
BLOCK_SIZES = {1: 192, **{n: 144 << n for n in range(2, 6)}, **{n: 1 << n for n in range(8, 16)}}


def corrected_length(path: Path, file: BinaryIO, start: int, size: int) -> tuple[int, bytes] | None:
    """The place and the right content of the header's length field, if the frames show it to be wrong."""
    file.seek(start)
    head = file.read(LENGTH_FIELD.stop)
    field, block = int.from_bytes(head[LENGTH_FIELD]), int.from_bytes(head[10:12])
    if len(head) < LENGTH_FIELD.stop or not block or not (stated := field & LENGTH_MASK):
        return None
    audio, channels = _skip_metadata(file, start), (head[20] >> 1 & 7) + 1
    opening = _frame(file.read(MAX_FRAME_HEADER), block)
    if not opening or opening[0]:  # a piece of a longer stream keeps its numbers
        return None
    file.seek(max(audio, size - 2 * 4 * block * channels - MAX_TAGS))
    first, end = _last_frame(file.read(), block, stated) or (0, stated)
    most_bytes = ceil(stated / block) * int.from_bytes(head[15:18])
    if (end != stated or 0 < most_bytes < size - audio) and _has_second_stream(file, audio):
        raise InputError(f"{path}: several FLAC files joined end to end; use the separate files")
    if end == stated:
        return None
    # Only a stream's last frame may be below the least size. Some Frontier Labs firmware doubles the length.
    if end < stated and end - first >= int.from_bytes(head[8:10]) and stated != 2 * end:
        raise InputError(
            f"{path}: cut short: the header promises {stated:,} samples, the file has at most {end:,}; "
            "copy it again, or keep the rest with `ffmpeg -i IN.flac OUT.flac`"
        )
    return start + LENGTH_FIELD.start, (field - stated + min(end, LENGTH_MASK)).to_bytes(5)


def _skip_metadata(file: BinaryIO, start: int) -> int:
    position = file.seek(start + 4)
    while any(header := file.read(4)):
        position = file.seek(int.from_bytes(header[1:]), os.SEEK_CUR)
        if header[0] & 0x80:  # the last block
            break
    return position


def _has_second_stream(file: BinaryIO, audio: int) -> bool:
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return any(data.find(mark, audio) >= 0 for mark in STREAM_STARTS)


def _last_frame(tail: bytes, block: int, stated: int) -> tuple[int, int] | None:
    """Audio can look like a header by chance, so one counts only if it fits the length or its forerunner."""
    later: dict[int, tuple[int, int]] = {}
    for first, end in _frames_backwards(tail, block):
        if end in later:
            return later[end]
        if end == stated and not later:
            return first, end
        later.setdefault(first, (first, end))
    return later.get(0)


def _frames_backwards(tail: bytes, block: int) -> Iterator[tuple[int, int]]:
    for position in reversed([match.start() for match in re.finditer(b"\xff[\xf8\xf9]", tail)]):
        if frame := _frame(tail[position : position + MAX_FRAME_HEADER], block):
            yield frame


def _frame(header: bytes, block: int) -> tuple[int, int] | None:
    """The first sample and the end of the frame that has this header, if it is one."""
    if len(header) < 6 or header[:2] not in (b"\xff\xf8", b"\xff\xf9"):
        return None
    size_code, rate_code = divmod(header[2], 16)
    ones = 8 - (header[4] ^ 0xFF).bit_length()  # the number is coded like UTF-8
    number, after_number = header[4] & 0x7F >> ones, 4 + max(1, ones)
    for byte in header[5:after_number]:
        number = number << 6 | byte & 0x3F
    after_size = after_number + {6: 1, 7: 2}.get(size_code, 0)
    checked = after_size + {12: 1, 13: 2, 14: 2}.get(rate_code, 0) + 1
    if not size_code or checked > len(header) or _crc8(header[:checked]):
        return None
    first = number if header[1] & 1 else number * block
    return first, first + BLOCK_SIZES.get(size_code, int.from_bytes(header[after_number:after_size]) + 1)


def _crc8(data: bytes) -> int:
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc << 1 ^ (0x107 if crc & 0x80 else 0)
    return crc
