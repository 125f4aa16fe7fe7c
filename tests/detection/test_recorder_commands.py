"""The commands on recorders' files. The detector hears 0 to 500 Hz."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from recorder_files import guano, triggered, write_wav
from stand_ins import RATE, render

from sedlib.config.data import DataSettings
from sedlib.data.corpus.advice import advise
from sedlib.data.corpus.check import check_audio, check_labels
from sedlib.data.corpus.sets import read_sets
from sedlib.data.records import Clip, Event

SOUND = render(Clip((Event(1, 2, "low"),)), 6) / 2
PCM = np.int16(SOUND * 32767)
TRIGGERED = "20240512_053000T.WAV"


def rows(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def numbers(row, *columns):
    return [float(row[column]) for column in columns]


def write_odd_files(folder):
    """As played, the tones start at 1 + 0.256 + 1 s and at 10 s; in real time, at 1 + 64 + 1 s and at 1 s."""
    write_wav(folder / TRIGGERED, triggered(PCM[:1000], 250, PCM)[0], RATE)
    write_wav(folder / "slow.wav", PCM, RATE // 10, after=guano(TE=10))


def test_tables_have_real_times_and_editors_their_own(sedlib):
    write_odd_files(Path("audio"))
    real = [numbers(row, "onset", "offset") for row in rows(sedlib("detect model audio")[1])]
    np.testing.assert_allclose(real, [[66, 67], [1, 2]], atol=0.06)

    _, text, errors = sedlib("detect model audio --format raven --scores s")
    columns = "Begin Time (s)", "End Time (s)", "File Offset (s)", "High Freq (Hz)"
    first, second = (numbers(row, *columns) for row in rows(text))
    (a, b), (c, d) = np.array(real[0]) - 64 + 0.256, np.array(real[1]) * 10
    assert first == pytest.approx([a, b, a, 500])
    assert second == pytest.approx([7.256 + c, 7.256 + d, c, 50])
    assert "times that Raven and Audacity show" in errors
    assert sedlib("rethreshold model s --format raven")[1] == text
    Path("s").rename("moved")
    assert "does not know all of its recordings" in sedlib("rethreshold model moved --format raven")[2]


@pytest.mark.parametrize("format", ["dcase", "raven", "audacity"])
def test_snippets_hold_the_sound_whichever_format_names_it(sedlib, format):
    write_odd_files(Path("audio"))
    assert sedlib(f"detect model audio --format {format} -o found/")[0] == 0
    assert sedlib("snippets found audio -o hits --margin 0")[0] == 0
    listed = rows(Path("hits/snippets.tsv").read_text())
    assert [float(row["onset"]) for row in listed] == pytest.approx([66, 1], abs=0.06)
    assert listed[0]["clock_time"][:18] == "2024-05-12T05:31:0"
    for row in listed:
        samples, rate = soundfile.read(f"hits/{row['snippet']}")
        assert (rate, samples.std()) == (RATE, pytest.approx(0.5 / 2**0.5, rel=0.1))


def test_convert_and_evaluate_know_both_kinds_of_time(sedlib):
    write_odd_files(Path("audio"))
    Path(f"audio/{TRIGGERED}.txt").write_text("2.256\t3.256\tlow\n")
    Path("audio/slow.txt").write_text("10\t20\tlow\n")
    assert sedlib("convert audio -o truth.tsv")[0] == 0
    assert [numbers(row, "onset", "offset") for row in rows(Path("truth.tsv").read_text())] == [
        [66, 67],
        [1, 2],
    ]
    table = rows(sedlib("convert truth.tsv --format raven --durations audio")[1])
    assert [float(row["Begin Time (s)"]) for row in table] == [2.256, 17.256]
    for format in ("dcase", "raven"):
        sedlib(f"detect model audio --format {format} -o {format}.txt")
        for truth in ("audio", "truth.tsv --durations audio"):
            assert (
                json.loads(sedlib(f"evaluate --truth {truth} --events {format}.txt --json")[1])["collar_f1"]
                == 1
            )


def test_training_gets_labels_in_real_time(tmp_path):
    def checked():
        data = DataSettings(root=tmp_path)
        dataset = read_sets(data)["strong"]
        return *check_labels(dataset, check_audio(dataset, data)[0]), dataset

    write_odd_files(tmp_path)
    (tmp_path / f"{TRIGGERED}.txt").write_text("0.25\t0.5\tlow\n2.256\t3.256\tlow\n")
    (tmp_path / "slow.txt").write_text("10\t20\tlow\n")
    labels, findings, _ = checked()
    assert labels == {
        TRIGGERED: Clip((Event(0.25, 0.5, "low"), Event(66, 67, "low"))),
        "slow.wav": Clip((Event(1, 2, "low"),)),
    }
    assert not findings.errors and "turned into real ones" in findings.warnings[0]

    (tmp_path / f"{TRIGGERED}.txt").unlink()
    assert advise({"strong": checked()[2]}).settings["audio"] == {"sample_rate": RATE, "clip_seconds": 30}
    (tmp_path / "slow.txt").unlink()
    table = f"filename\tonset\toffset\tevent_label\n{TRIGGERED}\t2.256\t3.256\tlow\nslow.wav\t10\t20\tlow\n"
    (tmp_path / "labels.tsv").write_text(table)
    in_pause, too_late = checked()[1].errors
    assert "lies in a pause" in in_pause and "must have real times" in too_late


def test_raven_gets_the_channel_and_the_whole_path(sedlib, tmp_path):
    for site, sound in {"north": SOUND, "south": 0 * SOUND}.items():
        Path("audio", site).mkdir(parents=True)
        soundfile.write(f"audio/{site}/x.wav", np.c_[0 * sound, sound], RATE)
    for _ in ("analysed", "resumed"):
        sedlib("detect model audio --format raven --channel 2 -o found.txt")
        (row,) = rows(Path("found.txt").read_text())
        assert (row["Channel"], row["Begin Path"]) == ("2", str(tmp_path / "audio/north/x.wav"))
    assert sedlib("snippets found.txt audio -o hits")[0] == 0  # and is not taken for its namesake
    assert rows(sedlib("detect model audio --format raven")[1])[0]["Channel"] == "1"


def test_audio_below_the_band_gets_a_warning_and_lower_boxes(sedlib, detector):
    soundfile.write("low.wav", SOUND[::2], RATE // 2)
    status, text, errors = sedlib("detect model low.wav --format raven")
    assert status == 0 and {row["High Freq (Hz)"] for row in rows(text)} == {"250.0"}
    assert "warning: low.wav: sampled at 500 Hz" in errors and "50% of the detector's band" in errors
    assert "50% of the detector's band" in sedlib("plot model low.wav -o a.png")[2]
    with pytest.warns(UserWarning, match="low.wav: sampled at 500 Hz"):
        detector("low.wav")


def test_unreadable_formats_fail_by_name(sedlib, detector, record):
    record(Path("audio/a.wav"))
    Path("audio/b.wac").write_bytes(b"WAac" + bytes(100))
    status, _, errors = sedlib("detect model audio")
    assert status == 1 and "failed: audio/b.wac: not analysed" in errors
    with pytest.warns(UserWarning, match="Kaleidoscope"):
        assert list(detector("audio").failed) == ["b.wac"]


def test_check_names_what_is_odd_about_the_audio(sedlib):
    for number in range(3):
        write_wav(Path(f"audio/{number}.wav"), PCM + number, RATE, excess=44 * (number == 0))
        Path(f"audio/{number}.txt").write_text("1\t2\tlow\n")
    Path("audio/b.w4v").write_bytes(b"RIFF")
    Path("config.yaml").write_text("preset: laptop\ndata: {root: audio}\n")
    status, text, _ = sedlib("check")
    assert status == 0
    for remark in ("b.w4v: left out", "0.wav: the header states a wrong length", "sampled at 1,000 Hz"):
        assert remark in text
    assert "b.w4v: left out" in sedlib("init project --data audio --preset laptop")[1]


def test_an_inverted_channel_gives_the_events_of_the_original(detector, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.c_[SOUND, -SOUND], RATE, "FLOAT")
    original = detector(SOUND, RATE)
    assert len(original) == 1
    assert detector(tmp_path / "a.wav") == detector(np.stack([SOUND, -SOUND]), RATE) == original
