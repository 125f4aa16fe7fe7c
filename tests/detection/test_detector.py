import json
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import soundfile
import soxr
import torch
from stand_ins import RATE, audio_store, feature_store, render
from tone_detector import tone_detector

from sedlib import Detector, InputError
from sedlib.data.records import Clip, Event
from sedlib.data.scores import load_scores, save_stream
from sedlib.decoding.decode import detect_events

TRUTH = (Event(1, 3, "high"), Event(4, 27, "low"), Event(9.5, 10.5, "high"), Event(29, 31.3, "high"))
AUDIO = render(Clip(TRUTH), 31.3) / 2


def assert_found(events, truth=TRUTH):
    assert [event.label for event in events] == [event.label for event in truth]
    for event, true in zip(events, truth, strict=True):
        assert (event.onset, event.offset) == pytest.approx((true.onset, true.offset), abs=0.05)


def test_importing_the_package_leaves_torch_alone():
    code = "import sys, sedlib, sedlib.cli, sedlib.report.spectrogram; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("samples", "rate"),
    [
        (AUDIO, RATE),
        (AUDIO.astype(np.float64) + 0.3, RATE),
        ((AUDIO * 30_000).astype(np.int16), RATE),
        (torch.tensor(np.stack([AUDIO, AUDIO]), requires_grad=True), RATE),
        (torch.tensor(AUDIO).bfloat16(), np.int64(RATE)),
        (soxr.resample(np.stack([AUDIO] * 3, 1), RATE, 2205), 2205.0),
    ],
)
def test_arrays_of_any_kind(detector, samples, rate):
    assert_found(detector(samples, rate))


def test_a_saved_detector_reads_a_file(detector, tmp_path):
    soundfile.write(tmp_path / "a.flac", soxr.resample(np.stack([AUDIO] * 2, 1), RATE, 8000), 8000)
    detector.save(tmp_path / "detector.sed")
    events = Detector.load(tmp_path)(str(tmp_path / "a.flac"))
    assert_found(events)
    assert events == detector(tmp_path / "a.flac")


def test_streams_give_what_the_workflow_gives(detector, tmp_path):
    clips = [AUDIO, AUDIO[:1], AUDIO[:2500], np.tile(AUDIO, 7), AUDIO[:10_000], AUDIO[:10_001]]
    audio = audio_store(tmp_path / "audio.h5", {str(number): one for number, one in enumerate(clips)})
    score_types = detector.ensemble.score_store(
        feature_store(tmp_path / "features.h5", audio), ["tags", "frames"]
    )
    expected = {name: list(clip.events) for name, clip in detect_events(score_types, detector.tuning).items()}
    assert detector(clips, RATE) == expected
    assert len(expected["3"]) == 28


def test_short_files_share_batches_and_only_needed_views_are_computed(detector, monkeypatch):
    calls, forward = [], detector.ensemble.forward
    monkeypatch.setattr(detector.ensemble, "forward", lambda *args: calls.append(args) or forward(*args))
    detector([AUDIO[:3000]] * 8, RATE)
    assert len(calls) <= 2
    assert set(calls[0][2]) == {"tags", "frames"}


def test_a_recording_that_fails_midway_harms_no_other(detector):
    broken = np.tile(AUDIO, 5)
    broken[150_000] = np.nan
    with pytest.warns(UserWarning, match="skipped"):
        found = detector([AUDIO[:0], AUDIO, broken, AUDIO * 0, AUDIO, AUDIO[:0]], RATE)
    assert list(found) == ["1", "3", "4"] and list(found.failed) == ["0", "2", "5"]
    assert "150.000 s" in found.failed["2"]
    assert found["3"] == []
    assert_found(found["4"])


def test_names_in_folders_and_lists(detector, record, tmp_path):
    first, second = record(tmp_path / "a/x.wav", (1, 2, "low")), record(tmp_path / "b/x.wav", (3, 4, "high"))
    assert list(detector(tmp_path / "a")) == list(detector([first])) == ["x.wav"]
    found = detector([first, str(second), tmp_path / "b/../a"])
    assert found == detector(tmp_path) == {"a/x.wav": detector(first), "b/x.wav": detector(second)}
    assert detector([]) == {}


def test_channels(tmp_path):
    detector = tone_detector(channel=2)
    left, right = Event(1, 2, "high"), Event(3, 4, "low")
    stereo = np.stack([render(Clip((event,)), 5) for event in (left, right)], 1) / 2
    soundfile.write(tmp_path / "stereo.wav", stereo, RATE)
    soundfile.write(tmp_path / "mono.wav", stereo[:, 0], RATE)
    for both, mono in [
        ((stereo, RATE), (stereo[:, :1], RATE)),
        ((tmp_path / "stereo.wav",), (tmp_path / "mono.wav",)),
    ]:
        assert_found(detector(*both), [right])
        assert_found(detector(*both, channel=1), [left])
        assert_found(detector(*both, channel="mean"), [left, right])
        assert_found(detector(*mono), [left])
        with pytest.raises(InputError, match="has no channel 2"):
            detector(*mono, channel=2)


def test_silence_and_faint_noise_are_blank_but_a_faint_event_is_found(detector):
    noise = np.random.default_rng(0).standard_normal(30 * RATE)
    assert detector(noise / 10, RATE, threshold=0.01)
    assert detector(noise / 1000, RATE, threshold=0) == detector(noise * 0, RATE, threshold=0) == []
    assert_found(detector(AUDIO[:3900] / 100, RATE), TRUTH[:1])


