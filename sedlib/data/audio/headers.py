"""Tell an audio file from raw PCM by the first bytes of a stream."""

import re
from typing import BinaryIO

SIGNATURE = re.compile(
    rb"RIFF|RIFX|RF64|BW64|riff|fLaC|OggS|FORM|caff|\.snd|wvpk|\x1aE\xdf\xa3|....ftyp|ID3[\2-\4]\0", re.DOTALL
)
HEADER_BYTES = 8
FRAMES = 5  # in a row; one frame header alone is also a pair of ordinary samples
MPEG1_KILOBITS = 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320
MPEG2_KILOBITS = 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160
MPEG_RATES = {3: (44100, 48000, 32000), 2: (22050, 24000, 16000), 0: (11025, 12000, 8000)}  # by version bits


def read_start(stream: BinaryIO) -> tuple[bytes, bool]:
    """The bytes that it took to decide, and whether they begin an audio file."""
    start = stream.read(HEADER_BYTES)
    if SIGNATURE.match(start):
        return start, True
    for _ in range(FRAMES):
        header = start[-HEADER_BYTES:]
        length = mp3_frame_bytes(header) if header[:2] == start[:2] else 0
        if not length:
            return start, False
        following = stream.read(length)
        start += following
        if len(following) < length:
            return start, False
    return start, True


def mp3_frame_bytes(header: bytes) -> int:
    """The length of the frame that begins so, or 0 if none does."""
    if len(header) < HEADER_BYTES or header[0] != 0xFF or header[1] & 0xE6 != 0xE2:  # sync bits, layer III
        return 0
    version, bit_rate, rate, padding = (
        header[1] >> 3 & 3,
        header[2] >> 4,
        header[2] >> 2 & 3,
        header[2] >> 1 & 1,
    )
    if version not in MPEG_RATES or bit_rate in (0, 15) or rate == 3:
        return 0
    samples, kilobits = (1152, MPEG1_KILOBITS) if version == 3 else (576, MPEG2_KILOBITS)
    return samples * kilobits[bit_rate - 1] * 1000 // 8 // MPEG_RATES[version][rate] + padding
