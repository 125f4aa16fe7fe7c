"""Each kind of data that users bring, from `sedlib init` to a detector."""

import json

import numpy as np
import pytest
import soundfile
import yaml
from projects import SHORT_BEST, TINY, Project, trained_in

from sedlib.data.labels import read_labels

ONE = {"fbcrnn": {"members": [1]}}
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\tSpecies\n"


@pytest.fixture
def root(tmp_path):
    return tmp_path / "my data"


def record(path, seconds, rate=16_000, channels=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(list(path.name.encode()))
    soundfile.write(path, 0.1 * rng.standard_normal((round(seconds * rate), channels)), rate)


def run_on(root, *settings):
    project = Project(root.parent / "project")
    Project(root.parent).sedlib("init", project.folder, "--data", root)
    found = yaml.safe_load((project.folder / "config.yaml").read_text())
    project.configure(TINY, SHORT_BEST, {"data": found["data"]}, *settings)
    output = project.run("results/tcsed_ensemble", "results/best")
    assert project.metrics("best")["validation"].keys() == project.metrics()["validation"].keys()
    return project, output, project.metrics()


def test_long_stereo_recordings_of_one_class_with_only_raven_tables(root):
    name = "<b>$owl$ 'é'"
    for night in range(5):
        record(root / f"night {night}.flac", 11.3, 44_100, 2)
        rows = "".join(
            f"{n}\tSpectrogram 1\t1\t{n * 3}\t{n * 3 + 1.5}\t200\t900\t{name}\n" for n in (1, 2, 3)
        )
        (root / f"night {night}.Table.1.selections.txt").write_text(RAVEN + (rows if night else ""))
    project, output, metrics = run_on(root, ONE)
    assert "self-training drops out" in output
    assert trained_in(output) == {
        "fbcrnn0/0",
        "tcsed0_0/cnn",
        "best0/0",
        "best0_all/0",
    }  # nine calls are scarce
    assert list(metrics) == ["validation"]
    assert list(metrics["validation"]["per_class"]) == [name]
    assert metrics["validation"]["truth"]["events"] == 3
    project.sedlib("detect", "results/tcsed_ensemble/detector.sed", root, "-o", "found.tsv")
    assert len(read_labels(project.folder / "found.tsv")) == 5


def test_two_hundred_class_folders_with_background_and_unlabelled_audio(root):
    for folder in [*(f"species {number:03}" for number in range(200)), "background", "unlabelled"]:
        for take in range(2):
            record(root / folder / f"{folder} {take}.wav", 0.95 + take / 10)
    project, output, metrics = run_on(root, {"audio": {"clip_seconds": 1}})
    assert "Validation has no event times" in output
    assert trained_in(output) == {"fbcrnn0/0", "fbcrnn1/0", "best0/0", "best1/0"}
    assert len(metrics["validation"]["per_class"]) == 200
    assert {key.partition("_")[0] for key in metrics["validation"]} == {
        "tag",
        "clips",
        "per",
        "intervals",
        "resampling",
        "truth",
    }
    assert (project.folder / "results/tcsed_ensemble/detector.sed").exists()


def test_weak_ultrasound_in_one_table_with_strong_validation_and_a_missing_clip(root):
    for folder in "train", "validation":
        for number in range(4):
            record(root / folder / f"{folder}{number}.wav", 0.7, 192_000)
    tags = "".join(f"train{number}.wav,{'ab'[number % 2]}\n" for number in range(5))
    events = "".join(f"validation{number}.wav,0.1,0.15,{'ab'[number % 2]}\n" for number in range(4))
    (root / "train/labels.csv").write_text("filename,event_labels\n" + tags)
    (root / "validation/labels.csv").write_text("filename,onset,offset,event_label\n" + events)
    grid = {"context_seconds": [0.02], "median_seconds": [0.01], "long_median_seconds": []}
    bats = {
        "data": {"skip_missing": True},
        "audio": {"sample_rate": 192_000, "clip_seconds": 0.5},
        "features": {"window_seconds": 0.004, "hop_seconds": 0.002, "low_hz": 15_000},
        "tuning": grid,
        "pseudo_labels": grid,
    }
    project, output, metrics = run_on(root, ONE, bats)
    assert trained_in(output) == {"fbcrnn0/0", "tcsed0_0/cnn", "best0/0", "best1/0"}
    assert metrics["validation"]["clips"] == 4
    assert "psds1" in metrics["validation"]
    [table] = (project.folder / "results/pseudo_labels/fbcrnn0_strong").glob("*.tsv")
    windows = [read_labels(table)[f"train1.wav#t={times}"] for times in ("0,0.5", "0.2,0.7")]
    assert windows[0].tags | windows[1].tags == {"b"}
    assert (
        json.loads((project.folder / f"results/data/{table.stem}/findings.json").read_text())["counts"][
            "missing"
        ]
        == 1
    )


def test_isolated_clips_beside_one_recording_whose_labels_stop(root):
    time = np.arange(60 * 2000) / 2000
    calls = 0.3 * np.sin(2 * np.pi * 400 * time) * (time % 0.5 < 0.2)
    (root / "wren").mkdir(parents=True)
    soundfile.write(
        root / "pond.wav", calls + 0.01 * np.random.default_rng(0).standard_normal(len(time)), 2000
    )
    (root / "pond.txt").write_text("".join(f"{n / 2}\t{n / 2 + 0.2}\tfrog\n" for n in range(40)))
    for take in range(2):
        record(root / "wren" / f"{take}.wav", 0.3, 2000)
    sets = {
        "pond": {"audio": ".", "labels": "pond.txt", "exclude": ["wren"]},
        "clips": {"audio": "wren", "class_folders": ".", "kind": "weak"},
    }
    small = {"data": {"root": str(root), "sets": sets}, "audio": {"sample_rate": 2000, "clip_seconds": 2}}
    project = Project(root.parent / "project").configure(TINY, SHORT_BEST, small)
    output = project.run("results/best")
    assert trained_in(output) == {"best0/0", "best1/0"}
    assert list(project.metrics("best")["validation"]["per_class"]) == ["frog", "wren"]
    labels = read_labels(project.folder / "results/data/pond/labels.tsv")
    [doubted] = (stretch for clip in labels.values() for stretch in clip.unknown)
    assert doubted.offset - doubted.onset == pytest.approx(40.3, abs=0.01)
    for text in output, (project.folder / "results/best/report.html").read_text():
        assert "a first model hears the same sounds going on" in text

    project.configure(TINY, SHORT_BEST, small, {"data": {"labelled": "all"}})
    assert not {job for job in project.planned("results/best") if "best1" in job or "Listen" in job}


@pytest.mark.acceptance
def test_a_chorus_that_ends_trains_and_scores_as_if_declared_complete(root):
    time = np.arange(60 * 2000) / 2000
    calls = 0.3 * np.sin(2 * np.pi * 400 * time) * (time % 0.5 < 0.2) * (time < 20)
    for seed, role in enumerate(["train", "validation"]):
        (root / role).mkdir(parents=True)
        noise = 0.01 * np.random.default_rng(seed).standard_normal(len(time))
        soundfile.write(root / role / "pond.wav", calls + noise, 2000)
        (root / role / "pond.txt").write_text("".join(f"{n / 2}\t{n / 2 + 0.2}\tfrog\n" for n in range(40)))
    small = {"data": {"root": str(root)}, "audio": {"sample_rate": 2000, "clip_seconds": 2}}
    project = Project(root.parent / "project").configure(TINY, SHORT_BEST, small)
    output = project.run("results/best/metrics.json")
    assert "leave nothing to a teacher" in output and trained_in(output) == {"best0/0"}
    undeclared = project.metrics("best")
    project.configure(TINY, SHORT_BEST, small, {"data": {"labelled": "all"}})
    project.run("results/best/metrics.json")
    assert project.metrics("best") == undeclared
