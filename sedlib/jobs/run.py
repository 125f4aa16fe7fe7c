"""One start of the workflow: the checked plan, the hardware, and the environment of its jobs."""

import gc
import json
import os
import sys
import time
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from sedlib.config.load import load_config
from sedlib.config.settings import Config
from sedlib.data.corpus.check import check_corpus
from sedlib.data.corpus.findings import Findings, condensed
from sedlib.jobs.devices import require_working
from sedlib.jobs.job import CLASSES_VARIABLE, DATA_VARIABLE
from sedlib.jobs.recovery import JOB_MARK, sign_of_life
from sedlib.jobs.snapshot import planned_sets
from sedlib.recipes import layout
from sedlib.recipes.plan import Plan
from sedlib.util.files import write_text
from sedlib.util.gpus import visible_gpus
from sedlib.util.speed_ups import SpeedUp, switch_off, switched_off
from sedlib.util.threads import spin_briefly

CONFIG_VARIABLE = "SEDLIB_CONFIG"
CLUSTER_GPUS, CLUSTER_THREADS = 4, 8


class Run:
    def __init__(
        self, overrides: Mapping[str, Any], cores: int | None, gpus: int | None, in_job: bool
    ) -> None:
        """`cores` and `gpus` are Snakemake's limits. A cluster job reads the Snakefile again, `in_job`."""
        self.started, self.alive, self.cores = time.time(), sign_of_life(), cores or 1
        gc.set_threshold(100_000)  # or reading large label tables mostly searches them for garbage
        if in_job:
            self.config = Config.model_validate_json(os.environ[CONFIG_VARIABLE])
        else:
            own = Path("config.yaml")
            self.config = load_config(own if own.exists() else layout.WORKFLOW / own, overrides)
        self.plan = Plan(self.config, planned_sets)
        checked = not (self.plan.is_demo or in_job)
        self.findings = check_corpus(self.plan.datasets, layout.DIGESTS) if checked else Findings()
        self.findings.raise_errors()
        compute = self.config.compute
        self.without = {*switched_off(), *(() if compute.fast else SpeedUp)}
        if compute.precision == "float32":
            self.without.add(SpeedUp.BFLOAT16)
        at_hand = (gpus or CLUSTER_GPUS) if compute.cluster else len(visible_gpus())
        self.gpus = at_hand if compute.gpus is None else compute.gpus
        self.gpus = self.gpus if in_job else min(self.gpus, gpus or self.gpus)
        if not Path(layout.RECORDS).exists():
            write_text(Path(layout.RECORDS), f"{self.started}\n")

    def export(self, own_python: bool) -> None:
        """Set the environment that jobs inherit. It holds the config, so later edits do not reach them."""
        compute = self.config.compute.model_copy(update={"gpus": self.gpus})
        os.environ[CONFIG_VARIABLE] = self.config.model_copy(update={"compute": compute}).model_dump_json()
        os.environ[DATA_VARIABLE] = self.plan.data.model_dump_json()
        os.environ[CLASSES_VARIABLE] = json.dumps(self.config.classes)
        os.environ[JOB_MARK] = str(layout.SCRIPTS)
        os.environ.update(SEDLIB_PYTHON=sys.executable if own_python else "python", PYTHONUTF8="1")
        # By default compiled GPU code goes to a temporary folder, which a cluster's jobs do not share.
        for variable, folder in {"TORCHINDUCTOR_CACHE_DIR": "inductor", "TRITON_CACHE_DIR": "triton"}.items():
            os.environ.setdefault(variable, str(layout.STATE.absolute() / "compiled" / folder))
        spin_briefly()
        switch_off(self.without)
        if not self.gpus:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
        if layout.PACKAGE.parent == layout.WORKFLOW:  # a checkout, which need not be installed
            paths = [str(layout.WORKFLOW), os.environ.get("PYTHONPATH")]
            os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    def check_gpus(self) -> None:
        """Stop before any job if the GPUs here cannot be used. Jobs that run elsewhere check their own."""
        if (gpus := self.local_gpus()) and os.environ["SEDLIB_PYTHON"] == sys.executable:
            require_working(gpus)

    def local_gpus(self) -> list[str]:
        return [] if self.config.compute.cluster else visible_gpus()[: self.gpus]

    def threads(self, concurrent: int) -> int:
        """For each of so many jobs that run networks at the same time."""
        if self.config.compute.cluster:
            return 4 if self.gpus else CLUSTER_THREADS
        return max(1, min(4, self.cores // self.gpus) if self.gpus else min(16, self.cores // concurrent))

    def notes(self) -> str:
        gpus = self.gpus if self.config.compute.cluster else len(self.local_gpus())
        hardware = f"Running on {gpus} GPU(s)." if gpus else "No GPU in use: running on the CPU."
        notes = self.plan.notes + self.plan.comparison.warnings + condensed(self.findings.warnings)[:10]
        return "\n".join(
            [
                f"Preset: {self.config.preset}. {hardware}",
                *(f"Note: {note}" for note in notes),
            ]
        )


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
