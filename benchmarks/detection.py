"""Time detection at the paper's size beside plain float32 PyTorch, and check that both give the same scores.

The argument is the length of the recording in minutes: by default 60 on a GPU and 2 on a CPU.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import json
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from plain import DEVICE, plain, seconds
from torch import Tensor

from sedlib.config.section import Section
from sedlib.config.settings import Config
from sedlib.data.windows import ScoredWindow, Window, cut
from sedlib.decoding.choices import Choice, Median, Tuning
from sedlib.decoding.chunks import process_chunks
from sedlib.decoding.events import find_events
from sedlib.inference.ensemble import Ensemble, EnsembleMetadata
from sedlib.inference.scoring import score_recordings
from sedlib.models.fbcrnn import Fbcrnn
from sedlib.models.front_end import Statistics
from sedlib.models.network import NetworkSpec
from sedlib.models.weights import DataSpec
from sedlib.recipes.ebbers2021 import context_score_types
from sedlib.util.hardware import reduced_precision
from sedlib.util.memory import tune_memory

PAPER, CLASSES = Config(), tuple("abcdefghij")
TOLERANCE = 0.03  # for bfloat16


def ensemble_of(members: list[tuple[str, str | None, Section]], taggers: int = 0) -> Ensemble:
    """With random weights. Every class is tagged, so that no rounding can flip a tag."""
    shape = {"bands": 128, "classes": len(CLASSES), "hop_seconds": 0.02}
    statistics = Statistics(mean=(2.0,) * 128, std=(2.0,) * 128, quiet_peak=0)
    metadata = EnsembleMetadata(
        data_spec=DataSpec(
            classes=CLASSES, audio=PAPER.audio, features=PAPER.features, statistics=statistics
        ),
        members=[
            NetworkSpec(architecture=architecture, variant=variant, sizes=sizes.model_dump(), **shape)
            for architecture, variant, sizes in members
        ],
        taggers=[NetworkSpec(architecture="fbcrnn", sizes=PAPER.fbcrnn.network.model_dump(), **shape)]
        * taggers,
        tag_thresholds=dict.fromkeys(CLASSES, -1),
    )
    weights = torch.nn.ModuleList(network_spec.build() for network_spec in metadata.networks).state_dict()
    return Ensemble(metadata, weights).to(DEVICE)


def compare(name: str, ours: Callable[[], Tensor], theirs: Callable[[], Tensor]) -> tuple[float, float]:
    results: list[Tensor] = []
    fast, slow = (seconds(lambda work=work: results.append(work().cpu())) for work in (ours, theirs))
    torch.testing.assert_close(*results, atol=TOLERANCE, rtol=0)
    print(f"{name}: {fast:.2f} s, plain {slow:.2f} s", flush=True)
    return fast, slow


def windowed(network: Fbcrnn) -> tuple[float, float]:
    """Five contexts. The baseline runs each window of each context from the CNN's output, as one batch."""
    clips, score_types, stock = (
        32 if DEVICE.type == "cuda" else 1,
        context_score_types(PAPER.tuning)[1:],
        plain(network),
    )
    features, frames = torch.randn(clips, 500, 128, device=DEVICE), torch.full((clips,), 500, device=DEVICE)

    def ours() -> Tensor:
        with reduced_precision(DEVICE):
            return torch.stack(list(network.predict(features, frames, None, score_types).values()))

    def one(encoded: Tensor, length: int) -> Tensor:
        windows = F.pad(encoded, (0, 0, length // 2, length // 2)).unfold(0, length, 1).mT
        ahead, behind = stock.gru(windows, frames)
        both = stock.forwards(ahead[None, :, -1], frames), stock.backwards(behind[None, :, 0], frames)
        return (both[0].sigmoid() + both[1].sigmoid())[0] / 2

    def theirs() -> Tensor:
        encoded, lengths = stock.encode(features, frames), map(network.context_frames, score_types)
        return torch.stack([torch.stack([one(clip, length) for clip in encoded]) for length in lengths])

    network.predict(features[:, :20], frames.clamp(max=20), None, score_types)  # loads the kernels
    return compare("windowed detection", ours, theirs)


def detect(ensemble: Ensemble, audio: list[np.ndarray]) -> Tensor:
    """From samples to events, as `Detector` does it. Returns the raw frame scores."""
    choice = Choice(score_type="frames", filter=Median(seconds=0.42), mask="hard", threshold=0.6)
    tuning = Tuning(
        hop_seconds=ensemble.frame_seconds,
        tag_thresholds=dict.fromkeys(CLASSES, 0),
        tag_f1={},
        choices={"collar_f1": dict.fromkeys(CLASSES, choice)},
    )
    scorer = partial(ensemble.score_audio, score_types=["frames", "tags"])
    raw = list(ensemble.stitch(next(score_recordings([cut(audio, PAPER.audio)], scorer))))
    find_events(process_chunks(raw, CLASSES, tuning, ensemble.frame_seconds), tuning.thresholds("collar_f1"))
    return torch.from_numpy(np.hstack([part.values[0] for part in raw]))


def whole(ensemble: Ensemble, audio: list[np.ndarray]) -> tuple[float, float]:
    """The baseline goes model by model and window by window, and does not decode."""
    taggers, members = list(map(plain, ensemble.taggers)), list(map(plain, ensemble.members))
    front_end, frames = ensemble.front_end, torch.tensor([500], device=DEVICE)

    def one(window: Window) -> np.ndarray:
        features = front_end.normalise(
            torch.from_numpy(front_end.extract(window.samples))[None].to(DEVICE), frames
        )
        tags = sum(tagger.predict(features, frames, None, ["tags"])["tags"][:, 0] for tagger in taggers) > -1
        scores = [member.predict(features, frames, tags, [])["frames"] for member in members]
        return torch.cat(scores).mean(0).T.cpu().numpy()

    def theirs() -> Tensor:
        scored = (
            ScoredWindow(window.start, len(window.samples), one(window)) for window in cut(audio, PAPER.audio)
        )
        return torch.from_numpy(np.hstack([part.values for part in ensemble.stitch(scored)]))

    return compare("the paper's ensemble", lambda: detect(ensemble, audio), theirs)


if __name__ == "__main__":
    tune_memory()
    torch.manual_seed(0)
    minutes = float(sys.argv[1]) if sys.argv[1:] else 60 if DEVICE.type == "cuda" else 2
    noise = list(np.random.default_rng(0).standard_normal((round(minutes * 6), 160_000), np.float32))
    conditioned = [("tag_conditioned", variant, PAPER.tcsed.network) for variant in PAPER.tcsed.architectures]
    papers, compact = ensemble_of(conditioned * 2, 8), ensemble_of([("bicrnn", None, PAPER.compact.network)])
    for system in papers, compact:  # loads the kernels
        detect(system, noise[: 33 if DEVICE.type == "cuda" else 1])
    with torch.no_grad():
        times = {"windowed": windowed(papers.taggers[0]), "ensemble": whole(papers, noise)}
        times["compact"] = seconds(lambda: detect(compact, noise)), times["ensemble"][0]
    for name in "ensemble", "compact":
        print(f"{name} on {len(noise) / 6:g} min: {10 * len(noise) / times[name][0]:,.1f} times real time")
    speedups = {name: round(slow / fast, 2) for name, (fast, slow) in times.items()}
    print(json.dumps({"device": DEVICE.type, "speedups": speedups}))
