"""Features under `level: noise_floor`: what must not move them, and what must."""

import numpy as np
import pytest
import torch
from stand_ins import audio_store

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.config.load import PRESETS, load_config
from sedlib.config.training import Augmentation
from sedlib.data.records import Clip
from sedlib.data.windows import Window
from sedlib.models.front_end import FrontEnd, Statistics
from sedlib.models.levels import noise_floor
from sedlib.training.augment import window_gains
from sedlib.training.clips import Pool, TrainingSet
from sedlib.training.disturbances import Disturbances, add_click, jump_level
from sedlib.training.targets import TargetEncoder

RATE = 16_000
TIME = np.arange(4 * RATE) / RATE
SETTINGS = FeatureSettings(level="noise_floor", bands=64)
FRONT_END = FrontEnd(RATE, SETTINGS)


def scene(seed=0, decibels=-45):
    """Noise, and a tone of 1 kHz from 1 to 2 s."""
    audio = 0.05 * np.random.default_rng(seed).standard_normal(len(TIME))
    audio += np.sin(2 * np.pi * 1000 * TIME) * (abs(TIME - 1.5) < 0.5)
    return audio / abs(audio).max() * 10 ** (decibels / 20)


def decibels(audio, front_end=FRONT_END):
    window = Window.normalised(0, audio.astype(np.float32))
    return front_end.extract(window.samples, window.peak).astype(float) * 10 / np.log(10)


def test_the_floor_by_hand():
    """Of five frames with sound, the median bands are 1 to 5, and the quietest fifth is the floor."""
    frames = [[0.5, level, 9, level] for level in (3, 1, 5, 2, 4)] + [[0, 0, 0, 0]] * 20
    assert noise_floor(torch.tensor([frames]), torch.tensor(1e-6)).item() == 1
    loud = [[0.5, 1, 4e6, 1]] * 5  # whose mean is 1e6, which is 40 dB over 100
    assert noise_floor(torch.tensor([loud]), torch.tensor(1e-6)).item() == pytest.approx(100)


@pytest.mark.parametrize("level", [-10, -30, -60, -80])
def test_gain_changes_nothing(level):
    assert abs(decibels(scene(decibels=level)) - decibels(scene(decibels=0))).mean() < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_a_click_changes_only_its_own_frames(seed):
    clicked, start = scene(seed), np.random.default_rng(seed).integers(len(TIME) - 5)
    clicked[start : start + 5] = 0.9
    elsewhere = abs(np.arange(200) - start / 320) > 3
    assert abs(decibels(clicked) - decibels(scene(seed)))[elsewhere].mean() < 0.3


@pytest.mark.parametrize("hertz", [3, 14, 20])
@pytest.mark.parametrize("hop", [0.01, 0.02, 0.04])
def test_a_loud_rumble_changes_no_band_and_no_frame(hertz, hop):
    front_end = FrontEnd(RATE, SETTINGS.model_copy(update={"hop_seconds": hop}))
    rumble = 0.5 * np.sin(2 * np.pi * hertz * TIME + 1)
    change = abs(decibels(scene() + rumble, front_end) - decibels(scene(), front_end))
    assert change.mean(1).max() < 0.5 and change[:, 1:].mean(0).max() < 0.5


def test_sound_above_the_band_changes_nothing():
    front_end = FrontEnd(RATE, SETTINGS.model_copy(update={"high_hz": 4000}))
    whistle = 0.5 * np.sin(2 * np.pi * 7000 * TIME)
    assert abs(decibels(scene() + whistle, front_end) - decibels(scene(), front_end)).mean() < 0.2


def test_the_filters_make_up_for_the_high_pass():
    noise = torch.randn(1, 30 * RATE, generator=torch.Generator().manual_seed(0))
    plain = FrontEnd(RATE, SETTINGS.model_copy(update={"level": "peak"}))
    ratios = FRONT_END.mel(noise).mean(1) / plain.mel(noise).mean(1)
    np.testing.assert_allclose(ratios[0, 2:], 1, atol=0.1)
    np.testing.assert_allclose(ratios[0, :2], 1, atol=0.6)


def test_a_steady_chorus_stands_out_as_a_short_call_does():
    chorus = scene() + 10 ** (-45 / 20) * np.sin(2 * np.pi * 1000 * TIME) * (abs(TIME - 1.5) >= 0.5) * 0.85
    assert decibels(chorus).max(1).min() == pytest.approx(decibels(scene())[75].max(), abs=3)


def test_digital_silence_is_no_background():
    cut = scene() * (TIME < 2.5)
    assert abs(decibels(cut) - decibels(scene()))[:120].mean() < 0.5
    np.testing.assert_allclose(decibels(cut)[130:, 4:], -30, atol=0.5)


