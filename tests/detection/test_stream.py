"""Live detection: `Detector.stream`, `with_medians` and `sedlib detect MODEL -`."""

import gc
import io
import signal
import subprocess
import sys
import tracemalloc
from itertools import islice, repeat
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import torch
from stand_ins import HERTZ, RATE, render
from tone_detector import tone_detector

from sedlib import Detector, InputError
from sedlib.data.records import Clip, Event
from sedlib.decoding.choices import Median, Sebb
from sedlib.outputs.live import read_pcm

MEDIAN, BOXES = Median(seconds=0.22), Sebb(seconds=0.32, difference=0.2, reach_seconds=1)
TRUTH = (Event(4, 7, "high"), Event(1, 12, "low"), Event(28, 30, "low"))  # by their offsets
AUDIO = render(Clip(TRUTH), 30) / 2
PCM = (AUDIO * 32767).astype("<i2")


def filtered_by(detector, high, low, medians=None):
    choices = {
        name: detector.tuning.of("collar_f1")[name].model_copy(update={"filter": one})
        for name, one in (("high", high), ("low", low))
    }
    update = {"choices": {"collar_f1": choices}, "median_choices": medians or {}}
    return Detector(detector.ensemble, detector.tuning.model_copy(update=update))


def random_tones(rng, seconds):
    edges = {name: np.sort(rng.uniform(0, seconds + 1, 2 * rng.integers(2, 6))) for name in HERTZ}
    events = (Event(*span, name) for name in HERTZ for span in edges[name].reshape(-1, 2))
    return render(Clip(tuple(events)), seconds) / 2


def spans(events):
    return [(round(event.onset, 1), round(event.offset, 1), event.label) for event in events]


@pytest.mark.parametrize("seed", range(40))
def test_streamed_events_are_those_of_the_whole_file(seed, tmp_path):
    rng = np.random.default_rng(seed)
    detector = tone_detector(clip_seconds=rng.choice([2, 5.3]), overlap=rng.choice([0, 0.5, 0.8]))
    filters = [Median(seconds=0), MEDIAN, BOXES, Sebb(seconds=0.48, ratio=2)]
    detector = filtered_by(detector, filters[seed % 4], filters[rng.integers(4)])
    rate, seconds = int(rng.choice([RATE, 2205, 8000])), rng.uniform(4, 60)
    left, right = random_tones(rng, seconds), random_tones(rng, seconds)
    channels = [[left], [left, right], [left, -left]][seed % 3]
    audio = soxr.resample(np.stack(channels, 1), RATE, rate) / 2
    soundfile.write(tmp_path / "a.wav", audio, rate)
    audio, _ = soundfile.read(tmp_path / "a.wav", dtype=rng.choice(["int16", "float32"]))
    blocks = np.split(audio, np.sort(rng.integers(len(audio), size=rng.choice([0, 3, 500]))))
    options = {"channel": len(channels)} if seed % 5 == 0 else {}

    streamed = list(detector.stream(iter(blocks), rate, **options))
    whole = detector(tmp_path / "a.wav", **options)

    assert whole and [event.offset for event in streamed] == sorted(event.offset for event in whole)
    streamed.sort(key=lambda event: (event.onset, event.label))
    assert [(e.onset, e.offset, e.label, e.score) for e in streamed] == [
        (e.onset, e.offset, e.label, pytest.approx(e.score, abs=1e-6)) for e in whole
    ]


def lateness(detector, audio, rate, block):
    """For each event, the seconds of audio that were read after its end."""
    read = 0

    def blocks():
        nonlocal read
        while read < len(audio):
            read += block
            yield audio[read - block : read]

    return [read / rate - event.offset for event in detector.stream(blocks(), rate)]


TRAIN = render(Clip(tuple(Event(at, at + 0.5, "low") for at in np.arange(1, 50, 1.04))), 70) / 2


@pytest.mark.parametrize(
    ("overlap", "one", "delay"),
    [
        (0, MEDIAN, 4 + 0.12),
        (0.5, MEDIAN, 3 + 0.12),
        (0.8, Median(seconds=0), 2.4 + 0.02),
        (0.5, BOXES, 3 + 4.26),
    ],
)
def test_the_delay_is_kept_and_not_overstated(overlap, one, delay):
    detector = filtered_by(tone_detector(clip_seconds=2, overlap=overlap), one, one)
    assert detector.delay == pytest.approx(delay)
    late = lateness(detector, TRAIN, RATE, block=10)
    assert len(late) == 48 and delay - 0.1 < max(late) <= delay + 1e-9


def test_resampling_and_mixing_hold_back_little_more():
    detector = tone_detector(clip_seconds=2)
    stereo = soxr.resample(np.stack([TRAIN, TRAIN], 1), RATE, 16_000)
    assert max(lateness(detector, stereo, 16_000, block=160)) < detector.delay + 2


