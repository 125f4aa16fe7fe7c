import csv
import json
import os
from pathlib import Path

import pytest
from tone_detector import tone_detector

from sedlib.data.labels import read_labels
from sedlib.decoding.choices import Sebb
from sedlib.inference.detector import Detector
from sedlib.outputs import batch


@pytest.fixture(autouse=True)
def audio(record, tmp_path):
    record(tmp_path / "audio/a/x.wav", (1, 2, "low"))
    record(tmp_path / "audio/b/x.flac", (3, 5, "high"), seconds=100)
    record(tmp_path / "audio/b/x.wav", (3, 4, "high"))
    record(tmp_path / "audio/quiet.wav")


@pytest.fixture
def analysed(monkeypatch):
    """The names of the recordings that are analysed, not resumed."""
    names, add = [], batch.Batch.add
    monkeypatch.setattr(batch.Batch, "add", lambda *args: names.append(args[1]) or add(*args))
    return names


FOUND = {
    "a/x.wav": [(1, 2, "low")],
    "b/x.flac": [(3, 5, "high")],
    "b/x.wav": [(3, 4, "high")],
    "quiet.wav": [],
}


def found(path):
    return {
        name: [(round(event.onset, 1), round(event.offset, 1), event.label) for event in clip.events]
        for name, clip in read_labels(Path(path)).items()
    }


def rows(text):
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def test_the_default_is_a_dcase_table_on_standard_output(sedlib):
    status, text, _ = sedlib("detect model audio")
    assert status == 0 and text.startswith("filename\tonset\toffset\tevent_label\tscore\n")
    assert sedlib("detect model/detector.sed audio -o out.tsv")[:2] == (0, "")
    assert Path("out.tsv").read_text() == text
    assert found("out.tsv") == FOUND


def test_raven_gets_the_band_and_both_kinds_of_time(sedlib, detector):
    features = detector.ensemble.metadata.data_spec.features
    last = rows(sedlib("detect model audio --format raven")[1])[-1]
    assert (float(last["Low Freq (Hz)"]), float(last["High Freq (Hz)"])) == (features.low_hz, 500)
    assert float(last["Begin Time (s)"]) == pytest.approx(106 + float(last["File Offset (s)"]))


@pytest.mark.parametrize("format", ["dcase", "raven", "audacity"])
def test_in_a_folder_a_failed_recording_has_no_file(sedlib, format):
    command = f"detect model audio -o out/ --format {format} --scores scores"
    assert sedlib(command)[0] == 0
    assert found("out") == FOUND

    whole = Path("audio/a/x.wav").read_bytes()
    Path("audio/a/x.wav").write_bytes(whole[:5000])
    status, _, errors = sedlib(command)
    assert status == 1 and "failed: audio/a/x.wav" in errors
    assert found("out") == {name: events for name, events in FOUND.items() if name != "a/x.wav"}
    assert [row["failed"] for row in rows(Path("out/failed.tsv").read_text())] == ["a/x.wav"]
    assert not Path("scores/a/x.tsv").exists()

    Path("audio/a/x.wav").write_bytes(whole)
    assert sedlib(command)[0] == 0
    assert found("out") == FOUND and not Path("out/failed.tsv").exists()


def test_in_one_table_failed_differs_from_no_events(sedlib):
    Path("audio/=bad.wav").write_bytes(b"not audio")
    assert sedlib("detect model audio -o out.tsv")[0] == 1
    assert found("out.tsv") == FOUND
    assert [row["failed"] for row in rows(Path("out.tsv.failed.tsv").read_text())] == ["'=bad.wav"]
    status, text, _ = sedlib("detect model audio --format raven")
    assert status == 1
    assert [row["Begin File"] for row in rows(text) if "FAILED" in row["Annotation"]] == ["'=bad.wav"]
    assert sedlib("detect model audio/=bad.wav --format audacity -o track.txt")[0] == 2
    assert not Path("track.txt").exists()


def test_an_interrupted_batch_resumes(sedlib, analysed, monkeypatch):
    expected = sedlib("detect model audio")[1]
    analysed.clear()
    with monkeypatch.context() as patch:
        find_events = batch.find_events

        def interrupted(*args):
            if len(analysed) == 3:
                raise KeyboardInterrupt
            return find_events(*args)

        patch.setattr(batch, "find_events", interrupted)
        assert sedlib("detect model audio -o out.tsv")[0] == 130
    assert not Path("out.tsv").exists()
    with Path(".out.tsv.journal").open("a") as journal:
        journal.write('\n["a torn li')
    analysed.clear()
    assert sedlib("detect model audio -o out.tsv")[0] == 0
    assert analysed == ["b/x.wav", "quiet.wav"]
    assert Path("out.tsv").read_text() == expected


@pytest.mark.parametrize(
    "change", ["other.sed", "model --threshold 0.6", "model --channel 1", "model --scores s"]
)
def test_another_model_or_other_options_resume_nothing(sedlib, analysed, change):
    tone_detector(steepness=5).save("other.sed")
    sedlib("detect model audio/a -o out.tsv")
    assert sedlib(f"detect {change} audio/a -o out.tsv")[0] == 0
    assert analysed == ["x.wav"] * 2


