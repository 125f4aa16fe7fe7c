"""The one error that users see."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

DISK_FULL = "The disk is full: free some space and run again; finished work is kept."


class InputError(Exception):
    """Bad input or usage. The message names the file, the place and the cause."""


def is_disk_full(error: BaseException) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)


@contextmanager
def without_traceback() -> Iterator[None]:
    """End the program with a plain message and status 2 on bad input or a failing disk."""
    try:
        try:
            yield
        finally:
            flush_output()
    except (InputError, OSError) as error:
        advice = f". {DISK_FULL}" if is_disk_full(error) else ""
        print(f"error: {error}{advice}", file=sys.stderr)
        raise SystemExit(2) from None


def flush_output() -> None:
    """Standard output may lead to a full disk. Python would notice only at exit, and in its own words."""
    try:
        sys.stdout.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again
        if not isinstance(error, BrokenPipeError):
            raise
