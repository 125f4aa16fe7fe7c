"""The ends of jobs that Snakemake's SLURM executor would wait for without end. It has no setting for them."""

import asyncio
import subprocess
from collections.abc import AsyncIterator, Callable
from functools import partial
from pathlib import Path
from typing import Any

MULTI_CLUSTER = "cluster", "clusters", "slurm_cluster"
"""The resources that send a job to another cluster, whose queue we do not see."""


class QueueWatch:
    """Settles the jobs that were pre-empted for good or purged, and leaves the others to the executor."""

    def __init__(self, executor: Any) -> None:
        self.executor, self.settled = executor, set[str]()
        self.executors_run, self.executors_check = executor.run_jobs, executor.check_active_jobs

    def install(self) -> None:
        executor = self.executor
        executor.run_jobs, executor.check_active_jobs = self.run_jobs, self.check_active_jobs
        executor.report_job_success = partial(self.settle, executor.report_job_success)
        executor.report_job_error = partial(self.settle, executor.report_job_error)

    def settle(self, report: Callable[..., None], submitted: Any, *arguments: Any, **options: Any) -> None:
        self.settled.add(submitted.external_jobid)
        report(submitted, *arguments, **options)

    def run_jobs(self, jobs: list[Any]) -> None:
        """Snakemake keeps old outputs until a job starts. They must not pass for those of a purged job."""
        for job in jobs:
            for path in (*job.output, *job.log):
                Path(path).unlink(missing_ok=True)
        self.executors_run(jobs)

    async def check_active_jobs(self, active: list[Any]) -> AsyncIterator[Any]:
        """Yield those that have not ended."""
        states = await asyncio.to_thread(queue_states, self.executor.run_uuid) if active else None
        for submitted in active:
            number = submitted.external_jobid
            if states is None or any(map(submitted.job.resources.get, MULTI_CLUSTER)):
                continue
            if number not in states:  # Snakemake looks for the outputs next, and retries if one is missing
                self.executor.report_job_success(submitted)
            elif states[number] == "PREEMPTED":  # a job that SLURM requeues is PENDING instead
                self.executor.report_job_error(submitted, msg=f"SLURM job {number} was pre-empted. ")
        # The executor forgets every job when its own query fails, so what it yields is not relied on.
        async for _ in self.executors_check(self.unsettled(active)):
            pass
        for submitted in self.unsettled(active):
            yield submitted

    def unsettled(self, jobs: list[Any]) -> list[Any]:
        return [submitted for submitted in jobs if submitted.external_jobid not in self.settled]


def queue_states(name: str) -> dict[str, str] | None:
    """The state of each job of that name that SLURM still knows; None if it does not answer."""
    query = ["squeue", "--all", "--array", "--states=all", "--noheader", "--format=%i %T", f"--name={name}"]
    try:
        answer = subprocess.run(query, capture_output=True, text=True, check=True, timeout=60)
    except (OSError, subprocess.SubprocessError):
        return None
    return dict(line.split(maxsplit=1) for line in answer.stdout.splitlines())


def watch_queue(scheduler: Any) -> None:
    executor = scheduler._executor
    if type(executor).__module__ == "snakemake_executor_plugin_slurm":
        QueueWatch(executor).install()
