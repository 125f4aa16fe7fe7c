"""The two decoders, soundfile and the optional av, behind one interface that gives audio in real time."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from sedlib.data.audio import recorders
from sedlib.data.audio.containers import Container, inspect
from sedlib.data.audio.timing import Timing
from sedlib.util.errors import InputError
from sedlib.util.folders import AV_SUFFIXES, why_unreadable
from sedlib.util.stamps import stamp

BLOCK_FRAMES = 1 << 16
UNKNOWN_FRAMES = 2**63 - 1
PREROLL_SECONDS = 0.5  # lossy decoders need a run-up after a seek
SLACK_SECONDS = 0.1  # container durations are rounded and include codec delay


class Decoder:
    rate: int
    channels: int
    frames: int | None = None  # None where only decoding gives the exact length
    timing = Timing()
    began: datetime | None = None  # by the file's metadata
    remarks: tuple[str, ...] = ()  # what a user should know about how the file is read

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        """(frames, channels) arrays from frame `start` to the end. Raises InputError if that comes early."""
        raise NotImplementedError


@contextmanager
def open_decoder(path: Path) -> Iterator[Decoder]:
    """Open `path`. Whatever goes wrong with it, now or while decoding, becomes an InputError."""
    try:
        container = inspect(path)
        if cause := why_unreadable(path):
            raise InputError(f"{path}: not analysed: {cause}")
        reason = container.av_reason or (path.suffix if path.suffix.lower() in AV_SUFFIXES else None)
        with _open_av(path, reason) if reason else _open_soundfile(path, container) as decoder:
            yield decoder
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: damaged, cut short or not audio: {error.error_string}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


class _Sequential(soundfile.SoundFile):
    """soundfile seeks after each read of a seekable file, which slows FLAC and puts clicks into MP3."""

    def seekable(self) -> bool:
        return False

    def flush(self) -> None:
        """soundfile would wait for the disk on closing, even after reading."""


class _Corrected(io.FileIO):
    """A file that reads as if `content` stood at `place`."""

    def __init__(self, path: Path, place: int, content: bytes) -> None:
        super().__init__(path)
        self.changes = list(enumerate(content, place))

    def readinto(self, buffer: Any) -> int:
        start, count = self.tell(), super().readinto(buffer) or 0
        for place, byte in self.changes:
            if start <= place < start + count:
                memoryview(buffer)[place - start] = byte
        return count


@contextmanager
def _open_sound(path: Path, container: Container) -> Iterator[soundfile.SoundFile]:
    with ExitStack() as stack:
        source: Any = os.fsencode(path) if os.name == "posix" else path
        if container.correction:
            source = stack.enter_context(_Corrected(path, *container.correction))
        yield stack.enter_context(_Sequential(source))


@contextmanager
def _open_soundfile(path: Path, container: Container) -> Iterator[Decoder]:
    with _open_sound(path, container) as file:
        decoder, pauses = SoundfileDecoder(path, file, container), None
        if (file.channels, file.subtype) == (1, "PCM_16") and recorders.may_be_triggered(path, file.comment):
            pauses = _pauses(path, container, stamp(path))
        yield TriggeredDecoder(decoder, pauses) if pauses else decoder


@lru_cache(64)
def _pauses(path: Path, container: Container, version: object) -> tuple[tuple[int, int], ...]:
    """Finding them takes a pass over the file, so they are kept for each version of it."""
    with _open_sound(path, container) as file:
        return recorders.find_pauses(path, SoundfileDecoder(path, file, container).blocks())


class SoundfileDecoder(Decoder):
    def __init__(self, path: Path, file: soundfile.SoundFile, container: Container) -> None:
        guano = recorders.parse_guano(container.guano)
        self.path, self.file, self.channels = path, file, file.channels
        self.rate = recorders.true_rate(path, file.samplerate, guano)
        self.frames = None if file.frames == UNKNOWN_FRAMES else file.frames
        self.timing = Timing(self.rate / file.samplerate)
        self.began = recorders.stated_start(guano, file.comment)
        if container.correction:
            self.remarks += ("the header states a wrong length; the audio is read to its real end",)
        if self.timing.is_plain and recorders.time_expansion(path, guano) != 1:
            self.remarks += (
                "GUANO states a time expansion, but its Samplerate is the header's; taken as not slowed",
            )

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        position = 0
        if start and self.frames:
            preroll = round(PREROLL_SECONDS * self.rate) if self.file.format in ("MP3", "OGG") else 0
            position = self.file.seek(max(0, min(start, self.frames - 1) - preroll))
        dtype = "int16" if self.file.subtype == "PCM_16" else "float32"  # numpy converts faster
        # Judging the polarity of channels costs about as much for a small block as for a large one.
        frames = BLOCK_FRAMES if self.file.channels == 1 else 4 * BLOCK_FRAMES
        while len(block := self.file.read(frames, dtype, always_2d=True)):
            if position + len(block) > start:
                yield block[max(0, start - position) :]
            position += len(block)
        if position < (self.frames or 0):
            raise _ends_early(self.path, position / self.rate, self.file.frames / self.rate)


class TriggeredDecoder(Decoder):
    """An AudioMoth's triggered recording, with silence for the pauses that it left out."""

    def __init__(self, stored: SoundfileDecoder, pauses: tuple[tuple[int, int], ...]) -> None:
        self.stored, self.rate, self.channels = stored, stored.rate, stored.channels
        self.began, self.remarks = stored.began, stored.remarks
        markers, lengths = np.array(pauses).T
        added = lengths - recorders.MARKER_FRAMES
        ends = markers + recorders.MARKER_FRAMES
        # Each pause's start and end in the file, then in the recording.
        self.pauses = np.c_[markers, ends, ends + added.cumsum() - lengths, ends + added.cumsum()]
        self.frames = stored.frames and stored.frames + int(added.sum())
        seconds = self.pauses / np.repeat([stored.file.samplerate, self.rate], 2)
        self.timing = Timing(stored.timing.slowed, tuple(map(tuple, seconds.tolist())))

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        shift = 0  # the frames added before `start`
        for marker, after_marker, _, end in self.pauses.tolist():
            if start < end:
                yield from self._stored(start - shift, marker)
                for first in range(max(start, marker + shift), end, BLOCK_FRAMES):
                    yield np.zeros((min(BLOCK_FRAMES, end - first), 1), np.int16)
            start, shift = max(start, end), end - after_marker
        yield from self._stored(start - shift, self.stored.frames or UNKNOWN_FRAMES)

    def _stored(self, start: int, end: int) -> Iterator[np.ndarray]:
        if start < end:
            for block in self.stored.blocks(start):
                yield block[: end - start]
                if (start := start + len(block)) >= end:
                    return


