"""Files of format version 1 give the answers that they gave when they were written.

Only version1/task.json may be edited: it is no stored format, but the settings of the checkpoint's training.
"""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import soundfile
import torch

from sedlib import Detector
from sedlib.data.labels import read_labels
from sedlib.data.scores import load_scores
from sedlib.data.stores import Store
from sedlib.decoding.choices import Tuning
from sedlib.decoding.decode import detect_events
from sedlib.inference.ensemble import Ensemble
from sedlib.training.clips import TrainingSet
from sedlib.training.pack import build_members
from sedlib.training.task import Task
from sedlib.training.validation import HeldOut

FILES = Path(__file__).parent / "version1"
RECORDING = FILES / "recording.flac"
ANSWERS = np.load(FILES / "answers.npz")
EVENTS = json.loads((FILES / "events.json").read_text())


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)


def assert_answers(detector, system):
    found = [[one.onset, one.offset, one.label, one.score] for one in detector(RECORDING)]
    assert found and found == [[*event, pytest.approx(score, abs=1e-3)] for *event, score in EVENTS[system]]
    scores = np.hstack(
        [chunk.values for chunk in next(detector.processed_scores(detector.windows([RECORDING])))]
    )
    np.testing.assert_allclose(scores, ANSWERS[system], atol=1e-3)


@pytest.mark.parametrize("system", EVENTS)
def test_a_detector_finds_the_same_events_also_once_saved_again(system, tmp_path):
    detector = Detector.load(FILES / f"{system}.sed", "cpu")
    assert_answers(detector, system)
    detector.save(tmp_path / "again.sed")
    assert_answers(Detector.load(tmp_path / "again.sed", "cpu"), system)


def test_a_member_and_its_tuning_make_the_same_detector():
    ensemble = Ensemble.of([FILES / "member.safetensors"])
    assert_answers(Detector(ensemble, Tuning.load(FILES / "tuning.json")), "compact")


@pytest.mark.parametrize("family", ["ast", "whisper", "wav2vec2"])
def test_an_encoder_gives_the_same_embeddings(family):
    ensemble = Ensemble.of([FILES / "member.safetensors"], encoder=FILES / f"{family}_encoder.safetensors")
    embeddings = ensemble.networks[-1].extract(Store(FILES / "audio.h5")[0])
    np.testing.assert_allclose(embeddings, ANSWERS[family], atol=5e-3)


def test_the_stores_still_follow_from_each_other():
    ensemble = Ensemble.of([FILES / "member.safetensors"])
    audio, features = Store(FILES / "audio.h5"), Store(FILES / "features.h5")
    assert len(audio.index) == 3
    for samples, peak, stored in zip(audio, audio.index.peak, features, strict=True):
        np.testing.assert_allclose(ensemble.front_end.extract(samples, peak), stored, atol=0.02)

    raw = load_scores(FILES / "raw.h5")
    for score_type, scores in ensemble.score_store(features, list(raw)).items():
        np.testing.assert_allclose(scores.values, raw[score_type].values, atol=1e-4)

    def spans(labels):
        return {name: {(e.onset, e.offset, e.label) for e in clip.events} for name, clip in labels.items()}

    found = spans(detect_events(raw, Tuning.load(FILES / "tuning.json")))
    assert any(found.values()) and found == spans(read_labels(FILES / "events.tsv"))


def test_a_checkpoint_resumes_to_the_same_weights():
    data_spec = Ensemble.of([FILES / "member.safetensors"]).metadata.data_spec
    features, labels = Store(FILES / "features.h5"), read_labels(FILES / "labels.tsv")
    task = Task.model_validate_json((FILES / "task.json").read_bytes())
    sets, held_out = [TrainingSet(features, labels)], HeldOut(features, labels)
    (member,) = build_members([task], data_spec, sets, held_out, torch.device("cpu"))
    member.resume(FILES / "training.checkpoint")
    assert member.step == 2
    while not member.finished:
        member.advance()
    np.testing.assert_allclose(member.objective.network.output.weight.detach(), ANSWERS["resumed"], atol=1e-4)


def test_the_onnx_file_agrees_with_the_stored_scores():
    session = onnxruntime.InferenceSession(FILES / "compact.onnx")
    clips = soundfile.read(RECORDING, 48_000, dtype="float32")[0].reshape(3, -1)
    frames, _ = session.run(None, {"audio": clips})
    np.testing.assert_allclose(np.vstack(frames).T, load_scores(FILES / "raw.h5")["frames"].values, atol=2e-3)
