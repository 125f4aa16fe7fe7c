"""The ONNX file in onnxruntime, against our own float32 scores and events."""

import json
import re
import subprocess
import sys
from functools import cache

import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
import torch
from projects import CHECKOUT
from stand_ins import DATA_SPEC, RATE
from tone_detector import tone_detector

from sedlib import Detector, InputError
from sedlib.config.best import BiCrnnSizes
from sedlib.data.windows import Window
from sedlib.decoding.choices import Choice, Median, Sebb, Tuning
from sedlib.inference.ensemble import Ensemble, EnsembleMetadata
from sedlib.inference.export.onnx_file import median_decoding, save_onnx
from sedlib.models.network import NetworkSpec

TOLERANCE = 1e-3  # a rounding to int16 or float16 can fall the other way
FEATURES = {
    "default": {},
    "slaney": {
        "taper": "hann",
        "filters": "slaney",
        "centred": True,
        "magnitude": True,
        "floor_db": -50,
        "recorded_level": True,
        "scaling": "decibels",
    },
    "noise_floor": {"level": "noise_floor"},
    "htk": {"taper": "hamming", "filters": "htk", "window_seconds": 0.051, "scaling": "range"},
}


def tuning(filter, mask="hard"):
    choice = Choice(score_type="frames", filter=filter, mask=mask, threshold=0.55)
    return Tuning(
        hop_seconds=0.04,
        tag_thresholds=dict.fromkeys(DATA_SPEC.classes, 0.3),
        tag_f1=dict.fromkeys(DATA_SPEC.classes),
        choices={"collar_f1": dict.fromkeys(DATA_SPEC.classes, choice)},
    )


MEDIANS = tuning(Median(seconds=0.2))


def test_a_class_without_a_mask_needs_no_tag():
    label = DATA_SPEC.classes[0]
    assert median_decoding(MEDIANS, label)["tag_threshold"] == 0.3
    assert median_decoding(tuning(Median(seconds=0.2), "none"), label)["tag_threshold"] == 0


def random_ensemble(**features):
    data_spec = DATA_SPEC.model_copy(update={"features": DATA_SPEC.features.model_copy(update=features)})
    sizes = BiCrnnSizes(conv2d=(4, 8), projection=8, gru=8).model_dump()
    network_spec = NetworkSpec(architecture="bicrnn", sizes=sizes, bands=16, classes=2, hop_seconds=0.02)
    torch.manual_seed(0)
    weights = torch.nn.ModuleList([network_spec.build()]).state_dict()
    for name, value in weights.items():
        if "running" in name:
            value.uniform_(0.5, 1.5)
        elif "output" in name:  # so that the scores vary widely around 0.5
            value.normal_(0, 1 if "weight" in name else 0.1)
    return Ensemble(EnsembleMetadata(data_spec=data_spec, members=(network_spec,)), weights)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @cache
    def export(name):
        ensemble, path = random_ensemble(**FEATURES[name]), tmp_path_factory.mktemp(name) / "detector.onnx"
        boxes = tuning(Sebb(seconds=0.32)).model_copy(update={"median_choices": MEDIANS.of("collar_f1")})
        save_onnx(path, Detector(ensemble, boxes))
        return ensemble, onnxruntime.InferenceSession(path), path

    return export


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr(
        "sedlib.inference.ensemble.reduced_precision", lambda _: torch.autocast("cpu", enabled=False)
    )


def sounds(samples, seed=0):
    """Tones that come and go, over noise and an offset."""
    rng, time = np.random.default_rng(seed), np.arange(samples) / RATE
    tones = sum(
        np.sin(2 * np.pi * rng.uniform(60, 450) * time) * (np.sin(rng.uniform(1, 4) * time + phase) > 0.3)
        for phase in range(3)
    )
    return (0.2 * tones + 0.01 * rng.standard_normal(samples) + 0.05).astype(np.float32)


