import numpy as np
import pytest

from sedlib.config.data import DataSettings, DemoSettings
from sedlib.data.corpus.sets import resolve_sets
from sedlib.data.labels import read_labels
from sedlib.data.synthesis.demo import demo_data, write_demo
from sedlib.data.synthesis.soundscapes import Mixer

RATE = 1000


def pulses(*milliseconds):
    """A sound that is off and on in turn."""
    return lambda rng: np.repeat(np.arange(len(milliseconds)) % 2, milliseconds).astype(np.float32)


@pytest.mark.parametrize("seed", range(20))
def test_labels_mark_exactly_the_samples_that_sound(seed):
    sounds = {"once": pulses(300, 500, 700), "twice": pulses(0, 200, 400, 100), "long": pulses(0, 9000)}
    mixer = Mixer(sounds, lambda rng: np.zeros(70), RATE, seconds=5, max_events=2)
    samples, clip = mixer(np.random.default_rng(seed))
    labelled = np.zeros(5 * RATE, bool)
    for event in clip.events:
        labelled[round(event.onset * RATE) : round(event.offset * RATE)] = True
    assert np.array_equal(labelled, samples != 0)


def test_a_short_pause_does_not_end_an_event_and_the_level_is_the_snr():
    hum = lambda rng: np.full(RATE, 0.01)  # noqa: E731
    mixer = Mixer(
        {"a": pulses(50, 200, 100, 200)}, hum, RATE, 2, snr_db=(20, 20), max_events=1, empty_share=0
    )
    samples, clip = mixer(np.random.default_rng(0))
    (event,) = clip.events
    assert event.offset - event.onset == pytest.approx(0.5)
    assert (samples.min(), samples.max()) == pytest.approx((1, 11))


def test_the_demo_is_found_as_declared_and_withholds_its_truth(tmp_path):
    settings = DemoSettings(clips={"synthetic": 5, "weak": 70, "unlabelled": 5, "validation": 5, "eval": 5})
    write_demo(tmp_path, settings)
    sets = resolve_sets(demo_data(tmp_path, settings))
    assert sets == resolve_sets(DataSettings(root=tmp_path))
    assert {name: len(found.recordings) for name, found in sets.items()} == settings.clips
    weak, truth = sets["weak"], read_labels(sets["weak"].truth)
    assert {name: clip.untimed for name, clip in weak.labels.items()} == {n: c.tags for n, c in truth.items()}
    assert len(weak.classes) == 5
    assert not all(clip.tags for clip in truth.values())


def test_a_demo_set_depends_on_its_name_alone(tmp_path):
    write_demo(tmp_path / "a", DemoSettings(clips={"weak": 2, "eval": 1}))
    write_demo(tmp_path / "b", DemoSettings(clips={"eval": 1}))
    first, second, other = (
        (tmp_path / file).read_bytes()
        for file in (
            "a/audio/eval/eval/eval_00000.wav",
            "b/audio/eval/eval/eval_00000.wav",
            "a/audio/train/weak/weak_00000.wav",
        )
    )
    assert first == second != other
