from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from scipy.special import expit
from stand_ins import RATE, render
from torch import nn

from sedlib import Detector, InputError
from sedlib.config.systems import Cnn14Sizes
from sedlib.data.records import Clip, Event
from sedlib.data.scores import load_scores
from sedlib.models.cnn14 import Cnn14
from sedlib.models.last_layer import frame_vectors, watch_last_layers
from sedlib.models.layers import OutputLayer

RELEASED = Path(__file__).parents[1] / "released/version1"
AUDIO = render(Clip((Event(1, 3, "high"), Event(8, 21, "low"))), 23.31) / 2


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "get_capabilities", dict)


def test_scores_are_probabilities_on_a_grid(detector):
    scores = detector.scores(AUDIO, RATE)
    assert scores.classes == ("high", "low") and scores.values.shape == (1166, 2)
    np.testing.assert_allclose(scores.times, np.arange(1166) * 0.02)
    assert 0 <= scores.values.min() < scores.values.max() <= 1
    for column, (onset, offset) in zip(scores.values.T, [(1, 3), (8, 21)], strict=True):
        assert scores.times[column > 0.5][[0, -1]] == pytest.approx([onset, offset], abs=0.06)


def test_scores_are_the_workflows_raw_ones_whatever_the_filter():
    detector, raw = Detector.load(RELEASED / "compact.sed"), load_scores(RELEASED / "raw.h5")["frames"]
    clips, rate = soundfile.read(RELEASED / "recording.flac", 48_000, dtype="float32")
    scores = detector.scores(list(clips.reshape(3, -1)), rate)
    assert detector.tuning.csebb_classes
    np.testing.assert_allclose(np.vstack([one.values for one in scores.values()]).T, raw.values, atol=1e-4)


def test_each_class_has_the_scores_of_its_own_context():
    detector = Detector.load(RELEASED / "fbcrnn_ensemble.sed")

    def scores(*contexts):
        choices = {
            name: choice.model_copy(update={"score_type": f"context_{seconds}"})
            for (name, choice), seconds in zip(detector.tuning.of("collar_f1").items(), contexts, strict=True)
        }
        tuning = detector.tuning.model_copy(update={"choices": {"collar_f1": choices}})
        return Detector(detector.ensemble, tuning).scores(RELEASED / "recording.flac").values

    short, long, mixed = scores(*[0.1] * 5), scores(*[0.5] * 5), scores(0.5, 0.1, 0.1, 0.5, 0.1)
    assert abs(short - long).max() > 0.001
    np.testing.assert_allclose(mixed, np.where([1, 0, 0, 1, 0], long, short), atol=1e-6)


@pytest.mark.parametrize("method", ["scores", "embeddings"])
def test_they_take_what_a_call_takes(detector, method, tmp_path):
    def values(answer):
        return getattr(answer, "values", answer)

    analyse = getattr(detector, method)
    soundfile.write(tmp_path / "a.wav", np.stack([AUDIO * 0, AUDIO], 1), RATE, "FLOAT")
    (tmp_path / "b.wav").write_text("no audio")
    with pytest.warns(UserWarning, match="skipped b.wav"):
        found = analyse(tmp_path, channel=2)
    assert (list(found), list(found.failed)) == (["a.wav"], ["b.wav"])
    np.testing.assert_array_equal(values(found["a.wav"]), values(analyse(torch.tensor(AUDIO), RATE)))
    assert not values(analyse(tmp_path / "a.wav", channel=1)).any()
    assert len(values(analyse(AUDIO[:1], RATE))) == 1
    with pytest.raises(InputError, match="give its sample rate"):
        analyse(AUDIO)
    with pytest.raises(InputError, match="counted from 1"):
        analyse(AUDIO, RATE, channel=0)


def test_embeddings_are_stitched_like_scores(detector):
    """Each class has one hidden unit, which reads the band of its tone."""
    vectors, scores = detector.embeddings(AUDIO, RATE), detector.scores(AUDIO, RATE)
    assert vectors.shape == (len(scores.times), 2) and vectors.dtype == np.float32
    logits = detector.ensemble.members[0].parts[-1].output(torch.from_numpy(vectors)).numpy()
    np.testing.assert_array_equal(logits > 0, scores.values > 0.5)


def through(layer, vectors):
    return expit(vectors @ layer.weight.numpy().T + layer.bias.numpy())


@pytest.mark.parametrize(
    "system", ["baseline", "best", "compact", "fbcrnn_ensemble", "tcsed_ensemble", "xie_system3"]
)
def test_the_last_layers_turn_the_embeddings_of_a_window_into_its_scores(system):
    detector = Detector.load(RELEASED / f"{system}.sed")
    for member in detector.ensemble.members:
        member.scale_by_tags = False  # which CBAM-T does after its last layer
    audio, rate = soundfile.read(RELEASED / "recording.flac", 14_500, dtype="float32")
    vectors, scores = detector.embeddings(audio, rate), detector.scores(audio, rate).values
    layers = [
        layer
        for member in detector.ensemble.members
        for name, layer in member.named_modules()
        if isinstance(layer, OutputLayer) and name != "attention"
    ]
    *edges, width = np.cumsum([layer.in_features for layer in layers])
    assert vectors.shape == (len(scores), width)
    rebuilt = np.mean(list(map(through, layers, np.split(vectors, edges, 1))), 0)
    if system in ("best", "compact"):  # a vector serves two frames
        rebuilt = rebuilt[::2].reshape(-1, 5)[: len(scores)]
    types = [choice.score_type for choice in detector.tuning.of("collar_f1").values()]
    commonest = np.array(types) == max(types, key=types.count)
    np.testing.assert_allclose(rebuilt[:, commonest], scores[:, commonest], atol=1e-5)


def test_threads_get_their_own_embeddings(detector):
    clips = [np.roll(AUDIO, 1000 * shift) for shift in range(12)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(detector.embeddings, clips, [RATE] * 12))
    np.testing.assert_allclose(together, [detector.embeddings(clip, RATE) for clip in clips], atol=1e-6)


def test_a_taggers_vector_serves_every_frame():
    network = Cnn14(16, 3, Cnn14Sizes(blocks=(4, 8))).eval()
    with watch_last_layers(network, 3) as calls:
        logits = network(torch.randn(2, 20, 16), torch.tensor([20, 20]))
    torch.testing.assert_close(network.output(frame_vectors(calls, 10)), logits[:, None].expand(2, 10, 3))


@pytest.mark.parametrize("head", [nn.Linear(7, 3), nn.Conv1d(7, 3, 1)])
def test_plain_layers_are_found_among_others(head):
    first, attention, tagger = nn.Linear(3, 3), nn.Linear(7, 1), nn.Linear(7, 3)
    network, hidden = nn.ModuleList([head, first, attention, tagger]), torch.randn(2, 5, 7)
    with watch_last_layers(network, 3) as calls:
        first(torch.randn(2, 5, 3))
        head(hidden.mT if isinstance(head, nn.Conv1d) else hidden)
        tagger((attention(hidden) * hidden).sum(1))
    assert torch.equal(frame_vectors(calls, 5), hidden)
    assert not head._forward_pre_hooks


def test_a_network_without_a_known_last_layer_says_what_to_do():
    with watch_last_layers(network := nn.GRU(4, 3), 3) as calls:
        network(torch.randn(2, 5, 4))
    with pytest.raises(InputError, match="OutputLayer"):
        frame_vectors(calls, 5)
