"""Planning, preparation and the start of training on DESED's tables, with stand-in audio."""

import shutil
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest
import soundfile
from projects import SMALL, Project

from sedlib.data.labels import read_labels, write_labels
from sedlib.data.records import Clip, Event

pytestmark = pytest.mark.acceptance
SYNTHETIC = {"train/synthetic21_train/soundscapes": 10_000, "train/synthetic20": 2_576}
REAL = "train/weak", "train/unlabel_in_domain", "validation/validation", "eval/public"


def stand_in_corpus(root, tables, copies, rate):
    """30,426 clips of noise for each copy. They are links to a few files, so that they take no room."""
    sets = {path: read_labels(tables / f"{path}.tsv") for path in REAL}
    classes = sorted({tag for clip in sets["train/weak"].values() for tag in clip.tags})
    for path, count in SYNTHETIC.items():
        events = (
            tuple(Event(2 * k, 2 * k + 1, classes[(n + k) % 10]) for k in range(4)) for n in range(count)
        )
        sets[path] = {f"{n}.wav": Clip(one) for n, one in enumerate(events)}
    rng = np.random.default_rng(0)
    for number, (path, labels) in enumerate(sets.items()):
        (root / "audio" / path).mkdir(parents=True)
        for copy in range(copies):
            soundfile.write(source := root / f"{number}-{copy}.wav", rng.uniform(-0.5, 0.5, 10 * rate), rate)
            for name in labels:
                (root / "audio" / path / f"{copy}_{name}").hardlink_to(source)
        write_labels(table := root / f"metadata/{path}.tsv", labels)
        header, *rows = (tables / f"{path}.tsv" if path in REAL else table).read_text().splitlines()
        table.write_text("\n".join([header, *(f"{copy}_{row}" for copy in range(copies) for row in rows)]))


def watch(process):
    """The most private memory that each script had, in MB."""
    peaks, parent = {}, psutil.Process(process.pid)
    while process.poll() is None:
        with suppress(psutil.Error):
            for job in [parent, *parent.children(recursive=True)]:
                memory, words = job.memory_info(), job.cmdline()
                name = words[2].rpartition("/")[2] if words[1:2] == ["-P"] else "snakemake"
                peaks[name] = max(peaks.get(name, 0), (memory.rss - memory.shared) // 10**6)
        time.sleep(0.05)
    return peaks


@pytest.mark.parametrize(
    ("copies", "rate"), [(1, 16_000), (10, 500)], ids=["full size", "ten times the clips"]
)
def test_each_job_stays_under_4_gb(test_data, tmp_path, copies, rate):
    """Ten times the clips have a low rate and a small network, to spare the disk and the time."""
    stand_in_corpus(tmp_path / "desed", test_data / "desed/metadata", copies, rate)
    settings = {"preset": "paper", "data": {"root": "desed"}, "audio": {"sample_rate": rate}}
    if copies > 1:
        settings |= {"features": {"bands": 8, "hop_seconds": 0.06}, "fbcrnn": {"network": SMALL}}
    project = Project(tmp_path).configure(settings)
    for turn in "first", "second":
        start, before = time.monotonic(), psutil.Process().cpu_times().children_user
        assert sum(job.startswith("Train") for job in project.planned()) == 32
        busy = psutil.Process().cpu_times().children_user - before
        print(f"{turn} dry run: {time.monotonic() - start:.1f} s ({busy:.1f} s of CPU)")
    project.configure(settings, {"fbcrnn": {"steps": 3, "validations": 1}})
    with (tmp_path / "output.txt").open("w") as output:
        process = project.start("run", "results/models/fbcrnn0/0.safetensors", stdout=output)
    peaks = watch(process)
    print("private memory, MB:", peaks)
    assert process.returncode == 0, (tmp_path / "output.txt").read_text()[-4000:]
    assert {"resample.py", "features.py", "train.py"} <= peaks.keys()
    assert max(peaks.values()) < 4000
    shutil.rmtree(tmp_path / "results")
