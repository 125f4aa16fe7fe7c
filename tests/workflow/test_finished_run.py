"""What a run leaves behind, and what a change reruns."""

import json
import os
import re
import shutil
import signal
import time

import pytest
import soundfile
from projects import TINY, jobs_in, trained_in
from sed_scores_eval import intersection_based
from sed_scores_eval.base_modules.scores import create_score_dataframe

from sedlib.data.labels import read_labels
from sedlib.data.scores import load_scores

SETS = "synthetic", "weak", "unlabelled", "validation", "eval"
BASE = TINY | {"data": {"root": "data"}}


def train(*members, steps=2):
    return {f"Train {member}: {steps} steps each" for member in members}


def prepare(*names):
    steps = "Check the audio of", "Check the labels of", "Resample", "Compute the features of"
    return {f"{step} {name}" for step in steps for name in names}


def teach(labels, scores=True):
    system = f"pseudo_labels/{labels}"
    jobs = {f"Tune {system}", f"Label weak for {system}", f"Label unlabelled for {system}"}
    return jobs | ({f"Score validation with {system}"} if scores else set())


def tune(*systems):
    return {job for one in systems for job in (f"Score validation with {one}", f"Tune {one}")}


def evaluate(*names):
    jobs = {f"Evaluate tcsed_ensemble on {name}" for name in names}
    jobs |= {f"Check tcsed_ensemble on {name} with psds_eval" for name in names}
    return jobs | {"Gather the metrics of tcsed_ensemble", REPORT}


REPORT = "Write the report of tcsed_ensemble"
ROUNDS = [f"stages/{name}" for name in ("fbcrnn0", "fbcrnn1", "tcsed0_0", "tcsed1_0")]
DECODE = {"Tune tcsed_ensemble", "Write the detector file of tcsed_ensemble"} | evaluate("validation", "eval")
FINAL = DECODE | tune("tcsed_ensemble", *ROUNDS[2:]) | {"Score eval with tcsed_ensemble"}
TCSED = train("tcsed0_0/cnn", "tcsed1_0/cnn") | FINAL
SECOND = train("fbcrnn1/0") | teach("fbcrnn1_strong") | tune("tagger") | {f"Tune {ROUNDS[1]}"}
FIRST = train("fbcrnn0/0") | teach("fbcrnn0_boundaries") | teach("fbcrnn0_strong") | {f"Tune {ROUNDS[0]}"}
TRAINING = FIRST | SECOND | TCSED
STATISTICS, CLASSES = {"Compute the statistics of the training features"}, {"List the classes"}


def test_the_run_made_the_expected_jobs_and_a_second_one_does_nothing(finished):
    assert jobs_in(finished.output) == prepare(*SETS) | STATISTICS | CLASSES | TRAINING
    assert "running on the CPU" in finished.output
    again = finished.run("results/tcsed_ensemble/")
    assert not jobs_in(again)
    assert "collar F1" in again
    assert "results/tcsed_ensemble/report.html" in again


def test_the_reference_reproduces_the_metrics_from_the_stored_scores(finished):
    folder = finished.folder / "results/tcsed_ensemble"
    entry, scores = (
        json.loads((folder / "metrics.json").read_text())["validation"],
        load_scores(folder / "validation/scores.h5")["psds2"],
    )
    labels = read_labels(finished.folder / "data/metadata/validation/validation.tsv")
    tables = {
        name: create_score_dataframe(
            scores.values[:, first:end].T.astype(float),
            [*scores.onsets[first:end], scores.offsets[end - 1]],
            list(scores.classes),
        )
        for name, first, end in zip(scores.names, scores.starts, scores.starts[1:], strict=False)
    }
    truth = {name: [(e.onset, e.offset, e.label) for e in clip.events] for name, clip in labels.items()}
    expected = intersection_based.psds(
        tables,
        truth,
        scores.durations,
        dtc_threshold=0.1,
        gtc_threshold=0.1,
        cttc_threshold=0.3,
        alpha_ct=0.5,
        alpha_st=1,
    )[0]
    assert entry["clips"] == 12
    assert entry["psds2"] == pytest.approx(expected)
    assert entry["psds2_50"] == pytest.approx(entry["psds_eval"]["psds2_50"])


def test_detect_gives_the_workflows_events(finished, tmp_path):
    finished.sedlib(
        "detect", "results/tcsed_ensemble/detector.sed", "data/audio/eval/eval", "-o", tmp_path / "found.tsv"
    )
    found, expected = (
        {
            (name.rpartition("/")[2], e.onset, e.offset, e.label)
            for name, clip in read_labels(path).items()
            for e in clip.events
        }
        for path in (tmp_path / "found.tsv", finished.folder / "results/tcsed_ensemble/eval/events.tsv")
    )
    assert expected
    assert found == expected


