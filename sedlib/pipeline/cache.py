"""Finished members and checkpoints, kept where Snakemake does not delete them before a rerun."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from sedlib.data.fingerprints import digests
from sedlib.data.windows import window_length
from sedlib.files import atomic
from sedlib.models.network import Blueprint, EmbeddingShape
from sedlib.pipeline import layout
from sedlib.pipeline.parts import Method
from sedlib.progress import say
from sedlib.training.curves import Curves
from sedlib.training.member import Task
from sedlib.training.pack import Seat
from sedlib.weights import MemberCard, Signature, load_weights


@contextmanager
def cached_seats(
    outputs: Sequence[Path],
    stage: str,
    seed: int,
    method: Method,
    signature: Signature,
    code: str,
    inputs: Sequence[Path],
    embedding_width: int = 0,
) -> Iterator[list[Seat]]:
    """Yield the members that need training. Afterwards, copy all members from the cache to `outputs`.

    A member's key covers its settings, its seed, its code and the content of its inputs.
    """
    content = digests(inputs, layout.DIGESTS)
    shared = [code, method.model_dump_json(), signature.model_dump_json(), [content[path] for path in inputs]]
    seats = []
    for name in (output.stem for output in outputs):
        task = task_of(stage, name, seed, method, signature, embedding_width)
        key = hashlib.sha256(repr([shared, task.name, seed]).encode()).hexdigest()[:32]
        seats.append(
            Seat(
                task,
                layout.MEMBER_CACHE / f"{stage}-{name}-{key}.safetensors",
                Path(layout.curves(stage, name)),
            )
        )
    for seat in seats:
        if seat.weights.exists():
            say(f"{seat.task.name}: already trained")
            Curves(seat.curves, load_weights(seat.weights, "member", MemberCard)[0].history)
    yield [seat for seat in seats if not seat.weights.exists()]
    for seat, output in zip(seats, outputs, strict=True):
        with atomic(output) as partial:
            shutil.copyfile(seat.weights, partial)


def task_of(
    stage: str, member: str, seed: int, method: Method, signature: Signature, embedding_width: int = 0
) -> Task:
    front_end = signature.front_end()
    span = round((method.embedding_seconds or 0) * front_end.rate / front_end.hop, 9)
    blueprint = Blueprint(
        architecture=method.architecture,
        variant=None if member.isdigit() else member,
        sizes=method.sizes,
        bands=front_end.bands,
        classes=len(signature.classes),
        hop_seconds=front_end.hop / front_end.rate,
        clip_frames=-(-window_length(signature.audio) // front_end.hop),
        embeddings=EmbeddingShape(width=embedding_width, span=span) if span else None,
    )
    return Task(
        name=f"{stage}/{member}",
        seed=seed,
        blueprint=blueprint,
        objective=method.objective,
        options=method.options,
        recipe=method.recipe,
    )
