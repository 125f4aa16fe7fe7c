"""Telling a run that is alive from one that was killed, and clearing up after the latter."""

import getpass
import os
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import IO, Any

import psutil

from sedlib.recipes import layout
from sedlib.util.errors import InputError
from sedlib.util.progress import say

SNAKEMAKE_LOCKS = Path(".snakemake/locks")
JOB_MARK = "SEDLIB_SCRIPTS"
"""Every job has this variable in its environment."""


def require_posix() -> ModuleType:
    """The module `fcntl`. A system without it also lacks the shell and the signals that jobs rely on."""
    try:
        import fcntl
    except ImportError:
        raise InputError(
            "training needs Linux or macOS; on Windows, run it in WSL (`wsl --install`). "
            "The other commands, and detectors trained elsewhere, need neither."
        ) from None
    return fcntl


def sign_of_life(alone: bool = False) -> IO[bytes]:
    """A lock that Snakemake's process holds while it lives, which other hosts can see too."""
    fcntl = require_posix()
    return locked("run", fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH)


def sole_use(name: str) -> IO[bytes]:
    """Wait until no other process holds the lock of this name."""
    return locked(name, require_posix().LOCK_EX)


def locked(name: str, operation: int) -> IO[bytes]:
    """The lock lasts until the file is closed or the process ends."""
    layout.LOCKS.mkdir(parents=True, exist_ok=True)
    file = (layout.LOCKS / name).open("a+b")
    try:
        require_posix().flock(file, operation)
    except BlockingIOError:
        file.close()
        raise
    except OSError:
        pass  # a file system without locks
    return file


def recover() -> None:
    """Lift the locks of a killed run and remove its half-written files. Refuse if any of it is alive."""
    if not any(SNAKEMAKE_LOCKS.glob("*.lock")):
        return
    try:
        sign_of_life(alone=True).close()
    except BlockingIOError:
        raise InputError(f"another run is at work in {Path.cwd()}; wait for it or stop it") from None
    for stop, jobs in ("kill", [str(job.pid) for job in local_jobs()]), ("scancel", cluster_jobs()):
        if jobs:
            raise InputError(
                f"jobs of an earlier run are still at work in {Path.cwd()}. "
                f"Wait for them, or stop them with: {stop} {' '.join(jobs)}"
            )
    say("The last run was killed. Going on from where it stopped.")
    for folder in Path("results"), layout.STATE, layout.DEMO:
        for partial in folder.rglob(".*.partial*"):
            partial.unlink()
    shutil.rmtree(layout.SNAPSHOTS, ignore_errors=True)
    shutil.rmtree(SNAKEMAKE_LOCKS)


def local_jobs() -> list[psutil.Process]:
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if (
                process.pid != os.getpid()
                and process.cwd() == str(Path.cwd())
                and JOB_MARK in process.environ()
            ):
                found.append(process)
    return found


def cluster_jobs() -> list[str]:
    """The SLURM jobs that were submitted from this folder, apart from the one that we may be running in."""
    if not (shutil.which("squeue") and Path(".snakemake/slurm_logs").is_dir()):
        return []
    query = ["squeue", "--noheader", "--format=%A %Z", f"--user={getpass.getuser()}"]
    answer = subprocess.run(query, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(f"cannot tell whether SLURM jobs of the last run are alive: {answer.stderr.strip()}")
    jobs = dict(line.split(" ", 1) for line in answer.stdout.splitlines())
    jobs.pop(os.environ.get("SLURM_JOB_ID", ""), None)
    return [job for job, folder in jobs.items() if Path(folder).resolve() == Path.cwd()]


def pass_on_sigterm() -> None:
    """On SIGTERM Snakemake waits for its jobs, perhaps for hours. Make them save and stop."""
    snakemakes = signal.getsignal(signal.SIGTERM)

    def handle(*arguments: Any) -> None:
        if callable(snakemakes):
            snakemakes(*arguments)
        for job in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                if job.cmdline()[1:2] == ["-P"]:  # the script, and not the shell that logs it
                    job.terminate()

    signal.signal(signal.SIGTERM, handle)
