import numpy as np
import pytest
from stand_ins import audio_store

from sedlib.config.audio import AudioSettings
from sedlib.data.records import Clip, Event
from sedlib.data.windows import ScoredWindow, cut, stitch

SETTINGS = AudioSettings(sample_rate=100)


def noise(samples):
    return np.random.default_rng(samples).standard_normal(samples).astype(np.float32)


@pytest.mark.parametrize(
    ("samples", "spans"),
    [
        (1, [(0, 1)]),
        (1000, [(0, 1000)]),
        (1002, [(0, 1000), (20, 982)]),
        (2000, [(0, 1000), (500, 1000), (1000, 1000)]),
        (2130, [(0, 1000), (500, 1000), (1000, 1000), (1140, 990)]),
    ],
)
@pytest.mark.parametrize("blocks", [1, 7, 300])
def test_windows_by_hand_however_the_audio_arrives(samples, spans, blocks):
    audio = noise(samples)
    windows = list(cut(np.array_split(audio, blocks), SETTINGS))
    assert [(window.start, len(window.samples)) for window in windows] == spans
    for window, (start, length) in zip(windows, spans, strict=True):
        part = audio[start : start + length] - audio[start : start + length].mean()
        np.testing.assert_allclose(window.samples / 32767, part / (abs(part).max() + 0.001), atol=2e-5)


@pytest.mark.parametrize("seed", range(30))
def test_stitching_gives_every_frame_once_and_in_its_place(seed):
    rng = np.random.default_rng(seed)
    samples, frame = rng.integers(1, 6000), rng.choice([2, 4, 7, 64])
    settings = AudioSettings(sample_rate=100, overlap=rng.choice([0, 0.2, 0.5, 0.9]))
    scored = []
    for window in cut([noise(samples)], settings):
        times = np.arange(window.start, window.start + len(window.samples), frame) / frame
        scored.append(ScoredWindow(window.start, len(window.samples), times[None]))
    stitched = np.hstack([part.values for part in stitch(scored, frame, 100)])[0]
    np.testing.assert_allclose(stitched, np.arange(-(-samples // frame)), atol=1e-3 if frame < 7 else 1)


def test_a_store_names_its_windows_and_cuts_their_labels(tmp_path):
    index = audio_store(tmp_path / "a.h5", {"short.wav": noise(300), "long.wav": noise(2000)}, SETTINGS).index
    labels = {
        "short.wav": Clip(untimed=frozenset("a")),
        "long.wav": Clip((Event(4, 6, "a"),)),
        "long.wav#t=10,20": Clip(untimed=frozenset("b")),
    }
    assert index.durations == {"short.wav": 3, "long.wav": 20}
    assert index.cut_labels(labels) == {
        "short.wav": labels["short.wav"],
        "long.wav#t=0,10": Clip((Event(4, 6, "a"),)),
        "long.wav#t=5,15": Clip((Event(0, 1, "a"),)),
        "long.wav#t=10,20": labels["long.wav#t=10,20"],
    }
