"""Detection between two pipes: raw audio on standard input, and events on standard output as they end."""

import os
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from threading import Event as Flag

import numpy as np

from sedlib.data.audio.headers import read_start
from sedlib.data.labels import format_labels
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError
from sedlib.util.files import encoded
from sedlib.util.progress import say

NAME = "stdin"
READ_BYTES = 1 << 16


def read_pcm() -> Iterator[np.ndarray]:
    """Blocks of 16-bit little-endian samples, as soon as they arrive."""
    held, is_file = read_start(sys.stdin.buffer)
    if is_file:
        raise InputError(
            "standard input: starts with the header of an audio file, not with raw PCM; name the file, "
            "or convert it: ffmpeg -i FILE -f s16le -ac 1 -ar HZ -"
        )
    while True:
        whole = len(held) // 2
        yield np.frombuffer(held, "<i2", whole)
        held = held[2 * whole :]
        if not (arrived := sys.stdin.buffer.read1(READ_BYTES)):  # type: ignore[union-attr]
            break
        held += arrived
    if held:
        say("warning: standard input ended in the middle of a sample, whose byte was left out")


@contextmanager
def interrupt_ends_input() -> Iterator[Flag]:
    """The first Ctrl-C sets the flag and ends standard input, so that what was heard is still reported."""
    interrupted = Flag()

    def end_input(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, usual)
        with open(os.devnull) as empty:  # noqa: PTH123
            os.dup2(empty.fileno(), sys.stdin.fileno())  # Python repeats an interrupted read

    usual = signal.signal(signal.SIGINT, end_input)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, usual)


def print_events(events: Iterable[Event], format: str) -> None:
    """The table that a file would get, row by row."""

    def table(*events: Event) -> str:
        return format_labels({NAME: Clip(events)}, format, scored=True, boxes=False)

    header, found = format_labels({}, format, scored=True, boxes=False), False
    _print(header)
    for event in events:
        _print(table(event).removeprefix(header))
        found = True
    if not found:
        _print(table().removeprefix(header))


def _print(text: str) -> None:
    sys.stdout.buffer.write(encoded(text))
    sys.stdout.buffer.flush()