def compared(ensemble, session, batch):
    """Onnxruntime's frame scores, once they and its tags have matched ours."""
    frames, tags = session.run(["frames", "tags"], {"audio": np.stack(batch)})
    windows = [Window.normalised(0, audio) for audio in batch]
    ours = np.stack(list(ensemble.score_audio(windows, ["frames", "tags"])))
    np.testing.assert_allclose(frames, ours[:, 0].swapaxes(1, 2), atol=TOLERANCE, strict=True)
    np.testing.assert_allclose(tags, ours[:, 1, :, 0], atol=TOLERANCE, strict=True)
    return frames


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("clips", [1, 3])
def test_scores_are_ours_at_any_length(exported, name, clips):
    ensemble, session, _ = exported(name)
    shortest = ensemble.front_end.window // 2 + 1 if ensemble.front_end.settings.centred else 1
    for samples in (shortest, 39, 40, 41, 61, 80, 81, 199, 401, 3333, 9999, 10_000):
        frames = compared(ensemble, session, [sounds(samples, seed) for seed in range(clips)])
    assert frames.std(1).min() > 10 * TOLERANCE


@pytest.mark.parametrize("name", FEATURES)
@pytest.mark.parametrize("samples", [3000, 10_000])
def test_only_blank_windows_score_zero(exported, name, samples):
    noise = np.random.default_rng(0).standard_normal(samples, np.float32)
    click = np.zeros(samples, np.float32)
    click[500:502] = 0.5, -0.5  # amid digital silence
    batch = [0 * noise, 1e-4 * noise, 1e-3 * sounds(samples), 0.1 * noise, click]
    frames = compared(*exported(name)[:2], batch)
    assert not frames[:2].any() and frames[3:].all()
    assert frames[2].all() or name == "slaney"  # whose floor hides the faint tones


def test_the_file_is_plain_onnx_and_describes_itself(exported):
    _, session, path = exported("default")
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert [(one.domain, one.version) for one in model.opset_import] == [("", 18)]
    assert [node.op_type for node in model.graph.node if node.op_type in ("GRU", "Loop")] == ["GRU"] * 2
    assert b".py" not in path.read_bytes() and path.stat().st_size < 60_000
    assert {one.name: one.shape for one in session.get_inputs() + session.get_outputs()} == {
        "audio": ["batch", "samples"],
        "frames": ["batch", "frames", 2],
        "tags": ["batch", 2],
    }
    info = {one.key: json.loads(one.value) for one in model.metadata_props}
    assert info["classes"] == list(DATA_SPEC.classes)
    assert (info["sample_rate"], info["window_samples"], info["frame_seconds"]) == (RATE, 10_000, 0.04)
    assert info["tuned_decoding"]["low"]["filter"]["kind"] == "csebb"
    assert info["median_decoding"]["low"]["median_frames"] == 5


@pytest.mark.parametrize("seconds", [3.33, 35])
def test_the_recipe_in_the_docs_finds_our_events(exported, tmp_path, seconds):
    ensemble, _, path = exported("default")
    page = (CHECKOUT / "docs/detecting.md").read_text()
    recipe = re.search(r"```python\n(# detect_onnx.py.*?)```", page, re.S)[1]
    soundfile.write(tmp_path / "a.wav", sounds(round(seconds * RATE)), RATE, "PCM_16")
    bare = "import sys; sys.modules.update(torch=None, sedlib=None, onnx=None, scipy=None)\n"
    output = subprocess.check_output(
        [sys.executable, "-c", bare + recipe, path, tmp_path / "a.wav"], text=True
    )
    events = Detector(ensemble, MEDIANS)(tmp_path / "a.wav")
    assert events
    assert sorted(output.splitlines()) == sorted(f"{e.onset:.3f}\t{e.offset:.3f}\t{e.label}" for e in events)


def test_a_detector_with_taggers_is_refused(tmp_path):
    detector = tone_detector()
    with pytest.raises(InputError, match="taggers"):
        save_onnx(tmp_path / "detector.onnx", detector)
    assert not list(tmp_path.iterdir())