@contextmanager
def _open_av(path: Path, reason: str) -> Iterator[Decoder]:
    try:
        import av
    except ImportError:
        raise InputError(f"{path}: reading {reason} needs the package av: pip install av") from None
    try:
        options = {"protocol_whitelist": "file"}
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            if not container.streams.audio or container.streams.audio[0].codec_context is None:
                raise InputError(f"{path}: has no audio track")
            yield AvDecoder(path, container)
    except (av.FFmpegError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path}: damaged, cut short or not audio: {cause}") from None


class AvDecoder(Decoder):
    def __init__(self, path: Path, container: Any) -> None:
        self.path, self.container, self.track = path, container, container.streams.audio[0]
        self.decoded = container.decode(self.track)
        self.first = next(self.decoded, None)  # headers can misstate the rate, as for HE-AAC
        if self.first is None:
            raise InputError(f"{path}: holds no audio")
        self.rate, self.channels = self.first.sample_rate, self.first.layout.nb_channels

    def blocks(self, start: int = 0) -> Iterator[np.ndarray]:
        import av

        position, frames = self._seek(start)
        promised = self._promised_seconds()
        is_exact = promised and "mp4" in self.container.format.name  # AAC pads its last frame
        end = round(promised * self.rate) if is_exact else UNKNOWN_FRAMES
        to_float = av.AudioResampler("flt", frame_size=BLOCK_FRAMES)
        for frame in chain(frames, [None]):
            for converted in to_float.resample(frame):
                block = converted.to_ndarray().reshape(-1, self.channels)
                if len(kept := block[max(0, start - position) : max(0, end - position)]):
                    yield kept
                position += len(block)
        if position / self.rate < promised - SLACK_SECONDS:
            raise _ends_early(self.path, position / self.rate, promised)

    def _seek(self, start: int) -> tuple[int, Iterator[Any]]:
        """A position at or before `start`, and the decoded frames from there on."""
        origin: Any = self.first
        seconds = start / self.rate - PREROLL_SECONDS
        if seconds <= 0 or not self._promised_seconds():  # without an index, a seek lands anywhere
            return 0, chain([origin], self.decoded)
        self.container.seek(int((origin.time + seconds) / self.track.time_base), stream=self.track)
        frames = self.container.decode(self.track)
        landed = next(frames, None)
        if landed is None:
            return start, frames
        return round((landed.time - origin.time) * self.rate), chain([landed], frames)

    def _promised_seconds(self) -> float:
        """The track's length where the container records it, else 0."""
        if not {"mp4", "webm", "wv"} & set(self.container.format.name.split(",")):
            return 0.0
        if self.track.duration:
            return float(self.track.duration * self.track.time_base)
        if clock := self.track.metadata.get("DURATION"):
            hours, minutes, seconds = map(float, clock.split(":"))
            end = 3600 * hours + 60 * minutes + seconds
        else:
            end = (self.container.duration or 0) / 1e6 if len(self.container.streams) == 1 else 0.0
        return max(0.0, end - float((self.track.start_time or 0) * self.track.time_base)) if end else 0.0


def _ends_early(path: Path, seconds: float, promised: float) -> InputError:
    return InputError(f"{path}: cut short or damaged: the audio ends at {seconds:.3f} s of {promised:.3f} s")
