"""How long recordings last, for the choices that are made before the audio is checked."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sedlib.util.errors import InputError


def readable_durations(paths: Iterable[Path]) -> dict[Path, float]:
    """Recordings that cannot be read are left out, and are for `check_audio` to report."""
    durations = {}
    for path in paths:
        from sedlib.data.audio.reading import probe  # here, so that most plans need no audio library

        with suppress(InputError, OSError):
            durations[path] = probe(path).duration
    return durations
