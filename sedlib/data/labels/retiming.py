"""Labels in real time, whichever program they were marked in. docs/formats.md has the rules."""

import os
from pathlib import Path

from sedlib.data.audio.timing import Timing
from sedlib.data.labels.names import spellings
from sedlib.data.records import Clip, Labels
from sedlib.util.errors import InputError
from sedlib.util.folders import suffix_of

RETIMED_SUFFIXES = ".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac"


def timing_of(path: Path) -> Timing:
    """A file that cannot be read is for others to report."""
    if suffix_of(path.name) not in RETIMED_SUFFIXES or not path.is_file():
        return Timing()
    from sedlib.data.audio.decoders import open_decoder  # here, so that reading labels needs no audio library

    try:
        with open_decoder(path) as decoder:
            return decoder.timing
    except InputError:
        return Timing()


def in_real_time(clip: Clip, recording: Path) -> Clip:
    return timing_of(recording).real(clip) if any(event.as_played for event in clip.marks) else clip


def timing_near(name: str, *places: Path | None) -> Timing:
    """Of the recording in the first of the folders, or beside the first of the files, that has it."""
    folders = [place if place.is_dir() else place.parent for place in places if place]
    paths = (folder / spelling for spelling in spellings(name) for folder in folders)
    return next(map(timing_of, filter(os.path.isfile, paths)), Timing())


def retimed(labels: Labels, *places: Path | None, as_played: bool = False) -> Labels:
    """In real time, or as played, as far as the recordings lie near `places`."""
    moved = dict(labels)
    for name, clip in labels.items():
        if any(event.as_played != as_played for event in clip.marks):
            timing = timing_near(name, *places)
            moved[name] = timing.played(clip) if as_played else timing.real(clip)
    return moved
