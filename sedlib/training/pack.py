"""The training loop: a pack of members side by side on one device."""

import signal
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sedlib.data.windows import window_length
from sedlib.models.weights import DataSpec, TrainedMember, save_weights
from sedlib.training.augment import Augmenter
from sedlib.training.clips import KINDS, Pool, Rows, TrainingSet
from sedlib.training.curves import Curves
from sedlib.training.member import Member
from sedlib.training.sampler import KindSampler, Sampler
from sedlib.training.spectral import SpectralAugmenter
from sedlib.training.targets import TargetEncoder
from sedlib.training.task import Task
from sedlib.training.validation import HeldOut, Validation
from sedlib.util.hardware import WrongNumbers
from sedlib.util.progress import Progress, say
from sedlib.util.speed_ups import SpeedUp, drop, uses

CHECKPOINT_SECONDS = 60
RESIDENT_SHARE = 0.3  # of a GPU's free memory, for each kind of store


@dataclass(frozen=True)
class MemberJob:
    """A member of a pack, and where its files go if it has any."""

    task: Task
    weights: Path | None = None
    curves: Path | None = None

    @property
    def checkpoint(self) -> Path | None:
        return self.weights.with_suffix(".checkpoint") if self.weights else None


def build_members(
    tasks: Sequence[Task],
    data_spec: DataSpec,
    sets: Sequence[TrainingSet],
    held_out: HeldOut,
    device: torch.device,
    pretrained: Sequence[Mapping[str, Tensor]] = (),
) -> list[Member]:
    """Members that share one pool of clips and one recipe. They take the `pretrained` weights in turn."""
    front_end, recipe = data_spec.front_end().to(device), tasks[0].recipe
    target_encoder = TargetEncoder(data_spec.classes, front_end.hop / front_end.rate)
    draws_by_kind = recipe.trains_on == "audio" and bool(recipe.composition)
    pool = Pool(sets, target_encoder, window_length(data_spec.audio), takes_unlabelled=draws_by_kind)
    torch.backends.cudnn.benchmark = uses(SpeedUp.CUDNN_SEARCH, device.type)
    for rows in pool.windows, pool.embeddings, pool.soft_labels:
        if rows and uses(SpeedUp.RESIDENT_DATA, device.type):
            make_resident(rows, device)
    shape = tasks[0].network_spec.embeddings
    span = shape.span if shape else 1
    sampler = Sampler(
        pool.set, pool.tags, [s.repeats for s in sets], [s.quota for s in sets], recipe.batch_size
    )
    augmenter: Augmenter | SpectralAugmenter
    if recipe.trains_on == "features":
        augmenter = SpectralAugmenter(pool, sampler, front_end, recipe.augmentation, span)
    else:
        parts = [recipe.composition.get(kind, 0) for kind in KINDS]
        drawn = KindSampler(pool.kind, parts, recipe.batch_size) if draws_by_kind else sampler
        augmenter = Augmenter(pool, drawn, front_end, recipe, span)
    validation = Validation(held_out, target_encoder, front_end)
    starts = pretrained or [{}]
    return [
        Member(task, augmenter, validation, starts[task.number(place) % len(starts)])
        for place, task in enumerate(tasks)
    ]


def make_resident(rows: Rows, device: torch.device) -> None:
    """Keep the rows on the GPU, if they fit and come back as they are in the stores."""
    clips = np.linspace(0, len(rows.lengths) - 1, 8).astype(int)
    stored = rows.take(clips, np.ones(len(clips), bool))
    try:
        if rows.nbytes < RESIDENT_SHARE * torch.cuda.mem_get_info()[0]:
            rows.move_to(device)
            if not torch.equal(rows.take(clips, np.ones(len(clips), bool)).cpu(), stored):
                raise WrongNumbers("the clips differ from those in the stores")
    except Exception as failure:
        rows.resident = None
        drop(SpeedUp.RESIDENT_DATA, failure)


def train_pack(
    jobs: Sequence[MemberJob],
    data_spec: DataSpec,
    sets: Sequence[TrainingSet],
    held_out: HeldOut,
    device: torch.device,
    pretrained: Sequence[Mapping[str, Tensor]] = (),
) -> list[TrainedMember]:
    """Train, from their checkpoints if they have any. Each member's file is written as soon as it ends."""
    members = build_members([job.task for job in jobs], data_spec, sets, held_out, device, pretrained)
    active = dict(zip(members, jobs, strict=True))
    for member, job in active.items():
        if job.checkpoint and job.checkpoint.exists():
            member.resume(job.checkpoint)
        member.curves = Curves(job.curves, member.history) if job.curves else None
        say(f"{job.task.name}: training from step {member.step:,} to {job.task.recipe.steps:,}")
    title = ", ".join(job.task.name for job in jobs)
    progress = Progress(f"{title}: step", jobs[0].task.recipe.steps, min(member.step for member in members))
    wait, saved = torch.get_device_module(device).synchronize, time.monotonic()
    wait()
    with stop_requests(any(job.checkpoint for job in jobs)) as stops:
        while active:
            for member in list(active):
                member.advance()
                if member.finished:
                    wait()
                    finish(member, active.pop(member), data_spec)
            if stops or time.monotonic() - saved > CHECKPOINT_SECONDS:
                wait()
                for member, job in active.items():
                    if job.checkpoint:
                        member.save_checkpoint(job.checkpoint)
                saved = time.monotonic()
                if stops and active:
                    say(f"{title}: stopped; the next run resumes from here")
                    raise SystemExit(128 + stops[0])
            progress.update(min(member.step for member in members))
    return [member.result(data_spec) for member in members]


def finish(member: Member, job: MemberJob, data_spec: DataSpec) -> None:
    if job.weights and job.checkpoint:
        trained = member.result(data_spec)
        save_weights(job.weights, "member", trained.metadata, trained.weights)
        job.checkpoint.unlink(missing_ok=True)
    member.fast_path.start_afresh()  # frees its graphs
    best = max(reversed(member.history), key=lambda record: record.validation)
    say(
        f"{job.task.name}: best validation F1 of {member.objective.score_type} {best.validation:.3f} "
        f"at step {best.step:,}; took {member.elapsed():.0f} s"
    )
    if member.kept_start:
        say(f"{job.task.name}: keeps the weights that it started from, which reach {member.to_beat:.3f}")


@contextmanager
def stop_requests(wanted: bool) -> Iterator[list[int]]:
    """Collect SIGTERM and SIGINT, so that the loop can save before it ends. Only the main thread can."""
    received: list[int] = []
    can_listen = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGTERM, signal.SIGINT) if wanted and can_listen else ()
    before = {number: signal.signal(number, lambda got, _: received.append(got)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
