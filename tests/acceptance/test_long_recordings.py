"""Long recordings: as accurate as clips, in bounded memory, and quiet where nothing sounds."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from tone_detector import tone_detector

from sedlib import Detector
from sedlib.data.audio.reading import read
from sedlib.data.labels import read_labels
from sedlib.data.records import Clip
from sedlib.metrics.summary import summarise

pytestmark = pytest.mark.acceptance

LEAD_SECONDS = 3.7
WITH_PEAK = """
import atexit, pathlib, sedlib.cli
atexit.register(lambda: print(pathlib.Path("/proc/self/status").read_text()))
sedlib.cli.main()
"""


def folder_from(variable):
    if variable not in os.environ:
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="module")
def system():
    results = folder_from("SEDLIB_ESC10_PROJECT") / "results"
    systems = (results / name for name in ("best", "tcsed_ensemble", "fbcrnn_ensemble"))
    return next(folder for folder in systems if (folder / "detector.sed").exists())


@pytest.fixture(scope="module")
def eval_set():
    corpus = folder_from("SEDLIB_ESC10")
    (table,) = corpus.glob("metadata/eval/*.tsv")
    return corpus / "audio/eval" / table.stem, read_labels(table)


@pytest.fixture(scope="module")
def clip_wise(system, eval_set):
    return {name: Clip(tuple(events)) for name, events in Detector.load(system)(eval_set[0]).items()}


def test_clips_give_the_workflows_events(system, clip_wise):
    expected = read_labels(system / "eval/events.tsv")
    assert clip_wise.keys() == expected.keys()
    for name, clip in expected.items():
        found = [(one.onset, one.offset, one.label, one.score) for one in clip_wise[name].events]
        assert found == [(e.onset, e.offset, e.label, pytest.approx(e.score, abs=1e-4)) for e in clip.events]


def test_joined_clips_score_like_separate_ones(system, eval_set, clip_wise, tmp_path):
    (folder, truth), detector = eval_set, Detector.load(system)
    rate, joined, durations, events = detector.audio.sample_rate, tmp_path / "joined.wav", {}, []
    background = read(folder / next(name for name, clip in truth.items() if not clip.events), rate)
    with soundfile.SoundFile(joined, "w", rate, 1) as file:
        file.write(background[: round(LEAD_SECONDS * rate)])
        for name, clip in truth.items():
            events += [event.shifted(file.frames / rate) for event in clip.events]
            file.write(samples := read(folder / name, rate))
            durations[name] = len(samples) / rate
        seconds = file.frames / rate

    separate = summarise(truth, durations, events=clip_wise)["collar_f1"]
    found = {"joined": Clip(tuple(detector(joined)))}
    together = summarise({"joined": Clip(tuple(events))}, {"joined": seconds}, events=found)["collar_f1"]
    print(f"\n{system.name}: collar F1 {separate:.4f} on {len(truth)} clips, {together:.4f} joined")
    assert separate > 0.1
    assert abs(together - separate) <= 0.03


@pytest.mark.parametrize("slope", [0, 0.5, 1], ids=["white", "pink", "brown"])
@pytest.mark.parametrize("peak", [0, 1e-4, 1e-3, 5e-3])
def test_silence_and_faint_noise_give_no_events(system, slope, peak):
    detector = Detector.load(system)
    rate = detector.audio.sample_rate
    spectrum = np.fft.rfft(np.random.default_rng(0).standard_normal(60 * rate))
    noise = np.fft.irfft(spectrum * (np.fft.rfftfreq(60 * rate, 1 / rate) + 20) ** -slope)
    assert detector(np.rint(noise / abs(noise).max() * peak * 32767).astype(np.int16), rate) == []


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_ten_hours_take_the_memory_of_one(tmp_path):
    rate, peaks = 16_000, {}
    tone_detector(sample_rate=rate).save(tmp_path / "detector.sed")
    time = np.arange(60 * rate) / rate
    minute = 0.5 * np.sin(2 * np.pi * 400 * time) * (time % 6 > 4)
    minute = np.rint(32767 * minute + np.random.default_rng(0).normal(0, 30, len(time))).astype(np.int16)
    for hours in (1, 10):
        with soundfile.SoundFile(tmp_path / "long.wav", "w", rate, 1) as file:
            for _ in range(60 * hours):
                file.write(minute)
        command = [
            sys.executable,
            "-c",
            WITH_PEAK,
            "detect",
            ".",
            "long.wav",
            "-o",
            "out.tsv",
            "--scores",
            "s",
        ]
        status = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
        (tmp_path / "long.wav").unlink()
        peaks[hours] = int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024
        events = read_labels(tmp_path / "out.tsv")["long.wav"].events
        assert sum(event.label == "high" for event in events) == 600 * hours
    print(f"\npeak memory: {peaks[1] / 1e6:.0f} MB for 1 hour, {peaks[10] / 1e6:.0f} MB for 10 hours")
    assert peaks[10] <= 1.2 * peaks[1]
    assert peaks[10] < 2e9