@pytest.mark.parametrize("samples", [1, 100, 320, 321, 1000, 1500])
def test_the_shortest_recordings_have_features(samples):
    features = decibels(scene()[:samples])
    assert features.shape == (-(-samples // 320), 64) and np.isfinite(features).all()


def is_blank(audio, **features):
    statistics = Statistics(mean=(), std=(), quiet_peak=0.01)
    front_end = FrontEnd(RATE, SETTINGS.model_copy(update=features), statistics)
    window = Window.normalised(0, audio.astype(np.float32))
    return front_end.is_blank(front_end.extract(window.samples), window.peak)


def hiss(seed, slope=0):
    spectrum = np.fft.rfft(np.random.default_rng(seed).standard_normal(len(TIME)))
    noise = np.fft.irfft(spectrum * (np.fft.rfftfreq(len(TIME), 1 / RATE) + 20) ** -slope)
    return 1e-4 * noise / noise.std()


@pytest.mark.parametrize(("bands", "hop"), [(32, 0.04), (64, 0.04), (128, 0.02), (128, 0.005)])
@pytest.mark.parametrize("slope", [0, 0.5, 1])
def test_faint_hiss_is_blank(bands, hop, slope):
    assert all(is_blank(hiss(seed, slope), bands=bands, hop_seconds=hop) for seed in range(10))


def test_silence_is_blank_and_loud_noise_is_not():
    assert is_blank(0 * TIME) and is_blank(0 * TIME + 0.25) and not is_blank(1000 * hiss(0))


@pytest.mark.parametrize("slope", [0, 0.5, 1])
@pytest.mark.parametrize("steps", [0.15, 0.2, 0.5])
def test_a_muted_input_that_flips_its_last_bit_is_blank(slope, steps):
    assert is_blank(np.rint(hiss(0, slope) / 1e-4 * steps) / 32768)


@pytest.mark.parametrize("hertz", [500, 2000, 7500])
@pytest.mark.parametrize("seconds", [0.4, 4], ids=["call", "chorus"])
def test_a_faint_tone_under_the_hiss_is_not_blank(hertz, seconds):
    """It has a fifth of the noise's power."""
    tone = 1e-4 * np.sqrt(0.4) * np.sin(2 * np.pi * hertz * TIME) * (abs(TIME - 2) <= seconds / 2)
    assert not is_blank(hiss(0) + tone)


def test_a_swell_of_two_decibels_is_not_blank():
    assert not is_blank(hiss(0) * np.where(abs(TIME - 2) < 0.2, 1.26, 1))


def test_training_on_audio_hears_a_window_as_detection_does(tmp_path):
    clicked = scene()
    clicked[100:105] = 0.9
    recordings = {"plain": scene().astype(np.float32), "clicked": clicked.astype(np.float32)}
    store = audio_store(tmp_path / "audio.h5", recordings, AudioSettings(clip_seconds=4))
    sets = [TrainingSet(store, dict.fromkeys(recordings, Clip()))]
    gains = window_gains(Pool(sets, TargetEncoder(["tone"], 0.02), len(TIME)), FRONT_END)
    for samples, gain in zip(store, gains, strict=True):
        heard = FRONT_END.log_mel(torch.from_numpy(samples * gain).float()[None])[0]
        np.testing.assert_allclose(heard, FRONT_END.extract(samples), atol=0.02)


@pytest.mark.parametrize("preset", ["demo", "laptop", "best", "paper"])
def test_every_preset_but_the_papers_uses_it(preset):
    config = load_config(PRESETS / f"{preset}.yaml", {"preset": preset})
    assert (config.features.level == "noise_floor") == (preset != "paper")
    for system in config.fbcrnn, config.tcsed, config.best, config.compact:
        for setting in "level_jumps", "clicks":
            assert bool(getattr(system.augmentation, setting)) == (preset != "paper")


def test_a_jump_and_a_click_by_hand():
    """The level is tenfold from frame 0.5 to 2. A click that falls tenfold fills a quarter of frame 3."""
    power = jump_level(torch.ones(1, 5, 2), *torch.tensor([0.5, 2, 10]).view(3, 1, 1, 1))
    power = add_click(power, *torch.tensor([3.5, 3.75, 100, 0.1]).view(4, 1, 1, 1))
    torch.testing.assert_close(power[0].T, torch.tensor([[5.5, 10, 1, 26, 1], [5.5, 10, 1, 3.5, 1]]))


@pytest.mark.parametrize("setting", ["level_jumps", "clicks"])
def test_disturbances_come_as_often_as_set(setting):
    disturbances = Disturbances(Augmentation(**{setting: 0.3}), FRONT_END)
    drawn = disturbances.draw(np.random.default_rng(0), np.full(1000, 50))
    changed = (abs(disturbances.apply(torch.ones(1000, 50, 2), drawn) - 1) > 1e-3).any(2)
    assert 0.24 < changed.any(1).float().mean() < 0.34
    assert (changed.sum(1).max() <= 4) == (setting == "clicks")
