"""The demo learns, learns from its pseudo labels, and survives being killed."""

import csv
import os
import random
import shutil
import signal
import subprocess

import numpy as np
import pytest
import torch
from projects import Project, jobs_in

from sedlib import Detector
from sedlib.data.labels import read_labels, write_labels
from sedlib.data.stores import Store
from sedlib.decoding.decode import detect_events
from sedlib.inference.ensemble import read_windows
from sedlib.metrics.summary import summarise

pytestmark = pytest.mark.acceptance


def copy_of(demo, folder):
    return Project(shutil.copytree(demo.folder, folder / "copy"))


def test_the_demo_reaches_its_score_and_a_second_run_does_nothing(demo):
    print("demo, eval collar F1:", score := demo.metrics()["eval"]["collar_f1"])
    assert score >= 0.6
    assert not jobs_in(demo.run())


def test_untrained_networks_score_nothing_even_when_tuned(tmp_path):
    still = {"steps": 1, "learning_rate": 1e-12}
    project = Project(tmp_path).configure(
        {"fbcrnn": still | {"members": [1]}, "tcsed": still | {"relabellings": 0}}
    )
    project.run("results/tcsed_ensemble/metrics.json")
    print("untrained, eval collar F1:", score := project.metrics()["eval"]["collar_f1"])
    assert score < 0.1


def test_every_stages_pseudo_labels_are_close_to_the_withheld_truth(demo):
    with (demo.folder / "results/pseudo_labels/quality.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    print(*rows, sep="\n")
    assert len(rows) == 14
    assert min(float(row["tag_f1"]) for row in rows) > 0.8
    assert min(float(row["collar_f1"]) for row in rows) > 0.6


@pytest.mark.parametrize(
    ("labels", "student"), [("fbcrnn0_boundaries", "fbcrnn1-0"), ("fbcrnn3_strong", "tcsed3_0-crnn")]
)
def test_shuffled_pseudo_labels_make_a_worse_student(demo, tmp_path, labels, student):
    project, target = copy_of(demo, tmp_path), f"results/stages/{student}/metrics.json"
    project.run(target)
    before = project.metrics(f"stages/{student}")["validation"]["collar_f1"]
    for table in (project.folder / "results/pseudo_labels" / labels).glob("*.tsv"):
        clips = read_labels(table)
        write_labels(
            table, dict(zip(clips, random.Random(0).sample(list(clips.values()), len(clips)), strict=True))
        )
    project.run(target)
    after = project.metrics(f"stages/{student}")["validation"]["collar_f1"]
    print(f"{student}, validation collar F1: {before:.3f}; with shuffled pseudo labels {after:.3f}")
    assert after < before - 0.05


def test_shuffled_conditioning_tags_lower_the_score_without_any_mask(demo):
    detector = Detector.load(demo.folder / "results/tcsed_ensemble/detector.sed")
    ensemble, store = (
        detector.ensemble.to(torch.device("cpu")),
        Store(demo.folder / "results/features/default/validation.h5"),
    )
    truth, index = read_labels(demo.folder / "results/data/validation/labels.tsv"), store.index
    thresholds = [detector.tuning.tag_thresholds[name] for name in ensemble.classes]
    tags = thresholds < ensemble.score_store(store, ["tags"])["tags"].clip_maxima().T

    def collar_f1(conditions):
        scores = dict(
            zip(index.names, ensemble.score_windows(read_windows(store), ["frames"], conditions), strict=True)
        )
        frames = ensemble.as_scores(scores, ["frames"], index.durations)["frames"]
        score_types = {"frames": frames, "tags": frames.with_values(np.ones_like(frames.values))}
        return summarise(truth, index.durations, events=detect_events(score_types, detector.tuning))[
            "collar_f1"
        ]

    right, shuffled = collar_f1(tags), collar_f1(np.random.default_rng(0).permutation(tags))
    print(f"validation collar F1: {right:.3f}; with shuffled conditioning tags {shuffled:.3f}")
    assert shuffled < right - 0.05


def test_twenty_kills_change_nothing(demo, tmp_path):
    """Each kill comes a random time after a random number of jobs, so that they spread over the run."""
    project, rng = Project(tmp_path).configure({"preset": "demo"}), random.Random(0)
    for kill in range(20):
        process = project.start("run", "--cores", "2", start_new_session=True)
        finished = (line for line in process.stdout if line.startswith("Finished jobid"))
        for _ in range(rng.randrange(6)):
            next(finished)
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(rng.uniform(0, 4))
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        print(f"kill {kill + 1}: {len(list(tmp_path.glob('.sedlib/members/*.safetensors')))} members trained")
    project.run()
    assert project.metrics() == demo.metrics()
    assert not list(tmp_path.rglob("*.partial*"))
