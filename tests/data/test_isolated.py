"""Short clips in class folders are mixed into backgrounds."""

import numpy as np
import pytest
import soundfile

from sedlib.config.audio import AudioSettings
from sedlib.config.settings import Config
from sedlib.data.stores import Store
from sedlib.data.synthesis.isolated import without_background
from sedlib.recipes.mixed_stores import store_mixed
from sedlib.recipes.plan import Plan

RATE = 4000
HERTZ = {"high": 1500, "low": 300}
AUDIO = {"sample_rate": RATE, "clip_seconds": 5}


def tone(hertz, seconds, before=0.0, after=0.0, noise=0.0, seed=0):
    samples = 0.3 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * RATE)) / RATE)
    samples = np.pad(samples, (round(before * RATE), round(after * RATE)))
    return samples + noise * np.random.default_rng(seed).standard_normal(len(samples))


def plan_of(root, seconds, backgrounds=2):
    sounds = {f"background/{n}.wav": tone(0, 6, noise=0.01, seed=n) for n in range(backgrounds)}
    for label, hertz in HERTZ.items():
        sounds |= {f"{label}/{n}.wav": tone(hertz + n, seconds, 0.4, 0.4, 0.03, n) for n in range(5)}
    for name, samples in sounds.items():
        (root / name).parent.mkdir(exist_ok=True)
        soundfile.write(root / name, samples, RATE)
    return Plan(Config(preset="laptop", data={"root": root}, audio=AUDIO))


def test_a_clips_own_background_is_cut_and_a_steady_sound_is_kept():
    cut = without_background(tone(900, 0.5, 1, 1, noise=0.05), RATE // 5)
    assert np.flatnonzero(cut)[[0, -1]] / RATE == pytest.approx([1, 1.5], abs=0.06)
    for steady in tone(900, 1, noise=0.05), tone(0, 1, noise=0.05):
        np.testing.assert_allclose(without_background(steady, RATE // 5), steady - steady.mean())


def test_training_and_validation_are_mixed_from_different_clips(tmp_path):
    plan = plan_of(tmp_path, 0.5)
    assert list(plan.sets) == ["mixed", "mixed_validation", "validation"]
    assert plan.sets.validation.name == "mixed_validation"
    trained, held = ({path for paths in one.clips.values() for path in paths} for one in plan.mixed.values())
    assert trained.isdisjoint(held) and len(trained | held) == 10
    assert all(path.parent.name == "background" for path in plan.mixed["mixed"].backgrounds)
    assert "short clips from class folders" in plan.notes[0]


def test_clips_that_fill_a_window_stay_weak_labels(tmp_path):
    plan = plan_of(tmp_path, 4)
    assert not plan.mixed and list(plan.sets) == ["validation", "weak"]


@pytest.mark.parametrize("backgrounds", [0, 2])
def test_the_labels_of_mixtures_lie_on_their_sounds_in_every_store(tmp_path, backgrounds):
    mixed, own = plan_of(tmp_path, 0.5, backgrounds).mixed["mixed_validation"], AudioSettings(**AUDIO)
    stores = {tmp_path / "own.h5": own, tmp_path / "other.h5": own.model_copy(update={"sample_rate": 5000})}
    labels = store_mixed(mixed, own, stores)
    for path, settings in stores.items():
        frame, agree = settings.sample_rate // 20, []
        for samples, clip in zip(Store(path), labels.values(), strict=True):
            spectra = np.abs(np.fft.rfft(samples.reshape(-1, frame) * np.hanning(frame)))
            times = (np.arange(len(spectra)) + 0.5) / 20
            for label, hertz in HERTZ.items():
                beside = np.median(spectra[:, hertz // 20 + 5 : hertz // 20 + 10])
                own_events = [one for one in clip.events if one.label == label]
                marked = [any(one.onset < time < one.offset for one in own_events) for time in times]
                agree += list((spectra[:, hertz // 20] > 5 * beside) == marked)
        assert np.mean(agree) > 0.97
    assert sum(one.offset - one.onset for clip in labels.values() for one in clip.events) > 0.1 * 5 * len(
        labels
    )
