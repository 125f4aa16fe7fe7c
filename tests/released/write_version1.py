"""Wrote version1/. It runs only with the code of commit 99af728 on the path, on a CPU without bfloat16:

PYTHONPATH=OLD:OLD/tests python write_version1.py SCRATCH version1
"""

import json
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile
import torch
from projects import Project
from sedlib.ensemble import Ensemble
from sedlib.pipeline.plan import Plan
from sedlib.pretrained.encoders import fetch_encoder
from sedlib.weights import save_weights
from tiny_encoders import write_encoder

from sedlib import Detector
from sedlib.config.load import load_config
from sedlib.data.labels import read_labels
from sedlib.data.stores import Store
from sedlib.training.clips import TrainingSet
from sedlib.training.pack import build_members
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut

SHORT = {"steps": 150, "validations": 2, "batch_size": 8}
CRNN = {"conv2d": [4], "pool": [2], "conv1d": [12], "gru": 8, "classifier": 12}
BICRNN = {"conv2d": [4, 6], "projection": 12, "gru": 8}
CONFIG = {
    "preset": "demo",
    "audio": {"clip_seconds": 1},
    "features": {"bands": 16},
    "demo": {
        "seconds": 1,
        "event_seconds": [0.3, 0.6],
        "most_events": 1,
        "clips": {"synthetic": 60, "weak": 5, "unlabelled": 2, "validation": 30, "eval": 3},
        "extra_clips": {"strong": 2, "synthetic_validation": 20},
    },
    "encoder": {"name": "./ast", "feeds": ["best"]},
    "fbcrnn": {**SHORT, "members": [1, 1], "network": CRNN},
    "tcsed": {
        **SHORT,
        "architectures": ["crnn", "ctnn"],
        "relabellings": 0,
        "network": CRNN | {"head_size": 4},
    },
    "best": {**SHORT, "members": 1, "network": BICRNN},
    "compact": {**SHORT, "network": BICRNN},
    "baseline": {**SHORT, "features": {"bands": 16}, "network": {"conv2d": [4, 6], "gru": 8}},
    "xie_system3": {
        **SHORT,
        "features": {"bands": 16},
        "network": {"blocks": [4], "residual": [8], "gru": 8},
    },
}
SYSTEMS = "tcsed_ensemble", "fbcrnn_ensemble", "best", "compact", "baseline", "xie_system3"
COPIES = {
    "compact/detector.onnx": "compact.onnx",
    "compact/tuning.json": "tuning.json",
    "compact/eval/raw.h5": "raw.h5",
    "compact/eval/events.tsv": "events.tsv",
    "models/compact/0.safetensors": "member.safetensors",
    "pretrained/encoder.safetensors": "ast_encoder.safetensors",
    "data/eval/audio.h5": "audio.h5",
    "data/eval/labels.tsv": "labels.tsv",
    "features/default/eval.h5": "features.h5",
} | {f"{system}/detector.sed": f"{system}.sed" for system in SYSTEMS}


def write_recording(path):
    """Three clips, which also make the stores, and then faint noise."""
    clips = [soundfile.read(file)[0] for file in sorted(Path("demo_data/audio/eval").rglob("*.wav"))]
    soundfile.write(path, np.concatenate([*clips, np.random.default_rng(0).normal(0, 1e-4, 20_000)]), 16_000)


def write_checkpoint(out):
    """Of step 2 of 4, on the eval clips. Returns the weights that the training ends with."""
    method = Plan(load_config(Path("config.yaml"), {"compact": {"steps": 4}})).stages["compact"].method
    signature = Ensemble.of([out / "member.safetensors"]).card.signature
    features, labels = Store(out / "features.h5"), read_labels(out / "labels.tsv")
    task = task_of("compact", "0", 0, method, signature)
    (out / "task.json").write_text(task.model_dump_json(indent=1) + "\n")
    sets, held_out = [TrainingSet(features, labels)], HeldOut(features, labels)
    (member,) = build_members([task], signature, sets, held_out, torch.device("cpu"))
    while not member.finished:
        member.advance()
        if member.step == 2:
            member.save_checkpoint(out / "training.checkpoint")
    return member.objective.network.output.weight.detach().numpy()


scratch, out = (Path(argument).resolve() for argument in sys.argv[1:])
out.mkdir(exist_ok=True)
for family in "ast", "whisper", "wav2vec2":
    write_encoder(scratch / family, family)
Project(scratch).configure(CONFIG).run("--cores", "1", *(f"results/{system}" for system in SYSTEMS))
os.chdir(scratch)
for source, name in COPIES.items():
    shutil.copy(f"results/{source}", out / name)
write_recording(out / "recording.flac")

arrays, events = {"resumed": write_checkpoint(out)}, {}
for system in SYSTEMS:
    detector = Detector.load(out / f"{system}.sed")
    events[system] = [[e.onset, e.offset, e.label, e.score] for e in detector(out / "recording.flac")]
    arrays[system] = np.hstack([chunk.values for chunk in next(detector.scores([out / "recording.flac"]))])
for family in "ast", "whisper", "wav2vec2":
    blueprint, weights = fetch_encoder(f"./{family}", None, 0.08, detector.audio)
    save_weights(out / f"{family}_encoder.safetensors", "encoder", blueprint, weights)
    encoder = blueprint.build()
    encoder.load_state_dict(weights)
    arrays[family] = encoder.extract(Store(out / "audio.h5")[0])
np.savez_compressed(out / "answers.npz", **arrays)
(out / "events.json").write_text(json.dumps(events) + "\n")
