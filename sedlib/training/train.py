"""`train`: from a network, sets and settings to trained members."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sedlib.config.method import OWN, Method
from sedlib.models import own
from sedlib.models.weights import DataSpec, TrainedMember
from sedlib.training.clips import TrainingSet
from sedlib.training.objectives.own_loss import OwnLoss
from sedlib.training.pack import MemberJob, train_pack
from sedlib.training.task import Task, task_of
from sedlib.training.validation import HeldOut
from sedlib.util.errors import InputError
from sedlib.util.hardware import choose_device
from sedlib.util.speed_ups import SpeedUp, without

ONE_AT_A_TIME = threading.RLock()  # all threads share PyTorch's random generators
Start = TrainedMember | Mapping[str, Tensor]


class MemberFiles(NamedTuple):
    weights: Path
    curves: Path


@dataclass(frozen=True)
class PreparedSets:
    """What a training learns from, and what it selects its best weights on."""

    data_spec: DataSpec
    training: Mapping[str, TrainingSet]
    """By name."""
    validation: HeldOut

    def drawn_by(self, settings: Method) -> list[TrainingSet]:
        """The sets that have a share in the training, each with its share."""
        if missing := settings.shares.keys() - self.training.keys():
            raise InputError(
                f"the settings name the set {min(missing)}, but there are {', '.join(self.training)}"
            )
        shares = sorted(settings.shares.items())
        return [self.training[name].with_share(share) for name, share in shares]


def train(
    network: str | Callable,
    sets: PreparedSets,
    settings: Method,
    *,
    loss: Callable | None = None,
    members: int | Sequence[str] = 1,
    seed: int = 0,
    stage: str = "best0",
    start_from: Start | Sequence[Start] = (),
    device: str | torch.device | None = None,
    files: Mapping[str, tuple[str | os.PathLike, str | os.PathLike]] | None = None,
) -> list[TrainedMember]:
    """Train networks side by side, and return each with the weights that did best on validation.

    Args:
        network: A subclass of `torch.nn.Module`, or the name of a built-in architecture such as "bicrnn".
            Give a class its options by `functools.partial`.
        sets: As a rule `project.sets`.
        settings: As a rule `project.settings(...)`.
        loss: A function of logits and targets, in place of the cross-entropy. Options go as the network's.
        members: How many networks to train, or their names.
        seed: All randomness derives from it, the `stage`, the member's name and the step.
        stage: The training's name.
        start_from: Trained members or their weights, one or a list. The members take them in turn.
        device: "cpu" or "cuda". By default a GPU that works, or else the CPU.
        files: By member, a file for its weights and a folder for its curves. The member then keeps a
            checkpoint beside that file, and resumes from it. Without them nothing is written.
    """
    device, starts = choose_device(device), start_weights(start_from)
    with isolated(device):
        tasks = tasks_for(network, sets, settings, loss, members, seed, stage)
        try_out(tasks[0])
        jobs = jobs_for(tasks, files or {})
        # A graph replays tensor operations alone, and would freeze whatever the user's code does in Python.
        with without([SpeedUp.CUDA_GRAPHS] if tasks[0].has_own_code else []):
            return train_pack(jobs, sets.data_spec, sets.drawn_by(settings), sets.validation, device, starts)


def start_weights(start_from: Start | Sequence[Start]) -> list[Mapping[str, Tensor]]:
    several = isinstance(start_from, Iterable) and not isinstance(start_from, TrainedMember | Mapping | str)
    given: list[Any] = list(start_from) if several else [start_from]
    starts = [one.weights if isinstance(one, TrainedMember) else one for one in given]
    for weights in starts:
        if not (isinstance(weights, Mapping) and any(map(torch.is_tensor, weights.values()))):
            raise InputError(
                f"start_from takes trained members or their weights, not {weights!r:.60}; "
                "TrainedMember.load reads a member's file"
            )
    return starts


def jobs_for(tasks: Sequence[Task], files: Mapping[str, Any]) -> list[MemberJob]:
    names = [task.member for task in tasks]
    for name, pair in files.items():
        if name not in names:
            raise InputError(f"files names the member {name!r}, but the members are {names}")
        if not (isinstance(pair, tuple | list) and len(pair) == 2):
            raise InputError(f"files[{name!r}] must be a pair: a file for weights and a folder for curves")
    return [MemberJob(task, *map(Path, files.get(task.member, ()))) for task in tasks]


def tasks_for(
    network: str | Callable,
    sets: PreparedSets,
    settings: Method,
    loss: Callable | None = None,
    members: int | Sequence[str] = 1,
    seed: int = 0,
    stage: str = "best0",
) -> list[Task]:
    """What each member is to learn. The arguments are those of `train`."""
    if not (isinstance(sets, PreparedSets) and isinstance(settings, Method)):
        raise InputError("train takes a network, then project.sets, then project.settings(...)")
    names = member_names(members)
    if not names or seed < 0:
        raise InputError(f"members={members!r}, seed={seed!r}: it takes a member, and a seed from 0 on")
    if loss is not None and not callable(loss):
        raise InputError(f"loss={loss!r}: a loss must be a function; import it and give it without quotes")
    settings, own_class = with_network(settings, network)
    if (own_class or loss) and settings.objective != "soft_frames":
        raise InputError("an own network or loss trains with the settings of best or compact")
    windows = sum(len(one.windows.index) for one in sets.drawn_by(settings))
    width = sets.validation.embeddings.values.shape[1] if sets.validation.embeddings else 0
    return [
        task_of(stage, name, seed, settings, sets.data_spec, width, windows, own_class, loss)
        for name in names
    ]


def member_names(members: int | Sequence[str]) -> list[str]:
    if isinstance(members, Integral):
        return [str(number) for number in range(members)]
    if isinstance(members, Iterable) and not isinstance(members, str):
        names = list(members)
        if all(isinstance(name, str) for name in names) and len(set(names)) == len(names):
            return names
    raise InputError(f"members={members!r}: give a number, or a list of different names such as ['a', 'b']")


def with_network(settings: Method, network: str | Callable) -> tuple[Method, type[nn.Module] | None]:
    """Settings that describe the network, and its class if it is the user's own."""
    if not isinstance(network, str):
        own_class, sizes = own.describe(network)
        return settings.model_copy(update={"architecture": OWN, "sizes": sizes.model_dump()}), own_class
    if network != settings.architecture or network == OWN:
        raise InputError(
            f"network={network!r}: give a class, or {settings.architecture!r} for these settings"
        )
    return settings, None


def try_out(task: Task) -> None:
    """Find mistakes in the user's code before any data is read."""
    spec = task.network_spec
    if task.own_class:
        own.try_out(spec, task.own_class)
    if task.own_loss:
        OwnLoss(task.own_loss).try_out(spec.clip_frames or 1, spec.classes)


@contextmanager
def isolated(device: torch.device) -> Iterator[None]:
    """Train whatever the caller's grad mode, and leave PyTorch's generators and switches as they were."""
    gpus = [device] if device.type == "cuda" else []
    with (
        ONE_AT_A_TIME,
        torch.cuda.device(device) if gpus else nullcontext(),
        torch.random.fork_rng(gpus),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        searches = torch.backends.cudnn.benchmark
        try:
            yield
        finally:
            torch.backends.cudnn.benchmark = searches
