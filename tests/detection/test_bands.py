"""Detections get the band of their class's boxes."""

import re

import pytest
import soundfile
from stand_ins import RATE

from sedlib.data.records import Clip, Event
from sedlib.inference.detector import Detector


def boxes(label, *bands):
    return {"a.wav": Clip(tuple(Event(0, 1, label, band=band) for band in bands))}


@pytest.fixture
def boxed(detector):
    """One box of `low` is drawn over all frequencies, and the others reach above half of `RATE`."""
    training = boxes("low", (0, 96_000), (100, RATE), None), boxes("high", None), boxes("other", (1, 2))
    return Detector(detector.ensemble, detector.tuning.with_bands([*training, boxes("low", (300, RATE))]))


def test_a_band_has_the_median_limits_and_travels_in_the_file(boxed, tmp_path):
    boxed.save(tmp_path)
    assert Detector.load(tmp_path).with_medians().tuning.bands == {"low": (100, RATE)}


def test_events_have_as_much_of_the_band_as_their_recording_holds(boxed, record, tmp_path):
    path = record(tmp_path / "a.wav", (1, 2, "low"), (3, 4, "high"))
    samples, _ = soundfile.read(path)
    for events in boxed(path), boxed([path])["a.wav"], boxed(samples, RATE), boxed.stream([samples], RATE):
        assert [event.band for event in events] == [(100, RATE / 2), None]
    assert boxed(samples.repeat(4), 4 * RATE)[0].band == (100, RATE)


@pytest.mark.parametrize("format", ["raven", "audacity"])
def test_the_commands_write_the_band(boxed, record, sedlib, tmp_path, format):
    boxed.save(tmp_path / "model")
    record(tmp_path / "a.wav", (1, 2, "low"))
    assert sedlib(f"detect model a.wav --scores kept -o first.txt --format {format}")[0] == 0
    assert sedlib(f"rethreshold model kept -o again.txt --format {format}")[0] == 0
    for name in "first.txt", "again.txt":
        assert re.search(r"\t100(\.0*)?\t500(\.0*)?\s", (tmp_path / name).read_text())
