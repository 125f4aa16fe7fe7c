# The plan, and what the other rule files share.
# Every rule has two parameters: `spec`, its settings and the identity of its code, and `files`, its paths.

import re

from snakemake.settings.types import DeploymentMethod

from sedlib.pipeline import layout
from sedlib.pipeline.run import Run, command, files, has_official_extra, spec

RUN = Run(
    config,
    in_job=workflow.remote_exec,
    own_python=DeploymentMethod.CONDA not in workflow.deployment_settings.deployment_method,
)
CONFIG, PLAN = RUN.config, RUN.plan
ENVIRONMENT = str(layout.WORKFLOW / "envs" / "sedlib.yaml")
CORES = workflow.global_resources.get("_cores").value or 1
if workflow.global_resources.get("gpu").value is None and workflow.local_exec:
    workflow.register_resource("gpu", max(1, RUN.gpus))
GPUS = min(RUN.gpus, workflow.global_resources.get("gpu").value or RUN.gpus)
GPU = int(GPUS > 0)


wildcard_constraints:
    name="|".join(map(re.escape, PLAN.sets)),
    system="|".join(map(re.escape, PLAN.systems)),
    front_end="|".join(PLAN.front_ends),


onstart:
    RUN.announce()


def threads_among(jobs):
    """The threads for each of so many jobs that can run at the same time."""
    return min(4, max(1, CORES // GPUS)) if GPUS else min(16, max(1, CORES // jobs))


def system_of(wildcards):
    return PLAN.systems[wildcards.system]


def networks_of(system):
    """The inputs from which a system's ensemble is put together."""
    inputs = {"members": list(system.members), "taggers": []}
    if system.tagger:
        inputs["taggers"] = list(system.tagger.members)
        inputs["tagger_tuning"] = layout.of_system(system.tagger.name, "tuning.json")
    return inputs
