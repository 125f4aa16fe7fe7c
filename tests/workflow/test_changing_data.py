"""Data that changes during a run, or between runs in ways that are hard to see."""

import os
import shutil
import time

import pytest
from data.trees import STRONG, plant, strong
from projects import CHECKOUT, TINY, Project, jobs_in

from sedlib.config.data import DataSettings, DemoSettings
from sedlib.config.load import load_config
from sedlib.data.corpus.sets import resolve_sets
from sedlib.data.labels import read_labels
from sedlib.data.stores import Store
from sedlib.jobs import snapshot
from sedlib.jobs.snapshot import planned_sets
from sedlib.recipes.plan import Plan
from sedlib.util.errors import InputError

SETS = {
    "calls": {"audio": "calls", "labels": "calls.tsv"},
    "validation": {"audio": "val", "labels": "val.tsv", "role": "validation"},
}
AUDIO, LABELS = "results/data/calls/audio.h5", "results/data/calls/labels.tsv"
MEANWHILE = """
import os, sys
if any(word.endswith("/{script}.py") for word in sys.orig_argv):
    assert os.system({command!r}) == 0
"""


@pytest.fixture
def small(tmp_path):
    texts = {"calls.tsv": strong(a="dog", b="dog"), "val.tsv": strong(v="dog")}
    plant(tmp_path / "data", "calls/a.wav", "calls/b.wav", "val/v.wav", "spare/c.wav", texts=texts)
    return Project(tmp_path).configure(TINY, {"data": {"root": "data", "sets": SETS}})


def as_job_starts(project, script, command):
    """An environment in which a shell command comes just before that script."""
    plant(
        project.folder / "hook", texts={"sitecustomize.py": MEANWHILE.format(script=script, command=command)}
    )
    return {"PYTHONPATH": f"{project.folder / 'hook'}{os.pathsep}{CHECKOUT}"}


def prepared(project):
    """The stored recordings, and the classes of each labelled one."""
    labels = {name: set(clip.tags) for name, clip in read_labels(project.folder / LABELS).items()}
    store = Store(project.folder / AUDIO)
    store.file.close()
    return store.index.recordings, labels


def test_a_run_keeps_to_the_recordings_and_labels_that_it_planned(small):
    plant(small.folder, texts={"later.tsv": strong(a="cat", c="dog")})
    change = "cp data/spare/c.wav data/calls; cp later.tsv data/calls.tsv"
    small.run(AUDIO, LABELS, environment=as_job_starts(small, "check_audio", change))
    assert prepared(small) == (["a.wav", "b.wav"], {"a.wav": {"dog"}, "b.wav": {"dog"}})
    small.run(AUDIO, LABELS)
    assert prepared(small) == (["a.wav", "c.wav"], {"a.wav": {"cat"}, "c.wav": {"dog"}})
    assert not list((small.folder / ".sedlib/snapshots").iterdir())


def test_a_replaced_recording_stops_the_run_at_once_and_leaves_no_store(small):
    environment = as_job_starts(small, "resample", "cp data/spare/c.wav data/calls/a.wav")
    output = small.run(AUDIO, "--retries", "3", status=1, environment=environment)
    assert output.splitlines()[-1].startswith(
        f"error: {small.folder}/data/calls/a.wav: was changed during the run"
    )
    assert "Trying to restart" not in output
    assert not (small.folder / AUDIO).exists()
    assert small.planned(AUDIO) == {"Check the audio of calls", "Resample calls"}


def test_a_job_that_dies_is_retried(small):
    environment = as_job_starts(small, "check_audio", "test -e died || { touch died; kill -9 $PPID; }")
    output = small.run("results/data/calls/clips.tsv", "--retries", "3", environment=environment)
    assert output.count("Trying to restart") == 1


@pytest.fixture
def shared(small, monkeypatch):
    """The sets that a run has handed to its jobs."""
    monkeypatch.chdir(small.folder)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("atexit.register", lambda *_, **__: None)
    rows = STRONG + "a.wav\t0.1\t0.30000000000000004\tdög\nb.wav\t0.9\t0.2\tdog\ngone.wav\t0\t1\tdog\n"
    plant(small.folder / "data", texts={"calls.tsv": rows})
    sets = resolve_sets(DataSettings(root="data", sets=SETS))
    snapshot.Snapshot(sets, DemoSettings()).share()
    return sets


