"""How PyTorch's threads wait for each other, in processes that are sedlib's own."""

import os


def spin_briefly() -> None:
    """Call it before PyTorch is imported. Child processes inherit it.

    By default an idle OpenMP thread spins for milliseconds. If another program wants a core, that keeps the
    thread that is waited for from running, and training takes several times as long.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")
