"""Which failed jobs are worth another try. Snakemake's `retries` counts all failures alike."""

from collections.abc import Iterable
from typing import Any

from sedlib.jobs.messages import logged_errors
from sedlib.util.errors import DISK_FULL


def is_lasting(logs: Iterable[str], since: float) -> bool:
    """Did the job stop on bad input or a full disk? Other errors of the system may pass."""
    return any(
        DISK_FULL in error or not error.startswith("error: [Errno") for error in logged_errors(logs, since)
    )


def never_retry_bad_input(scheduler: Any, since: float) -> None:
    handle_error = scheduler._handle_error

    def handle(job: Any, **options: Any) -> None:
        if not job.is_group() and is_lasting(job.log, since):
            job.attempt = job.restart_times + 1  # the last one
        handle_error(job, **options)

    scheduler._handle_error = handle