def test_thresholds(detector):
    assert_found(detector(AUDIO, RATE, threshold={"high": 1}), TRUTH[1:2])
    assert detector(AUDIO, RATE, false_alarms_per_hour=1) == []
    assert len({event.label for event in detector(AUDIO, RATE, false_alarms_per_hour=2)}) == 1
    assert_found(detector(AUDIO, RATE, false_alarms_per_hour=4))


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((AUDIO,), {}, "give its sample rate"),
        ((AUDIO, 0), {}, "cannot resample"),
        (([0.1, 0.2], RATE), {}, "not float"),
        ((None,), {}, "not NoneType"),
        (("absent.wav",), {}, "absent.wav: no such file"),
        (("a.wav", RATE), {}, "states its own sample rate"),
        ((AUDIO, RATE), {"channel": 0}, "counted from 1"),
        ((AUDIO, RATE), {"threshold": float("nan")}, "between 0 and 1"),
        ((AUDIO, RATE), {"threshold": {"hi": 0.5}}, "no class 'hi'"),
        ((AUDIO, RATE), {"threshold": 0.5, "false_alarms_per_hour": 1}, "not both"),
    ],
)
def test_bad_calls(detector, arguments, options, message):
    with pytest.raises(InputError, match=message):
        detector(*arguments, **options)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not a sedlib detector"),
        (lambda content: content[:-9], "not a sedlib detector"),
        (lambda content: content[:-1] + bytes([content[-1] ^ 1]), "checksum"),
        (lambda content: safetensors.torch.save({"a": torch.ones(1)}), "not a sedlib detector"),
    ],
)
def test_damaged_and_foreign_files(detector, tmp_path, damage, message):
    detector.save(path := tmp_path / "d.sed")
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"d.sed: .*{message}"):
        Detector.load(path)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ("ensemble/signature/audio/clip_seconds", 1e9, "absurd"),
        ("ensemble/signature/features/window_seconds", 1e7, "absurd"),
        ("ensemble/signature/features/hop_seconds", 1e-9, "absurd"),
        ("ensemble/signature/classes", ["high", "high"], "classes differ"),
        ("ensemble/signature/statistics/mean", [0, 0], "size"),
        ("ensemble/signature/statistics/std", [0] * 16, "statistics"),
        ("ensemble/members", [], "0 members"),
        ("ensemble/members/0/architecture", "other", "unknown architecture"),
        ("ensemble/members/0/sizes/classifier", 10**12, "less than or equal to"),
        ("ensemble/members/0/sizes/classifier", 10**4, "size mismatch"),
        ("ensemble/members/0/sizes/classifier", 10**30, "inconsistent"),
        ("ensemble/members/0/sizes/conv2d", [1] * 100_000, "absurd"),
        ("ensemble/taggers/0/sizes/gru", 10**6, "less than or equal to"),
        ("ensemble/taggers/0/sizes/gru", 10**4, "size mismatch"),
        ("ensemble/tag_thresholds", {}, "classes differ"),
        ("tuning/hop_seconds", 0.04, "frames of 0.04 s"),
        ("tuning/choices", {}, "not tuned"),
        ("tuning/choices/collar_f1/low/view", "span", "needs the scores 'span'"),
        ("tuning/choices/collar_f1/low/view", "context_1e9", "absurd"),
        ("tuning/choices/collar_f1/low/filter/seconds", 1e12, "absurd"),
        ("tuning/choices/collar_f1/low/filter", {"kind": "step", "seconds": 1}, "neither a median nor cSEBB"),
        (
            "tuning/choices/collar_f1/low/filter",
            {"kind": "csebb", "seconds": 1, "reach_seconds": 1e9},
            "absurd",
        ),
    ],
)
def test_inconsistent_descriptions(detector, tmp_path, place, value, message):
    detector.save(path := tmp_path / "d.sed")
    with safetensors.safe_open(path, "pt") as file:
        metadata = file.metadata()
    about = part = json.loads(metadata["about"])
    *parents, last = place.split("/")
    for key in parents:
        part = part[int(key) if key.isdigit() else key]
    part[last] = value
    weights = detector.ensemble.networks.state_dict()
    safetensors.torch.save_file(weights, path, metadata | {"about": json.dumps(about)})
    with pytest.raises(InputError, match=f"d.sed: .*{message}"):
        Detector.load(path)


def test_weights_that_are_not_numbers(tmp_path):
    tone_detector(steepness=float("nan")).save(tmp_path / "d.sed")
    with pytest.raises(InputError, match="not numbers"):
        Detector.load(tmp_path / "d.sed")


def test_a_store_is_scored_into_a_file_as_into_memory(detector, tmp_path, monkeypatch):
    monkeypatch.setattr("sedlib.data.scores.HELD_VALUES", 3000)
    recordings = {"long": AUDIO, "short": AUDIO[:1234], "whole": AUDIO[:10_000]}
    store = feature_store(tmp_path / "features.h5", audio_store(tmp_path / "audio.h5", recordings))
    ensemble, score_types = detector.ensemble, ["tags", "frames"]
    save_stream(
        tmp_path / "raw.h5", ensemble.frames_of(store), score_types, ensemble.stream_store(store, score_types)
    )
    stored = load_scores(tmp_path / "raw.h5")
    assert stored["frames"].durations == {name: len(audio) / RATE for name, audio in recordings.items()}
    for score_type, scores in ensemble.score_store(store, score_types).items():
        np.testing.assert_array_equal(stored[score_type].values, scores.values, strict=True)
