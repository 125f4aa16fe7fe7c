"""Which code identifies a job."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest
from data.trees import plant
from projects import CHECKOUT, TINY

from sedlib.jobs import code
from sedlib.recipes import layout

PROFILED = """
import cProfile, json, runpy, sys, sedlib.jobs.job as job
profile, run = cProfile.Profile(), job.run
job.run = lambda main: profile.runcall(run, main)
sys.argv.pop(0)
runpy.run_path(sys.argv[0])
print(json.dumps([entry.code.co_filename for entry in profile.getstats() if not isinstance(entry.code, str)]))
"""


@pytest.mark.parametrize(
    ("place", "line", "counts"),
    [
        ("a/b/c.py", "from . import d", "a.b.d"),
        ("a/b/c.py", "from .d import name", "a.b.d"),
        ("a/b/c.py", "from .. import e", "a.e"),
        ("a/b/c.py", "def f():\n from ...g import name", "g"),
        ("a/b/c.py", "from sedlib import g", "g"),
        ("a/b/c.py", "import sedlib.g as h", "g"),
        ("a/b/__init__.py", "from .d import name", "a.b.d"),
        ("a/__init__.py", "from . import e", "a.e"),
        ("a/b/c.py", "if TYPE_CHECKING:\n from . import d", None),
    ],
)
def test_every_form_of_import_is_followed(tmp_path, monkeypatch, place, line, counts):
    files = dict.fromkeys(["a/__init__.py", "a/e.py", "a/b/__init__.py", "a/b/c.py", "a/b/d.py", "g.py"], "")
    plant(tmp_path / "sedlib", texts=files | {place: line, "../script.py": "import sedlib.a.b.c"})
    monkeypatch.setattr(code, "PACKAGE", tmp_path / "sedlib")
    covered = {name.removeprefix("sedlib.") for name in code.covered_code(tmp_path / "script.py")}
    assert covered == {"", "a", "a.b", "a.b.c", counts or ""}


def test_no_training_counts_code_that_only_serves_its_results():
    networks = [f"sedlib.models.{path.stem}" for path in (layout.PACKAGE / "models").glob("[a-z]*.py")]
    covered = code.covered_code(layout.SCRIPTS / "train.py", networks)
    assert "sedlib.models.kernels.cpu_gru" in covered
    later = "onnx|export|report|detect|decoding|cli\\b|scores|psds|collar|timeline"
    assert [name for name in covered if re.search(later, name)] == []


def test_a_training_calls_nothing_that_is_left_out_as_unused(project):
    """But for the readers of the label tables, which sedlib wrote itself."""
    project.configure(TINY, {"data": {"root": "data"}, "fbcrnn": {"steps": 1}})
    printed = project.run("-n", "-p", "results/models/fbcrnn0/0.safetensors")
    arguments = shlex.split(re.search(r'train\.py" (.*) 2>&1', printed)[1])
    command = [sys.executable, "-c", PROFILED, layout.SCRIPTS / "train.py", *arguments]
    environment = os.environ | {"PYTHONPATH": str(CHECKOUT), "CUDA_VISIBLE_DEVICES": ""}
    called = set(json.loads(subprocess.check_output(command, cwd=project.folder, env=environment)))
    assert str(layout.PACKAGE / "metrics/tagging.py") in called
    unused = {*code.UNUSED_BY["train"]} - {"data.labels"}
    assert called.isdisjoint(str(code.source_of(f"sedlib.{name}")) for name in unused)
