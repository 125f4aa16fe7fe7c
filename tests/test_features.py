import numpy as np
import pytest
import torch
from scipy import signal
from stand_ins import audio_store, feature_store

from sedlib.config.audio import FeatureSettings
from sedlib.data.windows import Window
from sedlib.models.front_end import FrontEnd, Statistics

PAPER = FrontEnd(16_000, FeatureSettings(), Statistics(mean=(0,) * 128, std=(1,) * 128, quiet_peak=0.01))


def test_log_mel_equals_scipys_stft_under_triangles():
    samples = np.random.default_rng(0).integers(-30_000, 30_000, 16_100).astype(np.int16)
    padded = np.pad(samples / 32767, (320, 320 + 220))
    _, _, spectrum = signal.stft(
        padded, window="blackman", nperseg=960, noverlap=640, nfft=1024, boundary=None
    )
    power = np.abs(spectrum.T * signal.get_window("blackman", 960).sum()) ** 2
    edges = 700 * (np.geomspace(1 + 50 / 700, 1 + 8000 / 700, 130) - 1) * 1024 / 16_000
    triangles = np.array(
        [
            np.interp(range(513), [min(low, centre - 1), centre, max(high, centre + 1)], [0, 1, 0])
            for low, centre, high in zip(edges, edges[1:], edges[2:], strict=False)
        ]
    )
    expected = np.log(power @ (triangles.T / triangles.sum(1)) + 1e-12)
    np.testing.assert_allclose(PAPER.log_mel(torch.from_numpy(samples).float()[None])[0], expected, atol=2e-3)


def test_ten_seconds_are_500_frames_and_a_click_lands_in_its_own():
    samples = np.zeros(160_000, np.int16)
    samples[round(3.01 * 16_000)] = 30_000
    features = PAPER.extract(samples)
    assert features.shape == (500, 128)
    assert features.mean(1).argmax() == 150


def test_statistics_are_those_of_all_frames(tmp_path):
    rng = np.random.default_rng(0)
    audio = {str(n): rng.standard_normal(n).astype(np.float32) for n in (700, 4000)}
    store = feature_store(tmp_path / "f.h5", audio_store(tmp_path / "a.h5", audio))
    frames, statistics = np.vstack(list(store)).astype(float), Statistics.of([store])
    np.testing.assert_allclose([statistics.mean, statistics.std], [frames.mean(0), frames.std(0)], atol=1e-4)


def is_blank(audio):
    window = Window.normalised(0, audio.astype(np.float32))
    return PAPER.is_blank(PAPER.extract(window.samples), window.peak)


@pytest.mark.parametrize("level", [0, 1e-6, 1e-4, 1e-3])
@pytest.mark.parametrize("colour", [0, 0.95])
def test_silence_and_faint_noise_are_blank(level, colour):
    for seed in range(5):
        noise = signal.lfilter([1], [1, -colour], np.random.default_rng(seed).standard_normal(160_000))
        assert is_blank(level * noise / noise.std())


def test_faint_calls_and_loud_noise_are_not_blank():
    noise, time = np.random.default_rng(0).standard_normal(160_000), np.arange(160_000) / 16_000
    assert not is_blank(1e-4 * (noise + np.sin(2 * np.pi * 2000 * time) * (abs(time - 4) < 0.2)))
    assert not is_blank(0.1 * noise)


def test_digital_silence_leaves_the_statistics_alone(tmp_path):
    sound = {"a": np.random.default_rng(0).standard_normal(3000, np.float32)}
    alone, with_silence = (
        Statistics.of([feature_store(tmp_path / f"f{n}.h5", audio_store(tmp_path / f"a{n}.h5", recordings))])
        for n, recordings in enumerate([sound, sound | {"b": np.zeros(3000, np.float32)}])
    )
    assert alone == with_silence
