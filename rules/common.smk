# The plan, and what the other rule files share.
# Rules have two parameters: `spec`, their settings and the identity of their code, and `files`, their paths.

import json
import re
from functools import cache
from pathlib import Path

from snakemake.common.configfile import load_configfile
from snakemake.settings.types import DeploymentMethod

from sedlib.config.overrides import Overrides
from sedlib.data.corpus.fingerprints import digests
from sedlib.util.errors import without_traceback
from sedlib.recipes import layout
from sedlib.jobs.calls import command, files, spec
from sedlib.jobs.run import Run, has_official_extra
from sedlib.models.pretrained.hub import find_origin

SOURCES = {str(path): load_configfile(path) for path in workflow.overwrite_configfiles if path.is_file()}

with without_traceback():
    RUN = Run(
        Overrides(config, SOURCES | {"--config": workflow.config_settings.config}),
        cores=workflow.global_resources.get("_cores").value,
        gpus=workflow.global_resources.get("gpu").value,
        in_job=workflow.remote_exec,
    )
RUN.export(own_python=DeploymentMethod.CONDA not in workflow.deployment_settings.deployment_method)
if RUN.gpus and not workflow.remote_exec:
    workflow.register_resource("gpu", RUN.gpus)

CONFIG, PLAN = RUN.config, RUN.plan
ENVIRONMENT = str(layout.WORKFLOW / "envs" / "sedlib.yaml")
GPU = min(1, RUN.gpus)


def one_of(names):
    """A wildcard's constraint. Without names, nothing meets it."""
    return "|".join(map(re.escape, sorted(names))) or "(?!)"


wildcard_constraints:
    name=one_of(PLAN.sets),
    system=one_of(PLAN.systems),
    front_end="|".join(PLAN.front_ends),
    variant="(?:@[0-9a-f]+)?",


def system_of(wildcards):
    return PLAN.systems[wildcards.system]


def networks_of(system):
    """The inputs from which a system's ensemble is put together."""
    inputs = {"members": list(system.members), "taggers": []}
    if system.tagger:
        inputs["taggers"] = list(system.tagger.members)
        inputs["tagger_tuning"] = layout.of_system(system.tagger.name, "tuning.json")
    return inputs


def input_stores(system, name):
    """The stores from which a system's networks read a set."""
    embeddings = {"embeddings": layout.embeddings(name, system.audio)} if system.embedded else {}
    return {"features": layout.features(system.front_end, name, system.audio), **embeddings}


def demo_table(name):
    return str(layout.DEMO / PLAN.data.sets[name].labels)


def uses_band_statistics(wildcards):
    return PLAN.front_ends[wildcards.front_end].scaling == "standard"


def content_of(paths):
    return sorted(digests([path for path in paths if path.is_file()], layout.DIGESTS).values())


@cache
def encoder_identity(variant):
    """A folder's content, or a hub model's commit."""
    name, revision = CONFIG.encoder.name, CONFIG.encoder.revision
    if (folder := Path(name).expanduser()).is_dir():
        return {"content": content_of(folder.iterdir())}
    return {
        "origin": find_origin(name, revision, Path(layout.encoder(variant)), ask=not workflow.remote_exec)
    }


def files_and(**places):
    """Like `files`, with further places, or with the inputs grouped."""
    return lambda wildcards, input, output: files(wildcards, input, output, **places)
