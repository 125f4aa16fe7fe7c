"""Small folders of audio and labels."""

import zlib

import numpy as np
import soundfile

from sedlib.config.data import DataSettings
from sedlib.data.corpus.sets import read_sets

STRONG = "filename\tonset\toffset\tevent_label\n"
WEAK = "filename\tevent_labels\n"
DOG, CAT = "0.1\t0.5\tdog\n", "0.2\t0.6\tcat\n"


def plant(root, *audio, rate=8000, texts=None):
    """Write a second of noise, different for each name, and the text files."""
    for name in audio:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(
            root / name, np.random.default_rng(zlib.crc32(name.encode())).uniform(-1, 1, rate), rate
        )
    for name, text in (texts or {}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


def strong(**classes):
    return STRONG + "".join(f"{stem}.wav\t0.1\t0.5\t{label}\n" for stem, label in classes.items())


def read(root, **settings):
    return read_sets(DataSettings(root=root, **settings))


def outline(sets, root):
    """Per set: its role and kind, then each file with its classes."""
    return {
        f"{name} {found.role} {found.kind}": {
            path.relative_to(root).as_posix(): "+".join(sorted(found.labels[file].tags))
            for file, path in found.recordings.items()
        }
        for name, found in sets.items()
    }
