"""A member's updates, with those speed-ups that have proved themselves on its device."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch

from sedlib.training.graphs import Draw, Graphs, Update
from sedlib.training.rehearsal import Rehearsal, compare, seed_device
from sedlib.util.progress import say
from sedlib.util.speed_ups import SpeedUp, drop, in_use, uses, without

ARITHMETIC = SpeedUp.BFLOAT16, SpeedUp.PERSISTENT_GRU, SpeedUp.COMPILED_NORMS
"""The speed-ups that round in their own way, in the order in which they are added to the plain step."""
PROVED_ON = {"cuda"}  # a CPU's kernels are the same everywhere, and tested
BFLOAT16_LIMIT = 5  # tolerances


class FastPath:
    """Each batch length gets its own kernels and graph, so each is proved before its first update.

    It keeps no reference to `update`, a member's method: that cycle would keep the graphs alive.
    """

    def __init__(self, rehearse: Rehearsal, device: torch.device, stream: torch.cuda.Stream | None) -> None:
        self.rehearse, self.device, self.stream = rehearse, device, stream
        self.wait = torch.get_device_module(device).synchronize
        self.start_afresh()

    def start_afresh(self) -> None:
        self.speed_ups, self.graphs = in_use(self.device.type), Graphs(self.device, self.stream)
        self.proved: set[int] = set()

    def __call__(self, update: Update, draw: Draw, length: int, seed: int) -> None:
        if self.speed_ups != in_use(self.device.type):  # another member has dropped one
            self.wait()
            self.start_afresh()
        while self.device.type in PROVED_ON and length not in self.proved:
            self.prove(update, draw, length, seed)
        seed_device(self.device, seed)
        (self.graphs.replay if length in self.graphs.by_length else update)(draw, length)

    def prove(self, update: Update, draw: Draw, length: int, seed: int) -> None:
        """If a speed-up is dropped, all that was proved and captured with it is void."""
        self.wait()
        try:
            with self.rehearse.without_dropout():
                self.prove_arithmetic(partial(update, draw, length), seed)
        except torch.OutOfMemoryError:  # the plain step needs more than the fast one
            say(f"Too little memory to compare a batch of {length} frames with plain PyTorch.")
        if uses(SpeedUp.CUDA_GRAPHS, self.device.type):
            with self.on_trial(SpeedUp.CUDA_GRAPHS):
                wanted = self.rehearse(partial(update, draw, length), seed)
                self.rehearse(partial(self.graphs.capture, update, draw, length), seed + 1)
                compare(self.rehearse(partial(self.graphs.replay, draw, length), seed), wanted)
        self.proved.add(length)
        if self.speed_ups != in_use(self.device.type):
            self.start_afresh()

    def prove_arithmetic(self, step: partial, seed: int) -> None:
        """Add one speed-up after the other. None may add much to the error of bfloat16."""
        untried = [speed_up for speed_up in ARITHMETIC if uses(speed_up, self.device.type)]
        if not untried:
            return
        with without(untried):
            plain, rounding = self.rehearse(step, seed), 0.0
        while untried:
            speed_up, *untried = untried
            with without(untried), self.on_trial(speed_up, unless=torch.OutOfMemoryError):
                if speed_up is SpeedUp.BFLOAT16:
                    rounding = compare(self.rehearse(step, seed), plain, BFLOAT16_LIMIT)
                else:
                    compare(self.rehearse(step, seed), plain, 1 + 1.5 * rounding)

    @contextmanager
    def on_trial(self, speed_up: SpeedUp, unless: type[Exception] | tuple[()] = ()) -> Iterator[None]:
        """Drop `speed_up` at any failure."""
        try:
            yield
        except unless:
            raise
        except Exception as failure:
            self.wait()  # this fails too if CUDA is broken for good, and then the job starts again
            drop(speed_up, failure)
