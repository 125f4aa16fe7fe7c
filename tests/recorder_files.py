"""Files as field recorders write them, put together byte by byte."""

import struct

import numpy as np


def chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def guano(**fields):
    lines = ["GUANO|Version: 1.0", *(f"{key}: {value}" for key, value in fields.items())]
    return chunk(b"guan", "\n".join(lines).encode())


def comment(text):
    return chunk(b"LIST", b"INFO" + chunk(b"ICMT", text.encode().ljust(384, b"\0")))


def write_wav(path, samples, rate, before=b"", after=b"", excess=0, outer_excess=0):
    """16-bit mono. The excesses are added to the sizes of the audio and of the file."""
    audio = np.asarray(samples, "<i2").tobytes()
    body = b"WAVE" + chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, rate, 2 * rate, 2, 16)) + before
    body += b"data" + struct.pack("<I", len(audio) + excess) + audio + after
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"RIFF" + struct.pack("<I", len(body) + outer_excess) + body)
    return path


def marker(blocks):
    """What a triggered AudioMoth writes in place of so many blocks of 256 samples."""
    return np.array([1 if bit == "1" else -1 for bit in f"{blocks:032b}"[::-1]] + [0] * 224)


def triggered(*parts):
    """The stored and the real samples of arrays of audio, and pauses given in blocks."""
    stored = [marker(part) if isinstance(part, int) else part for part in parts]
    real = [np.zeros(256 * part) if isinstance(part, int) else part for part in parts]
    return np.concatenate(stored).astype(np.int16), np.concatenate(real).astype(np.int16)
