"""The first model finds where labels stop early, and where a long recording's tags sound."""

import numpy as np
import pytest
from stand_ins import audio_store

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.data.records import ANY, Clip, Event
from sedlib.data.stops import long_pauses
from sedlib.data.stores import Store
from sedlib.inference.first_model.completion import completed
from sedlib.inference.first_model.going_on import unlabelled_stretches
from sedlib.inference.first_model.moments import excerpts_of
from sedlib.models.feature_store import store_features

RATE, SECONDS = 2000, 120
HERTZ = {"frog": 200, "cricket": 600, "pump": 380}


def calls(label, start, end, seed=0):
    """About one a second."""
    rng = np.random.default_rng([seed, HERTZ[label]])
    onsets = np.arange(start, end - 1) + rng.uniform(0, 0.6, end - 1 - start)
    return tuple(Event(round(onset, 2), round(onset + 0.3, 2), label) for onset in onsets)


def sound_of(events, seed):
    rng = np.random.default_rng(seed)
    audio = 0.02 * rng.standard_normal(SECONDS * RATE)
    for event in events:
        samples = np.arange(round(event.onset * RATE), round(event.offset * RATE))
        hertz = HERTZ[event.label] * rng.uniform(0.95, 1.05)
        audio[samples] += rng.uniform(0.03, 0.3) * np.sin(2 * np.pi * hertz * samples / RATE)
    return audio.astype(np.float32)


@pytest.fixture
def heard(tmp_path):
    def store(**recordings):
        sounds = {name: sound_of(events, len(name)) for name, events in recordings.items()}
        audio = audio_store(tmp_path / "a.h5", sounds, AudioSettings(sample_rate=RATE))
        settings = FeatureSettings(bands=24, hop_seconds=0.04, level="noise_floor")
        store_features(audio, settings, tmp_path / "f.h5")
        return Store(tmp_path / "f.h5")

    return store


def completed_as(kind, features, labels):
    return completed({kind: kind}, {kind: features}, {kind: labels})


def test_labels_that_stop_while_the_calls_go_on_leave_the_rest_unknown(heard):
    chorus = calls("frog", 0, SECONDS)
    labels = {"pond": Clip(chorus[:40])}
    result, notes = completed_as("strong", heard(pond=chorus), labels)
    assert result == {
        "strong": {"pond": Clip(chorus[:40], unknown=(Event(chorus[39].offset, SECONDS, ANY),))}
    }
    assert "labelled: all" in notes[0] and "pond (strong): all classes from 39." in notes[1]


@pytest.mark.parametrize("afterwards", [(), calls("pump", 45, SECONDS), calls("pump", 71, 80)])
def test_a_chorus_that_ends_leaves_negatives_whatever_follows(heard, afterwards):
    chorus = calls("frog", 0, 40)
    labels = {"pond": Clip(chorus)}
    assert list(long_pauses(labels, {"pond": SECONDS}))
    assert completed_as("strong", heard(pond=chorus + afterwards), labels) == ({"strong": labels}, [])


def test_a_recording_marked_for_a_new_class_is_no_negative_for_the_old_one(heard):
    frogs, crickets = calls("frog", 0, SECONDS), calls("cricket", 0, SECONDS, 1)[::2]
    features = heard(old=frogs, newer=crickets + calls("frog", 0, SECONDS, 2))
    found = unlabelled_stretches({"strong": (features, {"old": Clip(frogs), "newer": Clip(crickets)})})
    assert found == {("strong", "newer"): [Event(0, SECONDS, "frog")]}


def test_only_long_pauses_in_begun_and_unreviewed_recordings_are_doubted():
    begun = calls("frog", 0, 30)
    labels = {
        "begun": Clip(begun),
        "short": Clip(begun),
        "empty": Clip(),
        "reviewed": Clip(begun, reviewed=(Event(0, 100, ANY),)),
        "said so": Clip(begun, unknown=(Event(30, 100, ANY),)),
    }
    pauses = long_pauses(labels, dict.fromkeys(labels, 100) | {"short": 40})
    assert [pause[:4] for pause in pauses] == [("begun", one, begun[-1].offset, 100) for one in (ANY, "frog")]


def test_tags_of_long_recordings_are_placed_on_their_sounds(heard):
    pumps = calls("pump", 0, SECONDS)[::3]
    truth = {
        "a": calls("frog", 26, 36) + calls("frog", 91, 94),
        "bb": calls("cricket", 15, 25) + calls("frog", 64, 73),
        "ccc": calls("cricket", 101, 106) + calls("cricket", 46, 55),
        "dddd": (),
    }
    features = heard(**{name: events + pumps for name, events in truth.items()})
    labels = {name: Clip(untimed=Clip(events).tags) for name, events in truth.items()}
    result, _ = completed_as("weak", features, labels)
    for name, clip in result["weak"].items():
        assert clip.untimed == Clip(clip.events).tags == labels[name].untimed
        for moment in clip.events:
            true = (one for one in truth[name] if one.label == moment.label)
            assert any(one.onset - 0.5 < moment.onset < one.offset + 0.5 for one in true), (name, clip)


def test_excerpts_cover_each_moment_once(tmp_path):
    store = audio_store(tmp_path / "a.h5", {"a": np.ones(23_000, np.float32), "b": np.ones(900, np.float32)})
    excerpts = excerpts_of({"set": (store, {"a": Clip(), "b": Clip()})})
    assert [(one.fresh, one.end) for one in excerpts] == [(0, 10), (10, 20), (20, 23), (0, 0.9)]
