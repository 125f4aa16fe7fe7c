"""Tuning of memory management, for processes that are sedlib's own."""

import ctypes
import gc
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
KEPT_BYTES = 1 << 30


def tune_memory() -> None:
    """Call it after the imports."""
    gc.freeze()  # or Python searches all of PyTorch for garbage, which takes half a second at exit
    # glibc would hand each batch's tensors back to the system, and fault them in anew for the next.
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, KEPT_BYTES)
        mallopt(M_TRIM_THRESHOLD, KEPT_BYTES)
