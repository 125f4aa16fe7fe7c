"""Time detection at the paper's size beside plain float32 PyTorch, and check that both give the same scores.

The argument is the length of the recording in minutes: by default 60 on a GPU and 0.5 on a CPU.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import json
import sys
from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from plain import DEVICE, plain, seconds
from torch import Tensor

from sedlib.config.settings import Config
from sedlib.data.windows import Window, cut
from sedlib.ensemble import Ensemble, EnsembleCard
from sedlib.features import Statistics
from sedlib.hardware import reduced_precision
from sedlib.memory import tune_memory
from sedlib.models.fbcrnn import Fbcrnn
from sedlib.models.network import Blueprint
from sedlib.pipeline.first_paper import context_views
from sedlib.weights import Signature

PAPER, CLASSES = Config(), tuple("abcdefghij")
TOLERANCE = 0.03  # for bfloat16


def papers_ensemble() -> Ensemble:
    """With random weights. Every class is tagged, so that no rounding can flip a tag."""
    shape = {"bands": 128, "classes": len(CLASSES), "hop_seconds": 0.02}
    sizes = PAPER.tcsed.network.model_dump()
    members = [
        Blueprint(architecture="tag_conditioned", variant=variant, sizes=sizes, **shape)
        for variant in PAPER.tcsed.architectures * 2
    ]
    statistics = Statistics(mean=(2.0,) * 128, std=(2.0,) * 128, quiet_peak=0)
    card = EnsembleCard(
        signature=Signature(
            classes=CLASSES, audio=PAPER.audio, features=PAPER.features, statistics=statistics
        ),
        members=members,
        taggers=[Blueprint(architecture="fbcrnn", sizes=PAPER.fbcrnn.network.model_dump(), **shape)] * 8,
        tag_thresholds=dict.fromkeys(CLASSES, -1),
    )
    weights = torch.nn.ModuleList(blueprint.build() for blueprint in card.networks).state_dict()
    return Ensemble(card, weights).to(DEVICE)


def compare(name: str, ours: Callable[[], Tensor], theirs: Callable[[], Tensor]) -> float:
    results: list[Tensor] = []
    fast, slow = (seconds(lambda work=work: results.append(work().cpu())) for work in (ours, theirs))
    torch.testing.assert_close(*results, atol=TOLERANCE, rtol=0)
    print(f"{name}: {fast:.2f} s, plain {slow:.2f} s", flush=True)
    return round(slow / fast, 2)


def windowed(network: Fbcrnn) -> float:
    """Five contexts. The baseline runs each window of each context from the CNN's output, as one batch."""
    clips, views, stock = 32 if DEVICE.type == "cuda" else 1, context_views(PAPER.tuning)[1:], plain(network)
    features, frames = torch.randn(clips, 500, 128, device=DEVICE), torch.full((clips,), 500, device=DEVICE)

    def ours() -> Tensor:
        with reduced_precision(DEVICE):
            return torch.stack(list(network.predict(features, frames, None, views).values()))

    def one(encoded: Tensor, length: int) -> Tensor:
        windows = F.pad(encoded, (0, 0, length // 2, length // 2)).unfold(0, length, 1).mT
        ahead, behind = stock.gru(windows, frames)
        both = stock.forwards(ahead[None, :, -1], frames), stock.backwards(behind[None, :, 0], frames)
        return (both[0].sigmoid() + both[1].sigmoid())[0] / 2

    def theirs() -> Tensor:
        encoded, lengths = stock.encode(features, frames), map(network.context_frames, views)
        return torch.stack([torch.stack([one(clip, length) for clip in encoded]) for length in lengths])

    network.predict(features[:, :20], frames.clamp(max=20), None, views)  # loads the kernels
    return compare("windowed detection", ours, theirs)


def whole(ensemble: Ensemble, minutes: float) -> float:
    """From samples to each window's scores. The baseline goes model by model and window by window."""
    samples = np.random.default_rng(0).standard_normal(round(minutes * 6) * 160_000, np.float32)
    taggers, members = list(map(plain, ensemble.taggers)), list(map(plain, ensemble.members))
    front_end, frames = ensemble.front_end, torch.tensor([500], device=DEVICE)

    def ours() -> Tensor:
        return torch.from_numpy(np.stack(list(ensemble.score_audio(cut([samples], PAPER.audio), ["frames"]))))

    def one(window: Window) -> Tensor:
        features = front_end.normalise(
            torch.from_numpy(front_end.extract(window.samples))[None].to(DEVICE), frames
        )
        tags = sum(tagger.predict(features, frames, None, ["tags"])["tags"][:, 0] for tagger in taggers) > -1
        return sum(member.predict(features, frames, tags, [])["frames"] for member in members).mT / len(
            members
        )

    next(ensemble.score_audio(cut([samples[:16_000]], PAPER.audio), ["frames"]))
    return compare(
        f"the paper's ensemble on {minutes:g} min",
        ours,
        lambda: torch.stack(list(map(one, cut([samples], PAPER.audio)))),
    )


if __name__ == "__main__":
    tune_memory()
    torch.manual_seed(0)
    length = float(sys.argv[1]) if sys.argv[1:] else 60 if DEVICE.type == "cuda" else 0.5
    system = papers_ensemble()
    with torch.no_grad():
        speedups = {"windowed": windowed(system.taggers[0]), "ensemble": whole(system, length)}
    print(json.dumps({"device": DEVICE.type, "speedups": speedups}))
