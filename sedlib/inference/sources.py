"""What was analysed of a recording: all that outputs and warnings need besides its events."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sedlib.config.audio import AudioSettings
from sedlib.data.audio.decoders import open_decoder
from sedlib.data.audio.reading import missing_band
from sedlib.data.audio.timing import Timing
from sedlib.inference.recordings import Channel, Recording, Samples, absolute, channel_number
from sedlib.util.errors import InputError
from sedlib.util.folders import grouped


@dataclass(frozen=True)
class Source:
    path: str
    channel: int = 1
    """The first, for the mean."""
    rate: int | None = None
    timing: Timing = field(default_factory=Timing)
    remarks: tuple[str, ...] = ()
    csebb: bool | None = None
    """Whether cSEBB filtered any of its stored scores, if that is known."""

    @classmethod
    def of(cls, path: Path, settings: AudioSettings, channel: Channel, band: tuple[float, float]) -> "Source":
        """Of an unreadable file, only the path is known."""
        with suppress(InputError), open_decoder(path) as decoder:
            number = channel_number(path, settings, channel) or 1
            remarks = (*decoder.remarks, *missing_band(decoder.rate, band))
            return cls(str(absolute(path)), number, decoder.rate, decoder.timing, remarks)
        return cls(str(absolute(path)))

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "Source":
        timing = Timing(fields["timing"]["slowed"], tuple(map(tuple, fields["timing"]["pauses"])))
        remarks = tuple(fields["remarks"])
        return cls(fields["path"], fields["channel"], fields["rate"], timing, remarks, fields.get("csebb"))


def warn_about(recordings: Iterable[Recording], settings: AudioSettings, band: tuple[float, float]) -> None:
    """Give a Python caller the warnings that `sedlib detect` prints."""
    remarks: list[tuple[Path | str, str]] = []
    for one in recordings:
        if isinstance(one, Samples):
            remarks += [("audio array", remark) for remark in missing_band(one.rate, band)]
        else:
            remarks += [(one, remark) for remark in Source.of(one, settings, "mean", band).remarks]
    for message in grouped(remarks):
        warnings.warn(message, stacklevel=4)
