"""Finished members and checkpoints, kept where Snakemake does not delete them before a rerun."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sedlib.data.corpus.fingerprints import digests
from sedlib.models.weights import MemberMetadata, load_weights
from sedlib.recipes import layout
from sedlib.training.curves import Curves
from sedlib.training.pack import MemberJob
from sedlib.training.task import Task
from sedlib.util.files import atomic
from sedlib.util.progress import say


@contextmanager
def uncached_members(
    outputs: Sequence[Path], tasks: Sequence[Task], shared: Sequence[str], inputs: Sequence[Path]
) -> Iterator[list[MemberJob]]:
    """Yield the members that need training. Afterwards, copy all members from the cache to `outputs`.

    A member's key covers its name and seed, the `shared` code and settings, and the content of its inputs.
    """
    content, jobs = digests(inputs, layout.DIGESTS), []
    for task in tasks:
        identity = repr([shared, [content[path] for path in inputs], task.name, task.seed])
        key, (stage, name) = hashlib.sha256(identity.encode()).hexdigest()[:32], task.name.split("/")
        weights = layout.MEMBER_CACHE / f"{stage}-{name}-{key}.safetensors"
        jobs.append(MemberJob(task, weights, Path(layout.curves(stage, name))))
    for job in jobs:
        if job.weights.exists():
            say(f"{job.task.name}: already trained")
            Curves(job.curves, load_weights(job.weights, "member", MemberMetadata)[0].history)
    yield [job for job in jobs if not job.weights.exists()]
    for job, output in zip(jobs, outputs, strict=True):
        with atomic(output) as partial:
            shutil.copyfile(job.weights, partial)
