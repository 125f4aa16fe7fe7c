"""Time the way from 44.1 kHz stereo files to both stores beside a librosa loop, and compare the features.

Times are CPU seconds of one thread. The argument is the number of 10 s files, by default 100.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import librosa
import numpy as np
import soundfile
from plain import seconds

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.data.audio.reading import stream
from sedlib.data.stores import Store, write_audio, write_features
from sedlib.models.front_end import FrontEnd
from sedlib.util.memory import tune_memory

RATE = 16_000
FRONT_END = FrontEnd(RATE, FeatureSettings())


def ours(files: list[Path], folder: Path) -> None:
    write_audio(folder / "audio.h5", {file.name: stream(file, RATE) for file in files}, AudioSettings())
    audio = Store(folder / "audio.h5")
    write_features(folder / "features.h5", map(FRONT_END.extract, audio), audio.index)


def theirs(files: list[Path], folder: Path) -> None:
    """With our filter bank, which librosa does not have, made once."""
    bank = FRONT_END.bank.numpy()
    with h5py.File(folder / "librosa.h5", "w") as store:
        for file in files:
            audio = librosa.load(file, sr=RATE)[0]
            audio -= audio.mean()
            audio /= np.abs(audio).max() + 1e-3
            spectrum = librosa.stft(
                np.pad(audio, 352),
                n_fft=1024,
                hop_length=320,
                win_length=960,
                window="blackman",
                center=False,
            )
            store[f"audio/{file.name}"] = np.rint(audio * 32767).astype(np.int16)
            store[f"features/{file.name}"] = np.log(np.abs(spectrum.T) ** 2 @ bank + 1e-12).astype(np.float16)


if __name__ == "__main__":
    tune_memory()
    with TemporaryDirectory() as scratch:
        place, rng = Path(scratch), np.random.default_rng(0)
        paths = [place / f"{number}.wav" for number in range(int(sys.argv[1]) if sys.argv[1:] else 100)]
        for path in paths:
            soundfile.write(path, rng.integers(-9000, 9000, (441_000, 2), np.int16), 44_100)
        ours(paths[:1], place)
        theirs(paths[:1], place)
        fast, slow = seconds(lambda: ours(paths, place)), seconds(lambda: theirs(paths, place))
        decoding = seconds(lambda: [len(soundfile.read(path, dtype="float32")[0]) for path in paths])
        with h5py.File(place / "librosa.h5") as reference:
            np.testing.assert_allclose(
                Store(place / "features.h5")[0], reference["features/0.wav"], atol=0.05
            )
    print(f"{len(paths)} files: {fast:.2f} s, librosa {slow:.2f} s, decoding alone {decoding:.2f} s")
    print(json.dumps({"speedups": {"preparation": round(slow / fast, 2)}}))
