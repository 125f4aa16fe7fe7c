"""Finished members and checkpoints, kept where Snakemake does not delete them before a rerun."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from sedlib.data.corpus.fingerprints import digests
from sedlib.jobs.recovery import sole_use
from sedlib.models.weights import TrainedMember
from sedlib.recipes import layout
from sedlib.training.curves import Curves
from sedlib.training.train import MemberFiles
from sedlib.util.files import atomic
from sedlib.util.progress import say


@contextmanager
def uncached_members(
    stage: str, outputs: Sequence[Path], shared: Sequence[object], inputs: Sequence[Path]
) -> Iterator[dict[str, MemberFiles]]:
    """Yield the members that need training, by name. Afterwards, copy all from the cache to `outputs`.

    A member's key covers its name, the `shared` code, seed and settings, and the content of its inputs.
    """
    content, members = digests(inputs, layout.DIGESTS), {}
    for output in outputs:
        name, folder = output.stem, output.parent.name
        identity = repr([shared, [content[path] for path in inputs], stage, name])
        key = hashlib.sha256(identity.encode()).hexdigest()[:32]
        weights = layout.MEMBER_CACHE / f"{stage}-{name}-{key}.safetensors"
        members[name] = MemberFiles(weights, Path(layout.curves(folder, name)))
    with ExitStack() as locks:
        for name, files in sorted(members.items()):
            # Experiments whose inputs turn out the same meet here: one trains, and the other waits for it.
            locks.enter_context(sole_use(files.weights.stem))
            if files.weights.exists():
                say(f"{stage}/{name}: already trained")
                Curves(files.curves, TrainedMember.load(files.weights).history)
        yield {name: files for name, files in members.items() if not files.weights.exists()}
    for output in outputs:
        with atomic(output) as partial:
            shutil.copyfile(members[output.stem].weights, partial)