def test_an_endless_stream_needs_bounded_memory(detector):
    events = filtered_by(detector, MEDIAN, BOXES).stream(repeat(AUDIO), RATE)

    def memory_after(count):
        assert len(list(islice(events, count))) == count
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    next(events)
    tracemalloc.start()
    try:
        early, late = memory_after(57), memory_after(570)  # itertools.tee frees 57 windows at a time
    finally:
        tracemalloc.stop()
    assert late < early + 200_000  # the raw scores of those 1,140 windows take 4,560,000 bytes


def reused_buffer():
    buffer = np.empty(100, np.float32)
    for block in AUDIO.reshape(-1, 100):
        buffer[:] = block
        yield buffer


@pytest.mark.parametrize(
    "blocks",
    [
        lambda: AUDIO,
        lambda: iter(AUDIO[:, None]),
        lambda: [AUDIO[:0], PCM[:9000], AUDIO[9000:, None], AUDIO[:0]],
        lambda: torch.tensor(np.stack([AUDIO, AUDIO])).split(14_999, 1),
        reused_buffer,
    ],
)
def test_blocks_of_any_kind(detector, blocks):
    assert spans(detector.stream(blocks(), RATE)) == spans(TRUTH)


def test_a_stream_takes_the_options_of_a_call():
    detector = tone_detector(channel=2)
    stereo = [np.stack([render(Clip(TRUTH[:1]), 30), render(Clip(TRUTH[1:]), 30)], 1) / 2]
    assert spans(detector.stream(stereo, RATE)) == spans(TRUTH[1:])
    assert spans(detector.stream(stereo, RATE, channel="mean")) == spans(TRUTH)
    assert spans(detector.stream([AUDIO], RATE, threshold={"low": 1})) == spans(TRUTH[:1])
    assert not list(detector.stream([AUDIO], RATE, false_alarms_per_hour=1))
    with pytest.warns(UserWarning, match="nothing above 250 Hz"):
        detector.stream([AUDIO], 500)


@pytest.mark.parametrize(
    ("blocks", "rate", "message"),
    [
        ("a.wav", RATE, "expected arrays one after another, not str"),
        (None, RATE, "not NoneType"),
        ([AUDIO], None, "give its sample rate"),
        ([AUDIO], 1000.5, "whole number"),
        ([AUDIO], 0, "cannot resample"),
        ([], RATE, "holds no audio"),
        ([AUDIO, b"ab"], RATE, "block 2: .* not bytes; .*frombuffer"),
        ([PCM.astype(np.int64)], RATE, "block 1: .* got int64"),
        ([np.zeros((100, 100))], RATE, "block 1: expected 1 to 64 channels"),
        ([AUDIO, np.zeros((100, 2))], RATE, "block 2: .* began with 1 channel"),
        ([AUDIO, AUDIO * np.nan], RATE, "NaN or infinite sample at 30.000 s"),
    ],
)
def test_bad_streams(detector, blocks, rate, message):
    with pytest.raises(InputError, match=f"audio stream: .*{message}"):
        list(detector.stream(blocks, rate))


def test_medians_are_the_stored_ones(detector, tmp_path):
    tuned = detector.tuning.of("collar_f1")["low"].model_copy(update={"threshold": 1.0})
    filtered_by(detector, MEDIAN, BOXES, {"low": tuned}).save(tmp_path / "detector.sed")
    loaded = Detector.load(tmp_path)
    assert spans(loaded.stream([AUDIO], RATE)) == spans(TRUTH)
    assert spans(loaded.with_medians().stream([AUDIO], RATE)) == spans(TRUTH[:1])
    assert loaded.with_medians().delay == pytest.approx(15.12)


def test_a_released_detector_gets_untuned_medians_and_says_so():
    files = Path(__file__).parents[1] / "released/version1"
    stored = Detector.load(files / "compact.sed")
    with pytest.warns(
        UserWarning, match="no tuned median decoding for 'alarm', 'engine', 'rattle', 'steam',"
    ):
        live = stored.with_medians()
    assert live.delay < 2 * live.audio.clip_seconds < stored.delay
    assert live.tuning.of("collar_f1")["bird"] == stored.tuning.of("collar_f1")["bird"]
    assert live(files / "recording.flac")
    with pytest.raises(InputError, match="not tuned on them"):
        live(files / "recording.flac", false_alarms_per_hour=1)


class Pipe(io.RawIOBase):
    """Gives a few bytes at a time."""

    def __init__(self, content, size):
        self.content, self.size = io.BytesIO(content), size

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.content.readinto(memoryview(buffer)[: self.size])


