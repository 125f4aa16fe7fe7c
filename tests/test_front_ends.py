"""The second paper's and the baseline's features, against the libraries that they were published with."""

import librosa
import numpy as np
import pytest
import torch
from torchlibrosa.stft import LogmelFilterBank, Spectrogram

from sedlib.config.systems import BASELINE_FEATURES, CNN14_FEATURES
from sedlib.data.windows import FULL_SCALE, PEAK_MARGIN, Window
from sedlib.models.front_end import FrontEnd


@pytest.fixture
def audio():
    """Noise that fades by 40 dB and swells again, then silence, in values that a store holds exactly."""
    noise = 0.03 * np.random.default_rng(0).standard_normal(8_000) * np.geomspace(1, 0.01, 8_000)
    window = Window.normalised(0, np.r_[noise, -noise[::-1], np.zeros(16_000)])
    return (window.samples * (window.peak + PEAK_MARGIN) / FULL_SCALE).astype(np.float32)


def features(settings, audio):
    window, front_end = Window.normalised(0, audio), FrontEnd(16_000, settings)
    stored = torch.from_numpy(front_end.extract(window.samples, window.peak))
    return front_end.normalise(stored[None], torch.tensor([len(stored)]))[0]


def test_cnn14_hears_what_torchlibrosa_gives_at_the_recorded_level(audio):
    reference = torch.nn.Sequential(
        Spectrogram(n_fft=512, hop_length=160, win_length=512),
        LogmelFilterBank(sr=16_000, n_fft=512, n_mels=64, fmin=50, fmax=8000, amin=1e-10, top_db=None),
    )
    expected = reference(torch.from_numpy(audio)[None])[0, 0]
    assert expected.min() == -100
    torch.testing.assert_close(features(CNN14_FEATURES, audio), expected[:200], atol=0.05, rtol=0)


def test_the_baseline_hears_librosas_magnitudes_scaled_to_their_range(audio):
    spectrum = np.abs(librosa.stft(audio, n_fft=2048, hop_length=256, window="hamming", pad_mode="reflect"))
    mel = librosa.filters.mel(sr=16_000, n_fft=2048, n_mels=128, htk=True, norm=None) @ spectrum
    decibels = (20 * np.log10(mel.clip(1e-5))).clip(-50, 80).T[:125]
    expected = 2 * (decibels - decibels.min()) / np.ptp(decibels) - 1
    np.testing.assert_allclose(features(BASELINE_FEATURES, audio), expected, atol=1e-3)


def test_padding_is_outside_the_range():
    front_end = FrontEnd(16_000, BASELINE_FEATURES)
    scaled = front_end.normalise(torch.tensor([[[3.0, 4], [5, 7], [0, 0]]]), torch.tensor([2]))
    assert scaled.tolist() == [[[-1, -0.5], [0, 1], [0, 0]]]


@pytest.mark.parametrize("settings", [CNN14_FEATURES, BASELINE_FEATURES])
@pytest.mark.parametrize("samples", [1, 200, 1025, 1281])
def test_any_length_gives_a_frame_for_each_hop_begun(settings, samples, audio):
    found = features(settings, audio[:samples])
    assert len(found) == np.ceil(samples / (settings.hop_seconds * 16_000))
    assert found.isfinite().all()
