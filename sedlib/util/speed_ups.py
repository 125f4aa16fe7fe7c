"""Which speed-ups this process uses. Without any, networks run in plain float32 PyTorch."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum, auto
from functools import cache

from sedlib.util.errors import InputError
from sedlib.util.progress import say

VARIABLE = "SEDLIB_WITHOUT"
"""Names the speed-ups to do without, or "all". Through it, `compute` reaches every job."""


class SpeedUp(StrEnum):
    BFLOAT16 = auto()
    CPU_KERNELS = auto()
    PERSISTENT_GRU = auto()
    COMPILED_NORMS = auto()
    CUDA_GRAPHS = auto()
    CUDNN_SEARCH = auto()
    RESIDENT_DATA = auto()
    STREAMS = auto()


OFFERED = {"cpu": {SpeedUp.BFLOAT16, SpeedUp.CPU_KERNELS}, "cuda": set(SpeedUp) - {SpeedUp.CPU_KERNELS}}
dropped: set[SpeedUp] = set()
paused: set[SpeedUp] = set()


def uses(speed_up: SpeedUp, device_type: str) -> bool:
    return (
        speed_up in OFFERED.get(device_type, ())
        and speed_up not in dropped
        and speed_up not in paused
        and speed_up not in switched_off()
    )


def in_use(device_type: str) -> set[SpeedUp]:
    return {speed_up for speed_up in SpeedUp if uses(speed_up, device_type)}


def drop(speed_up: SpeedUp, failure: Exception) -> None:
    """Do without it from now on, and say why."""
    dropped.add(speed_up)
    say(f"Going on without the speed-up {speed_up}: {one_line(failure)}")


@contextmanager
def without(speed_ups: Iterable[SpeedUp]) -> Iterator[None]:
    added = set(speed_ups) - paused
    paused.update(added)
    try:
        yield
    finally:
        paused.difference_update(added)


def switch_off(speed_ups: Iterable[SpeedUp]) -> None:
    """In this process and in all that it starts."""
    os.environ[VARIABLE] = ",".join(sorted({*speed_ups, *switched_off()}))


def switched_off() -> frozenset[SpeedUp]:
    return _parse(os.environ.get(VARIABLE, ""))


def one_line(failure: BaseException) -> str:
    return f"{type(failure).__name__}: {str(failure).strip()}".splitlines()[0].rstrip(":. ")[:300]


@cache
def _parse(text: str) -> frozenset[SpeedUp]:
    names = text.replace(",", " ").split()
    try:
        return frozenset(SpeedUp if "all" in names else map(SpeedUp, names))
    except ValueError:
        raise InputError(f"{VARIABLE}={text}: it takes all, or some of {', '.join(SpeedUp)}") from None
