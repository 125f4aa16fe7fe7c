"""Projects in temporary folders, run as a user would."""

import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import yaml

from sedlib.config.merging import merge

CHECKOUT = Path(__file__).parents[1]
SMALL = {"conv2d": [4], "pool": [4], "conv1d": [8], "gru": 8, "classifier": 8}
TWO_STEPS = {"steps": 2, "validations": 1, "batch_size": 4, "learning_rate": 0.0005, "network": SMALL}
TINY = {
    "preset": "demo",
    "features": {"bands": 16},
    "fbcrnn": {**TWO_STEPS, "members": [1, 1]},
    "tcsed": {**TWO_STEPS, "architectures": ["cnn"], "relabellings": 0},
}
SHORT_SYSTEMS = {
    system: {"steps": 2, "validations": 1, "batch_size": 4, "members": 1}
    for system in ("baseline", "xie_system1", "xie_system2", "xie_system3")
}
SHORT_RECIPE = {"steps": 2, "validations": 1, "batch_size": 4}
SHORT_BEST = {"best": {**SHORT_RECIPE, "members": 1, "rounds": 1}, "compact": SHORT_RECIPE}
CLIPS = {"synthetic": 10, "weak": 8, "unlabelled": 8, "validation": 12, "eval": 6}


@dataclass
class Project:
    folder: Path
    code: Path = CHECKOUT

    def configure(self, *layers):
        config = {}
        for layer in layers:
            config = merge(config, layer)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))
        return self

    def start(self, *arguments, environment=None, **options):
        environment = (
            os.environ | {"PYTHONPATH": str(self.code), "CUDA_VISIBLE_DEVICES": ""} | (environment or {})
        )
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
        command = [sys.executable, "-m", "sedlib", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=environment, **options)

    def sedlib(self, *arguments, status=0, environment=None):
        process = self.start(*arguments, environment=environment)
        output = process.communicate()[0]
        assert process.returncode == status, output[-6000:]
        assert "Traceback" not in output, output[-6000:]
        return output

    def run(self, *arguments, **options):
        return self.sedlib("run", "--cores", "2", *arguments, **options)

    def metrics(self, system="tcsed_ensemble"):
        return json.loads((self.folder / "results" / system / "metrics.json").read_text())

    def planned(self, *arguments, **options):
        return jobs_in(self.run("-n", *arguments, **options))


def jobs_in(output):
    """The messages of the jobs that make files."""
    return {
        message
        for message in re.findall(r"^Job \d+: (.*)$", output, re.M)
        if not message.startswith("Finished")
    }


def trained_in(output):
    return set(re.findall(r"(\S+): training from step", output))