def setting(**change):
    return lambda project: project.configure(BASE, change)


def edit(path, old, new, code=False):
    def change(project):
        file = (project.code if code else project.folder) / path
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new, 1))

    return change


def reverse_audio(path):
    def change(project):
        samples, rate = soundfile.read(project.folder / path)
        soundfile.write(project.folder / path, samples[::-1], rate)

    return change


def replace_keeping_time(path):
    """As `cp -p` does with a file of the same size and time."""

    def change(project):
        project.run("-n")  # remembers the files' hashes
        before = (project.folder / path).stat()
        reverse_audio(path)(project)
        os.utime(project.folder / path, ns=(before.st_atime_ns, before.st_mtime_ns))
        after = (project.folder / path).stat()
        assert (after.st_ino, after.st_size) == (before.st_ino, before.st_size)

    return change


def touch_data(project):
    for path in (project.folder / "data").rglob("*.*"):
        path.touch()


def add_eval_set(project):
    data = project.folder / "data"
    shutil.copytree(data / "audio/eval/eval", data / "audio/eval/extra")
    shutil.copy(data / "metadata/eval/eval.tsv", data / "metadata/eval/extra.tsv")


EVAL_LABELS, WEAK_LABELS = "data/metadata/eval/eval.tsv", "data/metadata/train/weak.tsv"
FEATURES = {f"Compute the features of {name}" for name in SETS}
CHANGES = {
    "a reinstall in a moved project": (lambda project: None, set()),
    "a comment in the config": (edit("config.yaml", "preset", "# why\npreset"), set()),
    "5e-4 for 0.0005": (edit("config.yaml", "0.0005", "5e-4"), set()),
    "a comment in the code": (
        edit("sedlib/models/front_end.py", '"""The one', '# why\n"""Our one', code=True),
        set(),
    ),
    "touched data": (touch_data, set()),
    "a table saved again": (edit(EVAL_LABELS, "\n", "\n\n"), set()),
    "GPUs and packs": (setting(compute={"gpus": 2, "pack": 3}), set()),
    "final tuning": (
        setting(tuning={"median_seconds": [0.1, 0.5]}),
        DECODE | {f"Tune {system}" for system in ROUNDS},
    ),
    "a TCSED setting": (setting(tcsed={"drop_factor": 0.5}), TCSED),
    "one more TCSED": (
        setting(tcsed={"architectures": ["cnn", "crnn"]}),
        train("tcsed0_0/crnn", "tcsed1_0/crnn") | FINAL,
    ),
    "one more member": (
        setting(fbcrnn={"members": [1, 2]}),
        (SECOND | TCSED | train("fbcrnn1/1")) - train("fbcrnn1/0", "tcsed0_0/cnn"),
    ),
    "the boundary rule": (
        setting(pseudo_labels={"boundary_precision": 0.5}),
        (teach("fbcrnn0_boundaries", scores=False) | SECOND | TCSED) - train("tcsed0_0/cnn"),
    ),
    "an FBCRNN setting": (setting(fbcrnn={"drop_factor": 0.5}), TRAINING),
    "a feature setting": (setting(features={"low_hz": 80}), FEATURES | STATISTICS | TRAINING),
    "a training label": (
        edit(WEAK_LABELS, "alarm", "bird"),
        {"Check the labels of weak"} | CLASSES | TRAINING,
    ),
    "an eval label": (edit(EVAL_LABELS, "alarm", "bird"), {"Check the labels of eval"} | evaluate("eval")),
    "a training recording": (
        reverse_audio("data/audio/train/weak/weak_00001.wav"),
        prepare("weak") | STATISTICS | CLASSES | TRAINING,
    ),
    "an eval recording": (
        reverse_audio("data/audio/eval/eval/eval_00001.wav"),
        prepare("eval") | {"Score eval with tcsed_ensemble"} | evaluate("eval"),
    ),
    "a recording replaced by one of its size and time": (
        replace_keeping_time("data/audio/eval/eval/eval_00001.wav"),
        prepare("eval") | {"Score eval with tcsed_ensemble"} | evaluate("eval"),
    ),
    "a new eval set": (
        add_eval_set,
        prepare("extra") | {"Score extra with tcsed_ensemble"} | evaluate("extra"),
    ),
    "TCSED's code": (edit("sedlib/models/tag_conditioned.py", "eps=0.01", "eps=0.02", code=True), TCSED),
    "the FBCRNN's loss": (
        edit("sedlib/training/objectives/forward_backward.py", "/ 2", "/ 3", code=True),
        TRAINING,
    ),
    "the ONNX kernel": (
        edit("sedlib/models/kernels/onnx_gru.py", "def run", "A = 1\ndef run", code=True),
        set(),
    ),
    "a script": (
        edit("workflow_scripts/detector.py", "run(main)", "run(main)\nprint()", code=True),
        {"Write the detector file of tcsed_ensemble"},
    ),
    "a lost record of the settings": (
        lambda project: shutil.rmtree(project.folder / ".snakemake"),
        prepare(*SETS) | STATISTICS | CLASSES | TRAINING,
    ),
}


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_reruns_what_depends_on_it_and_nothing_else(reinstalled, name):
    change, expected = CHANGES[name]
    change(reinstalled)
    assert reinstalled.planned("--cores", "5") == expected


