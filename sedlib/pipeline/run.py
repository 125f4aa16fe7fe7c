"""One start of the workflow: the checked plan, the hardware, and what each rule is told."""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from sedlib.config.load import load_config
from sedlib.config.settings import Config
from sedlib.data.check import check_corpus
from sedlib.data.findings import Findings
from sedlib.data.fingerprints import audio_fingerprint, labels_fingerprint
from sedlib.errors import without_traceback
from sedlib.pipeline import layout
from sedlib.pipeline.code import code_hash
from sedlib.pipeline.devices import visible_gpus
from sedlib.pipeline.job import DATA_VARIABLE
from sedlib.pipeline.layout import PACKAGE, WORKFLOW
from sedlib.pipeline.plan import Plan
from sedlib.progress import say

CONFIG_VARIABLE = "SEDLIB_CONFIG"
SCRIPTS = WORKFLOW / "workflow_scripts"


class Run:
    def __init__(self, overrides: Mapping[str, Any], in_job: bool, own_python: bool) -> None:
        """A cluster job reads the Snakefile again; `in_job` keeps it to the run's first config."""
        with without_traceback():
            path = Path("config.yaml") if Path("config.yaml").exists() else WORKFLOW / "config.yaml"
            self.config = (
                Config.model_validate_json(os.environ[CONFIG_VARIABLE])
                if in_job
                else load_config(path, overrides)
            )
            self.plan = Plan(self.config)
            self.findings = (
                Findings() if self.plan.is_demo else check_corpus(self.plan.datasets, layout.DIGESTS)
            )
            self.findings.raise_errors()
        self.gpus = len(visible_gpus()) if self.config.compute.gpus is None else self.config.compute.gpus
        os.environ[CONFIG_VARIABLE] = self.config.model_dump_json()
        os.environ[DATA_VARIABLE] = self.plan.data.model_dump_json()
        os.environ.update(
            SEDLIB_PYTHON=sys.executable if own_python else "python", SEDLIB_SCRIPTS=str(SCRIPTS)
        )
        # Keep freed memory in the process, or each step's tensors are faulted in anew.
        os.environ.update(MALLOC_MMAP_THRESHOLD_=str(1 << 30), MALLOC_TRIM_THRESHOLD_=str(1 << 30))
        if self.config.compute.gpus == 0:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        if PACKAGE.parent == WORKFLOW:
            os.environ["PYTHONPATH"] = os.pathsep.join(
                filter(None, [str(WORKFLOW), os.environ.get("PYTHONPATH")])
            )

    def announce(self) -> None:
        say(f"Running on {self.gpus} GPU(s)." if self.gpus else "No GPU found: running on the CPU.")
        for note in self.plan.notes + self.findings.warnings[:10]:
            say(f"Note: {note}")

    def audio_identity(self, name: str) -> str | None:
        return None if self.plan.is_demo else audio_fingerprint(self.plan.datasets[name], layout.DIGESTS)

    def labels_identity(self, name: str) -> str | None:
        return None if self.plan.is_demo else labels_fingerprint(self.plan.datasets[name])


def spec(script: str, modules: Iterable[str] = (), inert: tuple[str, ...] = (), **settings: Any) -> str:
    """All that decides a job's result, apart from its input files. A change reruns the job."""
    code = script_hash(script, tuple(sorted(modules)), inert)
    return json.dumps({"code": code, **to_jsonable_python(settings)}, sort_keys=True)


@cache
def script_hash(script: str, modules: tuple[str, ...], inert: tuple[str, ...]) -> str:
    return code_hash(SCRIPTS / f"{script}.py", modules, inert)


def files(wildcards: Any, input: Any, output: Any) -> str:
    """A job's wildcards and named files. Snakemake tracks those itself."""
    return json.dumps({**dict(wildcards.items()), **dict(input.items()), **dict(output.items())})


@cache
def has_official_extra() -> bool:
    """psds_eval is installed, with the old pandas and numpy that it needs."""
    try:
        _, pandas, numpy = (
            tuple(map(int, metadata.version(name).split(".")[:2]))
            for name in ("psds_eval", "pandas", "numpy")
        )
    except metadata.PackageNotFoundError:
        return False
    return pandas < (3, 0) and numpy < (2, 4)


def command(script: str) -> str:
    arguments = "{params.spec:q} {params.files:q}"
    return f'"$SEDLIB_PYTHON" -P "$SEDLIB_SCRIPTS/{script}.py" {arguments} 2>&1 | tee -i {{log:q}} >&2'
