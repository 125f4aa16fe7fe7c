"""Short stretches of stored audio, in a form that a browser plays and a person hears."""

import io
import math

import numpy as np
import soundfile
import soxr

from sedlib.data.records import Event
from sedlib.data.stores import Store
from sedlib.data.windows import FULL_SCALE, PEAK_MARGIN

PLAYBACK_RATE = 32_000
SHORTEST_PLAYBACK, LONGEST_PLAYBACK = 2.0, 15.0  # seconds


def playback_speed(top_hz: float) -> float:
    """The factor on speed and pitch that makes a band audible: a whole number, or one over such a number."""
    if top_hz > 24_000:
        return 1 / math.ceil(top_hz / (PLAYBACK_RATE / 2))
    return round(2_000 / top_hz) if top_hz <= 500 else 1


def span_around(event: Event, duration: float, clip_seconds: float, speed: float) -> tuple[float, float]:
    """The event with some context; of an event that is too long for that, the beginning."""
    seconds = event.offset - event.onset
    length = min(
        max(2 * seconds, clip_seconds / 2, SHORTEST_PLAYBACK * speed), LONGEST_PLAYBACK * speed, duration
    )
    lead = max((length - seconds) / 2, length / 10)
    start = min(max(event.onset - lead, 0), duration - length)
    return start, start + length


def read_span(audio: Store, recording: str, start: float, end: float) -> np.ndarray:
    """Join the windows that cover a stretch of a recording, each at its original level."""
    index = audio.index
    first, last = round(start * index.rate), round(end * index.rate)
    samples = np.zeros(last - first, np.float32)
    own = index.recording == index.recordings.index(recording)
    for window in np.flatnonzero(own & (index.start < last) & (index.start + index.length > first)):
        shift = index.start[window] - first
        part = audio[window][max(-shift, 0) : len(samples) - shift]
        samples[max(shift, 0) :][: len(part)] = part * ((index.peak[window] + PEAK_MARGIN) / FULL_SCALE)
    return samples


def as_mp3(samples: np.ndarray, rate: float) -> bytes:
    """The samples as if recorded at `rate`, and brought to one loudness."""
    sound = soxr.resample(samples, rate, PLAYBACK_RATE)
    sound = np.pad(sound, (0, max(0, PLAYBACK_RATE // 4 - len(sound))))  # players refuse a lone MP3 frame
    file = io.BytesIO()
    soundfile.write(file, sound * (0.7 / (np.abs(sound).max() + 1e-4)), PLAYBACK_RATE, format="MP3")
    return file.getvalue()