def test_the_onnx_kernel_counts_for_the_export_alone(reinstalled):
    def commands():
        return set(re.findall(r'SCRIPTS/(\w+)\.py" (.*)', reinstalled.run("-n", "-p", "results/compact")))

    before = commands()
    CHANGES["the ONNX kernel"][0](reinstalled)
    assert {script for script, _ in commands() - before} == {"export_onnx"}


def test_a_run_says_why_a_stage_reruns(project):
    project.configure(BASE, {"tcsed": {"steps": 3}})
    explanation = project.run("-n").partition("To run:")[2].split()
    assert " ".join(explanation).startswith("results/models/tcsed0_0 1 job(s): steps went from 2 to 3")


def test_a_pack_with_one_more_member_trains_only_that_one(project):
    first = project.folder / "results/models/fbcrnn0/0.safetensors"
    before = first.read_bytes()
    project.configure(BASE, {"fbcrnn": {"members": [2, 1]}, "compute": {"pack": 2}})
    assert trained_in(project.run("results/models/fbcrnn0/1.safetensors")) == {"fbcrnn0/1"}
    assert first.read_bytes() == before


def test_eval_labels_change_no_model_and_no_tuned_value(project):
    def state():
        results = project.folder / "results"
        return {
            path: path.read_bytes()
            for pattern in ("tuning.json", "*.safetensors")
            for path in results.rglob(pattern)
        }

    metrics = project.folder / "results/tcsed_ensemble/metrics.json"
    before, scores = state(), json.loads(metrics.read_text())
    table = project.folder / EVAL_LABELS
    table.write_text(table.read_text().replace("alarm", "siren").replace("bird", "engine"))
    rerun = ["results/tcsed_ensemble/tuning.json", "results/models/tcsed1_0/cnn.safetensors"]
    output = project.run("results/tcsed_ensemble/metrics.json", "--forcerun", *rerun)
    assert "tcsed1_0/cnn: already trained" in output
    assert state() == before
    assert json.loads(metrics.read_text())["eval"] != scores["eval"]


def start_long_training(project, **options):
    project.configure(BASE, {"fbcrnn": {"steps": 10**7}})
    process = project.start("run", "results/models/fbcrnn0/0.safetensors", start_new_session=True, **options)
    assert any("training from step" in line for line in process.stdout)
    time.sleep(0.5)
    return process


def test_sigterm_saves_a_checkpoint_that_only_the_same_settings_resume(project):
    process = start_long_training(project)
    process.terminate()
    assert "the next run resumes" in process.communicate(timeout=120)[0]
    process = project.start("run", "results/models/fbcrnn0/0.safetensors")
    assert "from step 0 " not in next(line for line in process.stdout if "training from step" in line)
    process.terminate()
    process.communicate(timeout=120)
    project.configure(BASE, {"fbcrnn": {"steps": 3}})
    assert "from step 0 to 3" in project.run("results/models/fbcrnn0/0.safetensors")


def test_a_run_recovers_from_a_kill_once_no_old_job_lives(project):
    process = start_long_training(project)
    project.configure(BASE)
    try:
        assert "another run is at work" in project.run(status=2)
        process.kill()
        process.wait()
        assert "jobs of an earlier run are still at work" in project.run(status=2)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    output = project.run("results/models/fbcrnn0/0.safetensors")
    assert "The last run was killed" in output
    assert "fbcrnn0/0: already trained" in output


def test_a_jobs_error_is_the_last_word(project):
    clip = project.folder / "data/audio/eval/eval/eval_00001.wav"
    clip.write_bytes(clip.read_bytes()[:5000])
    last = project.run(status=1).splitlines()[-1]
    assert last.startswith("error: ")
    assert "eval_00001.wav" in last
