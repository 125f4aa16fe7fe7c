"""The programs, commands and settings in the user docs of commit 99af728 still work.

documented/ holds them. Its programs are verbatim, and no file in it may be edited to suit the code.
"""

import json
import pkgutil
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
import yaml
from data.trees import STRONG, plant
from every_command import ending
from projects import Project

import sedlib
from sedlib.config.load import load_config
from sedlib.data.scores import load_scores, save_scores

DOCUMENTED, VERSION1 = (Path(__file__).parent / name for name in ("documented", "version1"))
EVENTS = [event[:3] for event in json.loads((VERSION1 / "events.json").read_text())["compact"]]
SETTINGS = list(yaml.safe_load_all((DOCUMENTED / "settings.yaml").read_text()))
TRUTH = STRONG + "dawn.wav\t1\t2\tbird\ndusk.wav\t2\t3\tbird\n"
THRESHOLDS = {
    "alarm": 0.8255460560321808,
    "bird": 0.6439977884292603,
    "engine": 0.4318201243877411,
    "rattle": 0.4873495250940323,
    "steam": 0.5431471467018127,
}
FILES = {
    "results/best/detector.sed": "compact.sed",
    "results/best/tuning.json": "tuning.json",
    "results/best/eval/truth.tsv": "labels.tsv",
    "detector.onnx": "compact.onnx",
    "kitchen.flac": "recording.flac",
}
TARGETS = """
    best compact compact/detector.onnx tcsed_ensemble fbcrnn_ensemble baseline baseline/as_published tables
    xie_system1 xie_system2 xie_system3 xie_system3_real pseudo_labels/quality.tsv stages/scores.tsv
    stages/best0 stages/best0/report.html stages/fbcrnn1 stages/fbcrnn1-0 stages/fbcrnn1_no_psll-0
    stages/tcsed2_0 stages/tcsed2_0-crnn stages/tcsed2_1-ctnn stages/xie_system1-0
"""


def score_table(loud_second):
    rows = (f"{second}\t{second + 1}\t{0.9 if second == loud_second else 0.1}\n" for second in range(4))
    return "onset\toffset\tbird\n" + "".join(rows)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, with small files under the names that the docs use. scores/ is perfect."""
    texts = {
        "truth.tsv": TRUTH,
        "points/0.5.tsv": TRUTH,
        "durations.tsv": "filename\tduration\ndawn.wav\t4\ndusk.wav\t4\n",
        "names.tsv": "/m/015p6\tBird\n",
        "scores/dawn.tsv": score_table(1),
        "scores/dusk.tsv": score_table(2),
        "recordings/dawn.txt": "1\t2\tbird\n",
        "recordings/dusk.txt": "2\t3\tbird\n",
    }
    plant(tmp_path, "events/bird/a.wav", "backgrounds/a.wav", texts=texts)
    for name, source in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(VERSION1 / source, tmp_path / name)
    frames = load_scores(VERSION1 / "raw.h5")["frames"]
    save_scores(
        tmp_path / "results/best/eval/scores.h5", dict.fromkeys(["psds1", "psds2", "collar_f1"], frames)
    )
    samples, rate = soundfile.read(VERSION1 / "recording.flac", dtype="int16")
    soundfile.write(tmp_path / "recordings/dawn.wav", samples, rate)
    soundfile.write(tmp_path / "recordings/dusk.wav", samples[::-1], rate)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["program"])
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)  # float32, in which the answers were found
    monkeypatch.setattr("sedlib.util.memory.tune_memory", lambda: None)
    return tmp_path


def run(program):
    """Returns its variables."""
    return runpy.run_path(str(DOCUMENTED / f"{program}.py.txt"))


def spans(events):
    return [[event.onset, event.offset, event.label] for event in events]


def test_the_readme():
    assert spans(run("readme")["events"]) == EVENTS


def test_detecting_and_its_table_of_calls(capsys):
    detector = run("detecting")["detector"]
    printed = map(str.split, capsys.readouterr().out.splitlines())
    assert [[float(onset), float(offset), label] for onset, offset, label, _ in printed] == EVENTS

    samples, rate = soundfile.read("kitchen.flac", dtype="int16")
    assert spans(sedlib.Detector.load("results/best/detector.sed", device="cpu")(samples, rate)) == EVENTS
    assert spans(detector(torch.from_numpy(np.stack([0 * samples, samples])), rate, channel=2)) == EVENTS
    assert spans(detector([samples, samples], rate)["1"]) == EVENTS
    assert spans(detector("recordings")["dawn.wav"]) == EVENTS
    with pytest.warns(UserWarning, match="truth"):
        found = detector(["kitchen.flac", "truth.tsv"])
    assert (list(found), list(found.failed)) == (["kitchen.flac"], ["truth.tsv"])
    with pytest.raises(sedlib.InputError):
        detector("truth.tsv")
    assert detector("kitchen.flac", threshold=1) == []
    assert "bird" not in {event.label for event in detector("kitchen.flac", threshold={"bird": 1})}
    assert detector("kitchen.flac", false_alarms_per_hour=5) == detector("kitchen.flac", threshold=THRESHOLDS)


def test_detecting_without_pytorch(capsys):
    sys.argv = ["detect_onnx.py", "detector.onnx", "recordings/dawn.wav"]
    run("detect_onnx")
    assert capsys.readouterr().out == (DOCUMENTED / "detect_onnx.out").read_text()


def test_scoring():
    found = run("scoring")
    roc, best, entry = found["roc"], found["best"], found["entry"]
    assert roc.psds == best.macro_f1 == entry["psds1"] == 1
    assert roc.overall.area == roc.per_class["bird"].area == best.counts["bird"].f1 == 1
    assert 0.1 <= best.thresholds["bird"] < 0.9
    on_grid = type(found["scores"]).on_grid(["bird"], {"dawn": np.array([[0.1, 0.9]])}, 1.0, {"dawn": 1.5})
    assert on_grid.offsets.tolist() == [1, 1.5]


def test_tuning():
    assert run("tuning")["thresholds"] == pytest.approx(THRESHOLDS)


@pytest.mark.parametrize(
    "path",
    [
        "sedlib.Detector",
        "sedlib.InputError",
        "sedlib.metrics.evaluation.Evaluation",
        "sedlib.metrics.mistakes.list_mistakes",
    ],
)
def test_the_names_in_the_text(path):
    assert callable(pkgutil.resolve_name(path))


def test_the_commands():
    for line in (DOCUMENTED / "commands.txt").read_text().splitlines():
        if line.startswith("sedlib "):
            status, errors = ending(line.removeprefix("sedlib "))
            assert status == 0, f"{line}\n{errors}"


def test_the_targets_and_the_options_of_a_run(folder):
    project = Project(folder / "project").configure({"preset": "demo"})
    targets = [f"results/{target}" for target in TARGETS.split()]
    planned = project.planned(*targets, "--resources", "gpu=2", "--config", "best={steps: 7}")
    assert any(job.startswith("Train best0/") and " 7 steps" in job for job in planned)


def holds(settings, given):
    if isinstance(given, dict):
        return all(holds(settings[key], value) for key, value in given.items())
    return settings == given or settings == str(given)  # a folder named 2025


@pytest.mark.parametrize("given", SETTINGS, ids=lambda given: "+".join(given)[:40])
def test_the_settings(folder, given):
    (folder / "config.yaml").write_text(yaml.safe_dump({"preset": "laptop"} | given))
    assert holds(load_config(folder / "config.yaml").model_dump(mode="json"), given)
