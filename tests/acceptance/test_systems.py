"""The baseline, the second paper's systems, a real encoder and the tables, through the whole workflow."""

import csv
import json
import os
from statistics import fmean

import pytest
import torch
from projects import CLIPS, SHORT_SYSTEMS, TINY, Project

from sedlib.data.labels import read_labels

pytestmark = pytest.mark.acceptance
FEW_CLIPS = {"demo": {"clips": CLIPS, "extra_clips": {"strong": 8, "synthetic_validation": 6}}}


def detects_as_it_was_scored(project, system):
    project.sedlib("detect", f"results/{system}/detector.sed", "demo_data/audio/eval/eval", "-o", "found.tsv")
    found, scored = (
        {
            (name.split("/")[-1], e.onset, e.offset, e.label)
            for name, clip in read_labels(path).items()
            for e in clip.events
        }
        for path in (project.folder / "found.tsv", project.folder / f"results/{system}/eval/events.tsv")
    )
    return found and found == scored


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("systems")).configure({"preset": "demo"})


@pytest.mark.parametrize("system", ["baseline", "xie_system3", "xie_system1", "xie_system2"])
def test_each_system_learns_the_demo_and_detects(project, system):
    project.run(f"results/{system}")
    for decoding in system, f"{system}/as_published":
        scores = project.metrics(decoding)["eval"]
        print(decoding, {key: round(scores[key], 3) for key in ("psds1", "psds2", "collar_f1", "tag_f1")})
        assert scores["tag_f1" if system == "xie_system2" else "collar_f1"] >= 0.5
    assert detects_as_it_was_scored(project, system)
    report = (project.folder / f"results/{system}/report.html").read_text()
    assert ("random weights" in report) == (system in ("xie_system1", "xie_system2"))
    assert "Decoded as published" in report


def test_whisper_feeds_tag_conditioned_networks_and_travels_in_the_detector_file(tmp_path):
    encoder = {"encoder": {"name": "openai/whisper-tiny", "layers": 1, "feeds": ["tcsed"]}}
    project = Project(tmp_path).configure(
        TINY, FEW_CLIPS, encoder, {"fbcrnn": {"members": [1]}, "tcsed": {"relabellings": 1}}
    )
    project.run("results/tcsed_ensemble/detector.sed", "results/tcsed_ensemble/eval/events.tsv")
    (tmp_path / "results/pretrained/encoder.safetensors").unlink()
    assert detects_as_it_was_scored(project, "tcsed_ensemble")


def test_without_its_weights_a_system_stops_before_training(tmp_path):
    project = Project(tmp_path).configure({"preset": "paper", "cnn14": {"weights": "absent.pth"}}, FEW_CLIPS)
    output = project.run("results/xie_system1", status=1)
    assert "absent.pth: there is no such file" in output and "cnn14: {weights: random}" in output
    assert "training from step" not in output


def test_the_tables_hold_the_mean_of_the_members_metrics(tmp_path):
    project = Project(tmp_path).configure(TINY, SHORT_SYSTEMS, FEW_CLIPS, {"fbcrnn": {"members": [2, 1]}})
    project.run("results/tables")
    tables = {
        path.stem: list(csv.DictReader(path.read_text().splitlines()))
        for path in tmp_path.glob("results/tables/*.csv")
        if path.with_suffix(".tex").exists()
    }
    rows = {"fbcrnn": 4, "tcsed": 1, "ensembles": 3, "systems": 4, "systems_tuned": 8, "strong_labels": 4}
    assert {name: len(table) for name, table in tables.items()} == rows
    members = (tmp_path / f"results/stages/fbcrnn0-{member}/eval/metrics.json" for member in "01")
    mean = fmean(json.loads(path.read_text())["tag_f1"] for path in members)
    assert float(tables["fbcrnn"][0]["tag_f1"]) == pytest.approx(100 * mean, abs=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.skipif("SEDLIB_ESC10" not in os.environ, reason="SEDLIB_ESC10 is not set")
def test_the_baseline_keeps_up_with_the_official_code(tmp_path):
    """The figures are the official code's mean over two seeds: 9,300 steps, one median, tuned thresholds."""
    project = Project(tmp_path).configure(
        {"preset": "paper", "data": {"root": os.environ["SEDLIB_ESC10"]}},
        {"baseline": {"members": 2, "steps": 9300}},
        {"tuning": {"median_seconds": [0.448], "long_median_seconds": []}},
    )
    members = [f"stages/baseline-{member}" for member in "01"]
    gpus = {"CUDA_VISIBLE_DEVICES": os.environ.get("CUDA_VISIBLE_DEVICES", "0")}
    project.run(*(f"results/{member}/metrics.json" for member in members), environment=gpus)
    for name, theirs in {"psds1": 0.3765, "psds2": 0.4755, "collar_f1": 0.3925, "tag_f1": 0.73}.items():
        print(name, ours := fmean(project.metrics(member)["eval"][name] for member in members))
        assert ours >= theirs - 0.03, name