def test_a_changed_recording_or_score_table_is_redone(sedlib, analysed, record):
    sedlib("detect model audio -o out.tsv --scores s")
    tone_detector(steepness=5).save("other.sed")
    sedlib("detect other.sed audio/quiet.wav --scores s")
    before = Path("audio/a/x.wav").stat()
    os.utime(record(Path("audio/a/x.wav"), (2, 3, "high")), ns=(before.st_atime_ns, before.st_mtime_ns))
    analysed.clear()
    sedlib("detect model audio -o out.tsv --scores s")
    assert analysed == ["a/x.wav", "quiet.wav"]
    assert found("out.tsv") == FOUND | {"a/x.wav": [(2, 3, "high")]}


@pytest.mark.parametrize(
    ("mine", "content", "options"),
    [
        ("audio/quiet.wav", None, "-o audio/quiet.wav"),
        ("model/detector.sed", None, "-o model/detector.sed"),
        ("labels.tsv", "filename\tonset\toffset\tevent_label\tscore\n", "-o labels.tsv"),
        ("audio/quiet.wav.txt", "", "-o audio --format audacity"),
        ("audio/a/x.wav.selections.txt", "mine", "-o audio --format raven"),
        ("audio/a/x.tsv", "onset\toffset\tevent_label\n", "--scores audio"),
    ],
)
def test_the_users_files_are_never_overwritten(sedlib, analysed, mine, content, options):
    if content is not None:
        Path(mine).write_text(content)
    before = Path(mine).read_bytes()
    status, _, errors = sedlib(f"detect model audio {options}")
    assert status == 2 and mine in errors
    assert Path(mine).read_bytes() == before and not analysed


def test_a_reviewed_output_is_the_users(sedlib):
    sedlib("detect model audio -o out.tsv")
    Path("out.tsv").write_text(reviewed := Path("out.tsv").read_text().replace("low", "high"))
    assert sedlib("detect model audio -o out.tsv")[0] == 2
    assert Path("out.tsv").read_text() == reviewed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("audio audio", "no such detector file"),
        ("model model", "holds no audio files"),
        ("model absent.wav", "no such file"),
        ("model audio --format audacity", "give a folder with -o"),
        ("model audio --threshold loud", "expected a number"),
        ("model audio --channel left", "--channel left"),
        ("model audio --channel 0", "counted from 1"),
        ("model audio --false-alarms-per-hour -1", "0 or more"),
        ("model audio --scores s -o s/out.tsv", "nothing but scores"),
    ],
)
def test_bad_usage(sedlib, line, message):
    status, text, errors = sedlib(f"detect {line}")
    assert (status, text) == (2, "") and message in errors


def test_stored_scores_give_what_detect_gives_without_the_audio(sedlib):
    options = ["", "--threshold high=1 --threshold 0.001", "--false-alarms-per-hour 1 --format raven"]
    expected = [sedlib(f"detect model audio --scores s {one}")[1] for one in options]
    assert "high" not in expected[1] and "low" in expected[1]
    Path("audio").rename("gone")
    for one, text in zip(options, expected, strict=True):
        assert sedlib(f"rethreshold model s {one}")[:2] == (0, text)


def test_csebb_detects_stores_and_plots(sedlib, detector):
    def spans(text):
        return [[row.split("\t")[at] for at in (0, 3)] for row in text.splitlines()]

    by_median = sedlib("detect model audio")[1]
    boxed = {"filter": Sebb(seconds=0.32, difference=0.2)}
    choices = {name: one.model_copy(update=boxed) for name, one in detector.tuning.of("collar_f1").items()}
    tuning = detector.tuning.model_copy(update={"choices": {"collar_f1": choices}})
    Detector(detector.ensemble, tuning).save("boxes.sed")
    status, text, _ = sedlib("detect boxes.sed audio --scores s")
    assert (status, spans(text)) == (0, spans(by_median))
    assert "-inf" in next(Path("s").rglob("*.tsv")).read_text()
    assert sedlib("rethreshold boxes.sed s")[:2] == (0, text)
    assert sedlib(f"plot boxes.sed {next(Path('audio').rglob('*.wav'))} -o a.png")[0] == 0


@pytest.mark.parametrize(
    "body", ["", "0\t1\t0.5\n", "0\t1\tnan\t0\n", "0\t1\tx\t0\n", "0\t1\t0\t0\n2\t3\t0\t0\n"]
)
def test_a_damaged_score_table_fails_alone(sedlib, body):
    sedlib("detect model audio/a --scores s")
    Path("s/bad.tsv").write_text(f"onset\toffset\thigh\tlow\n{body}")
    status, text, errors = sedlib("rethreshold model s")
    assert status == 1 and "failed: s/bad.tsv" in errors
    assert [row["filename"] for row in rows(text)] == ["x.wav"]


def test_evaluate_reads_stored_scores(sedlib):
    Path("audio/b/x.wav").unlink()  # evaluate cannot tell it from x.flac
    sedlib("detect model audio --scores s")
    clips = {name: events for name, events in FOUND.items() if name != "b/x.wav"}
    truth = [[name, *event] for name, events in clips.items() for event in events or [("", "", "")]]
    lines = ["\t".join(map(str, row)) for row in [["filename", "onset", "offset", "event_label"], *truth]]
    Path("truth.tsv").write_text("\n".join(lines))
    entry = json.loads(sedlib("evaluate --truth truth.tsv --scores s --json")[1])
    assert (entry["clips"], entry["collar_f1"], entry["psds1"]) == (3, 1, pytest.approx(1))