@pytest.fixture
def piped(sedlib, monkeypatch):
    def piped(content, options="--rate 1000", size=4097, model="model"):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(Pipe(content, size))))
        return sedlib(f"detect {model} - {options}")

    return piped


def table(text):
    rows = (line.split("\t") for line in text.splitlines()[1:])
    return [Event(float(onset), float(offset), label) for _, onset, offset, label, _ in rows]


@pytest.mark.parametrize("size", [3, 4097, 10**6])
def test_standard_input_gives_the_rows_of_a_file(sedlib, piped, size):
    soundfile.write("a.wav", PCM, RATE)
    whole = sedlib("detect model a.wav")[1]
    status, text, errors = piped(PCM.tobytes(), size=size)
    assert status == 0 and "15.1 s after its end" in errors and "warning" not in errors
    assert text.startswith("filename\tonset\toffset\tevent_label\tscore\nstdin\t")
    assert table(text) == sorted(table(whole), key=lambda event: event.offset)


def test_standard_input_in_other_cases(piped):
    status, text, errors = piped(PCM.tobytes() + b"\0", "--rate 1000 --format audacity --threshold low=1")
    assert (status, text.split()[2:]) == (0, ["high"]) and "middle of a sample" in errors
    assert piped(bytes(2))[1].splitlines()[1:] == ["stdin\t\t\t\t"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", "--rate 1000", "holds no audio"),
        (b"RIFF" + bytes(99), "--rate 1000", "header of an audio file"),
        (bytes(8), "", "needs --rate"),
        (bytes(8), "a.wav --rate 1000", "not both"),
        (bytes(8), "--rate 1000 -o a.tsv", "neither -o nor --scores"),
        (bytes(8), "--rate 1000 --format raven", "dcase or audacity"),
        (bytes(8), "--rate 1000 --channel 2", "has no channel 2"),
    ],
)
def test_bad_usage_of_standard_input(piped, content, options, message):
    status, _, errors = piped(content, options)
    assert status == 2 and message in errors


def test_a_file_takes_no_rate(sedlib):
    assert "--rate is for standard input" in sedlib("detect model a.wav --rate 1000")[2]


def test_the_commands_take_medians(sedlib, piped, detector):
    filtered_by(detector, BOXES, BOXES).save("boxes.sed")
    assert "--medians shortens" in piped(PCM.tobytes(), model="boxes.sed")[2]
    _, live, errors = piped(PCM.tobytes(), "--rate 1000 --medians", model="boxes.sed")
    assert "warning: the detector file has no tuned median" in errors and "15.2 s" in errors

    soundfile.write("a.wav", PCM, RATE)
    status, whole, _ = sedlib("detect boxes.sed a.wav --medians --scores s")
    assert status == 0 and set(table(whole)) == set(table(live))
    assert sedlib("rethreshold boxes.sed s --medians")[:2] == (0, whole)
    status, _, errors = sedlib("rethreshold boxes.sed s")
    assert status == 2 and "filtered without cSEBB" in errors


@pytest.mark.parametrize("ending", ["ctrl-c", "closed pipe"])
def test_rows_arrive_while_the_input_is_open_and_it_ends_cleanly(detector, tmp_path, ending):
    detector.save(tmp_path / "detector.sed")
    command = [sys.executable, "-m", "sedlib", "detect", tmp_path, "-", "--rate", "1000"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        process.stdin.write(PCM.tobytes())
        text = b"".join(process.stdout.readline() for _ in range(3))
        assert spans(table(text.decode())) == spans(TRUTH[:2])
        if ending == "ctrl-c":
            process.send_signal(signal.SIGINT)
            assert spans(table((text + process.stdout.read()).decode())) == spans(TRUTH)
        else:
            process.stdout.close()
            process.stdin.close()
        assert process.wait(60) == (130 if ending == "ctrl-c" else 0)
        assert len(process.stderr.read().splitlines()) == 1  # that it listens


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 44100, 48000])
@pytest.mark.parametrize("mode", ["CONSTANT", "VARIABLE"])
def test_an_mp3_on_standard_input_is_refused(piped, rate, mode):
    file = io.BytesIO()
    soundfile.write(file, AUDIO, rate, format="MP3", bitrate_mode=mode, compression_level=0.5)
    for tag in b"", b"ID3\4" + bytes(6):
        status, _, errors = piped(tag + file.getvalue())
        assert status == 2 and "header of an audio file" in errors


@pytest.mark.parametrize("start", [b"\xff\xfb\x90\x00", b"\xff\xf3\x88\xc4", b"\xff" * 4, b"ID3\x44"])
@pytest.mark.parametrize("samples", [0, 50, 5000])
def test_samples_that_begin_like_an_mp3_are_all_read(monkeypatch, start, samples):
    content = start + PCM[1000 : 1000 + samples].tobytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert np.concatenate(list(read_pcm())).tobytes() == content
