"""Commands and jobs import no heavy library that they do not use."""

import subprocess
import sys

from projects import CHECKOUT

WITHOUT_TORCH = (
    *("check_audio", "check_labels", "classes", "demo_sounds", "resample", "tune", "evaluate"),
    *("official_psds", "metrics", "pseudo_label_quality", "stage_scores", "tables"),
)
LOAD_SCRIPTS = """
import runpy, sys, sedlib.jobs.job
sedlib.jobs.job.run = lambda main: None
for script in sys.argv[1:]:
    runpy.run_path(script)
"""


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def test_help_imports_nothing_heavy():
    modules = imported("-m", "sedlib", "--help")
    assert "typer" in modules
    assert not modules & {"torch", "snakemake", "numpy", "numba", "pydantic"}


def test_convert_imports_nothing_heavy(tmp_path):
    (track := tmp_path / "x.txt").write_text("1\t2\towl\n")
    assert not imported("-m", "sedlib", "convert", track) & {"numpy", "pandas", "python_calamine", "torch"}


def test_jobs_without_a_network_import_no_torch():
    scripts = [CHECKOUT / f"workflow_scripts/{name}.py" for name in WITHOUT_TORCH]
    modules = imported("-c", LOAD_SCRIPTS, *scripts)
    assert "numba" in modules
    assert not modules & {"torch", "snakemake", "pandas", "matplotlib"}


def test_a_plan_needs_no_audio_library_and_no_snakemake():
    """So the GPU's benchmarks run without them."""
    assert not imported("-c", "import sedlib.recipes.plan") & {"soundfile", "soxr", "snakemake", "torch"}
