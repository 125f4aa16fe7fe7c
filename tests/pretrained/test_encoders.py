import json
from types import SimpleNamespace

import huggingface_hub
import numpy as np
import pytest
import safetensors.torch
import torch
from tiny_encoders import write_encoder

from sedlib.config.audio import AudioSettings
from sedlib.models.encoder import regrid
from sedlib.models.network import NetworkSpec
from sedlib.models.pretrained import hub
from sedlib.models.pretrained.encoders import fetch_encoder
from sedlib.models.weights import load_weights, save_weights
from sedlib.util.errors import InputError

FAMILIES = "ast", "whisper", "wav2vec2"
SAMPLES = np.random.default_rng(0).integers(-20_000, 20_000, 96_000).astype(np.int16)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("encoders")


@pytest.fixture(scope="module")
def originals(folder):
    return {family: write_encoder(folder / family, family) for family in FAMILIES}


def load(folder, layers=None, hop=0.08, **audio):
    """Through a file, and built as a detector builds it."""
    save_weights(
        folder.with_suffix(".st"), "encoder", *fetch_encoder(str(folder), layers, hop, AudioSettings(**audio))
    )
    network_spec, weights = load_weights(folder.with_suffix(".st"), "encoder", NetworkSpec)
    with torch.device("meta"):
        encoder = network_spec.build()
    encoder.load_state_dict(weights, assign=True)
    return encoder


def test_steps_average_the_tokens_by_the_time_that_they_share():
    values, centres = torch.tensor([[1.0], [2], [6]]), torch.tensor([0.25, 0.75, 1.75])
    assert regrid(values, centres, 3).flatten().tolist() == [1.5, 5, 6]


@pytest.mark.parametrize(
    ("family", "hop", "shares"),
    [("whisper", 0.02, (0.5, 0.5)), ("wav2vec2", 0.02, (0.1234, 0.8766)), ("ast", 0.1, (0.375, 0.625))],
)
def test_embeddings_are_the_models_own_output_at_the_right_times(folder, originals, family, hop, shares):
    """A step lies between two tokens. Their centres are at 0, 12.5 and 87.5 ms, and then a hop apart."""
    original, extractor = originals[family]
    inputs = extractor(SAMPLES[:32_000] / 32767, sampling_rate=16_000, return_tensors="pt")
    tokens = original(**inputs).last_hidden_state[0]
    tokens = tokens[2:].view(3, 20, 8).mean(0) if family == "ast" else tokens
    expected = (shares[0] * tokens[:-1] + shares[1] * tokens[1:])[:15]
    found = load(folder / family, hop=hop, clip_seconds=30).extract(SAMPLES[:32_000])
    np.testing.assert_allclose(found[0 if family == "whisper" else 1 :][:15], expected, atol=4e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_any_length_and_rate_gives_an_embedding_for_each_step_begun(folder, originals, family):
    encoder = load(folder / family, layers=1, sample_rate=8000, clip_seconds=6)
    assert not any(".layers.1." in name for name in encoder.state_dict())
    for samples, steps in (1, 1), (640, 1), (641, 2), (48_000, 75):
        found = encoder.extract(SAMPLES[:samples])
        assert found.shape == (steps, 8)
        assert np.isfinite(found).all() and found.any(1).all()


def test_a_window_longer_than_the_model_takes_is_heard_in_pieces(folder, originals):
    encoder = load(folder / "ast")
    pieces = [encoder.extract(piece)[1:-1] for piece in np.split(SAMPLES, 3)]
    np.testing.assert_allclose(encoder.extract(SAMPLES).reshape(3, 25, 8)[:, 1:-1], pieces, atol=2e-3)


def test_a_description_cannot_choose_the_code_that_runs(folder, originals):
    network_spec, _ = fetch_encoder(str(folder / "ast"), None, 0.08, AudioSettings())
    network_spec.sizes["config"] |= {"_attn_implementation": "other", "auto_map": {"AutoModel": "own.Model"}}
    config = network_spec.build().config
    assert (config._attn_implementation, hasattr(config, "auto_map")) == ("sdpa", False)


def test_what_is_wrong_with_a_folder_is_named(tmp_path):
    def refused(cause, layers=None):
        with pytest.raises(InputError, match=f"encoder.name: cannot load .*{cause}"):
            fetch_encoder(str(tmp_path), layers, 0.08, AudioSettings())

    write_encoder(tmp_path, "ast")
    refused("has 2 layers, but encoder.layers is 3", layers=3)
    safetensors.torch.save_file({"other": torch.ones(1)}, tmp_path / "model.safetensors", {"format": "pt"})
    refused("weights are missing")
    (tmp_path / "model.safetensors").write_text("cut short")
    refused("header")
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "bert"}))
    refused("model type 'bert'")
    with pytest.raises(InputError, match="there is no such folder"):
        fetch_encoder(str(tmp_path / "absent"), None, 0.08, AudioSettings())


AST_LAYER_NAMES = {
    "encoder.layer.{}.attention.attention.query": "layers.{}.attention.q_proj",
    "encoder.layer.{}.attention.attention.key": "layers.{}.attention.k_proj",
    "encoder.layer.{}.attention.attention.value": "layers.{}.attention.v_proj",
    "encoder.layer.{}.attention.output.dense": "layers.{}.attention.o_proj",
    "encoder.layer.{}.intermediate.dense": "layers.{}.mlp.fc1",
    "encoder.layer.{}.output.dense": "layers.{}.mlp.fc2",
    "encoder.layer.{}.layernorm_before": "layers.{}.layernorm_before",
    "encoder.layer.{}.layernorm_after": "layers.{}.layernorm_after",
}
"""In transformers 5.0 and 5.27."""


@pytest.mark.parametrize("direction", [1, -1])
def test_weights_load_under_the_names_of_either_transformers(folder, originals, direction):
    network_spec, weights = fetch_encoder(str(folder / "ast"), None, 0.08, AudioSettings())
    for pair in AST_LAYER_NAMES.items():
        for layer in range(2):
            before, after = (name.format(layer) for name in pair[::direction])
            weights = {name.replace(before, after): value for name, value in weights.items()}
    networks = torch.nn.ModuleList([network_spec.build()])
    networks.load_state_dict({f"0.{name}": value for name, value in weights.items()})
    np.testing.assert_array_equal(networks[0].extract(SAMPLES), load(folder / "ast").extract(SAMPLES))


def test_a_hub_model_counts_by_its_commit_and_offline_by_the_stored_one(folder, originals, monkeypatch):
    def found(commit, name="lab/model", revision="main"):
        def model_info(*_, **__):
            if commit is None:
                raise ConnectionError
            return SimpleNamespace(sha=commit)

        monkeypatch.setattr(huggingface_hub, "model_info", model_info)
        hub._commit_on_hub.cache_clear()
        return hub.find_origin(name, revision, folder / "stored")

    assert found(None).commit is None
    first = found("a1")
    stored = fetch_encoder(str(folder / "ast"), 1, 0.08, AudioSettings(), first)
    save_weights(folder / "stored", "encoder", *stored)
    assert (first.commit, found("b2").commit, found(None)) == ("a1", "b2", first)
    assert found(None, name="lab/other").commit is found(None, revision="v2").commit is None