def test_a_clusters_job_makes_the_same_plan_with_the_data_gone(small, shared):
    before = snapshot.Snapshot(shared, DemoSettings())
    identities = before.audio("calls"), before.labels("calls")
    shutil.rmtree("data")
    plan = Plan(load_config(small.folder / "config.yaml"), planned_sets)
    assert plan.datasets == shared
    assert plan.datasets["calls"].labels["a.wav"].events[0].line == 2
    after = snapshot.Snapshot(plan.datasets, DemoSettings())
    assert (after.audio("calls"), after.labels("calls")) == identities


def test_a_recording_may_be_touched_before_its_job_but_not_removed(shared):
    path = shared["calls"].recordings["a.wav"]
    os.utime(path, (0, 0))
    with snapshot.planned_audio("calls") as dataset:
        assert dataset == shared["calls"]
    path.unlink()
    with pytest.raises(InputError, match=r"a\.wav: was removed during"), snapshot.planned_audio("calls"):
        pytest.fail("the job went on")


def test_a_recording_that_changes_while_it_is_read_is_noticed_even_if_put_back(shared):
    path = shared["calls"].recordings["a.wav"]
    with pytest.raises(InputError, match=r"a\.wav: was changed during"), snapshot.planned_audio("calls"):
        shutil.copy2(path, "kept.wav")
        time.sleep(0.02)  # a tick of the file system's clock
        shutil.copy("data/spare/c.wav", path)
        shutil.copy2("kept.wav", path)


def test_the_demos_audio_follows_its_settings_after_a_run_that_stopped_early(tmp_path):
    """The table of clips comes out the same, so only the settings tell that the store is old."""
    clips = dict.fromkeys(DemoSettings().clips, 2)
    project, audio = Project(tmp_path), "results/data/eval/audio.h5"
    project.configure({"demo": {"clips": clips | {"weak": 3}}}).run(audio)
    project.configure({"demo": {"clips": clips, "event_seconds": [0.2, 0.3]}})
    project.run("results/data/eval/clips.tsv")
    assert project.planned(audio) == {"Resample eval"}
    assert len(list(tmp_path.glob("demo_data/audio/train/weak/*"))) == 2


def test_pseudo_labels_are_scored_on_the_recordings_that_the_truth_names(project):
    """The truth is the pseudo labels of one recording, without its suffix and with one event as a point."""
    quality = "results/pseudo_labels/quality.tsv"
    pseudo = read_labels(project.folder / "results/pseudo_labels/fbcrnn0_strong/unlabelled.tsv")
    name, clip = next((name, clip) for name, clip in pseudo.items() if clip.events)
    point, *others = clip.events
    middle, seconds = (point.onset + point.offset) / 2, point.offset - point.onset
    events = [(middle, middle, point.label), *((e.onset, e.offset, e.label) for e in others)]
    rows = "".join(f"{name[:-4]}\t{onset}\t{offset}\t{label}\n" for onset, offset, label in events)
    data = plant(project.folder / "data", texts={"withheld/unlabelled.tsv": STRONG + rows})
    project.configure(TINY, {"data": {"root": "data", "label_options": {"point_seconds": seconds}}})
    output = project.run(quality)
    assert jobs_in(output) == {"Score the pseudo labels against the withheld truth"}
    assert "unlabelled: scoring the 1 of 8 recordings that the truth names" in output
    assert "fbcrnn0_strong\tunlabelled\t1.0\t1.0\t1.0\n" in (project.folder / quality).read_text()

    truth, before = data / "withheld/unlabelled.tsv", (data / "withheld/unlabelled.tsv").stat()
    truth.write_text(truth.read_text().replace(name[:-4], "x" * len(name[:-4])))
    os.utime(truth, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.run(quality, status=1).endswith(f"{truth}: names no recording of the set unlabelled\n")
