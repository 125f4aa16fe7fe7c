"""The one error that users see."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

DISK_FULL = "The disk is full: free some space and run again; finished work is kept."


class InputError(Exception):
    """Bad input or usage. The message names the file, the place and the cause."""


@contextmanager
def without_traceback() -> Iterator[None]:
    """End the program with a plain message and status 2 on bad input or a failing disk."""
    try:
        yield
    except (InputError, OSError) as error:
        full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        advice = f". {DISK_FULL}" if full else ""
        print(f"error: {error}{advice}", file=sys.stderr)
        raise SystemExit(2) from None
