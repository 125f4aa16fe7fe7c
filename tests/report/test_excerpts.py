import io

import numpy as np
import pytest
import soundfile

from sedlib.config.audio import AudioSettings
from sedlib.data.records import Clip, Event
from sedlib.data.stores import Store, write_audio
from sedlib.report.examples import Mistake, event_mistakes, tag_mistakes, varied
from sedlib.report.excerpts import as_mp3, playback_speed, read_span, span_around


@pytest.mark.parametrize("overlap", [0, 0.5])
def test_a_span_across_windows_of_unequal_level_is_the_original_audio(tmp_path, overlap):
    rate, times = 1000, np.arange(5300) / 1000
    swelling = (np.sin(2 * np.pi * 250 * times + 1) * 1e-3 * np.exp(times)).astype(np.float32)
    settings = AudioSettings(sample_rate=rate, clip_seconds=1, overlap=overlap)
    write_audio(tmp_path / "audio.h5", {"other.wav": [-swelling], "swell.wav": [swelling]}, settings)
    samples = read_span(Store(tmp_path / "audio.h5"), "swell.wav", 0.7, 5.3)
    np.testing.assert_allclose(samples, swelling[700:], atol=1e-4)


@pytest.mark.parametrize(
    ("rate", "hertz", "heard"), [(16_000, 1000, 1000), (384_000, 60_000, 5000), (250, 20, 320)]
)
def test_speech_bats_and_whales_are_heard(rate, hertz, heard):
    tone = 0.01 * np.sin(2 * np.pi * hertz * np.arange(rate * 500 // hertz) / rate)
    sound, played_at = soundfile.read(io.BytesIO(as_mp3(tone, rate * playback_speed(rate / 2))))
    loudest = np.fft.rfftfreq(len(sound), 1 / played_at)[np.abs(np.fft.rfft(sound)).argmax()]
    assert loudest == pytest.approx(heard, rel=0.01)
    assert 0.5 < np.abs(sound).max() < 1


@pytest.mark.parametrize(
    ("onset", "offset", "speed", "span"),
    [
        (100, 101, 1, (98, 103)),
        (0.2, 0.4, 1, (0, 5)),
        (3599, 3600, 1, (3595, 3600)),
        (100, 190, 1, (98.5, 113.5)),
        (100, 102, 16, (85, 117)),
        (100, 100.1, 1 / 10, (99.3, 100.8)),
    ],
)
def test_excerpts_hold_the_onset_and_stay_short(onset, offset, speed, span):
    assert span_around(Event(onset, offset, "a"), 3600, 10, speed) == pytest.approx(span)


def test_outright_mistakes_come_first_and_classes_take_turns():
    mistimed, long, short, cat = (
        Event(0, 9, "dog"),
        Event(20, 25, "dog"),
        Event(30, 33, "dog"),
        Event(1, 2, "cat"),
    )
    late, touching = Event(3, 9, "dog", 0.9), Event(33, 35, "dog", 0.6)
    truth = {"a": Clip((mistimed, long, short, cat, Event(40, 60, "unknown")))}
    missed, false = event_mistakes(truth, {"a": Clip((late, touching))}, ["cat", "dog"])
    assert [one.event for one in varied(missed)] == [long, cat, short, mistimed]
    assert varied(false) == [Mistake("a", touching), Mistake("a", late, mistimed=True)]


def test_without_times_mistakes_are_about_tags():
    truth = {
        "long": Clip(untimed=frozenset({"dog", "cat"})),
        "short": Clip(untimed=frozenset({"dog", "owl"})),
    }
    cat = Event(1, 2, "cat", 0.7)
    detected = {"long": Clip((cat,)), "short": Clip((cat,))}
    missed, false = tag_mistakes(truth, detected, ["cat", "dog"], {"long": 60, "short": 3})
    assert missed == [Mistake("short", Event(0, 3, "dog")), Mistake("long", Event(0, 60, "dog"))]
    assert false == [Mistake("short", cat)]
