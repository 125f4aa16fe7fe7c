import hashlib
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import torch

from sedlib.models.network import NetworkSpec
from sedlib.models.pretrained.cnn14 import download, read_checkpoint
from sedlib.util.errors import InputError

CONTENT = b"weights" * 1000
HASH = hashlib.sha256(CONTENT).hexdigest()


def official_state():
    """The official keys and shapes. Each tensor is one random number, repeated, so that the file is small."""
    shapes = {f"spectrogram_extractor.stft.conv_{part}.weight": (257, 1, 512) for part in ("real", "imag")}
    shapes |= {"logmel_extractor.melW": (257, 64), "fc1.weight": (2048, 2048), "fc1.bias": (2048,)}
    shapes |= {"fc_audioset.weight": (527, 2048), "fc_audioset.bias": (527,)}
    norms, before = {"bn0": 64}, 1
    for number, width in enumerate([64, 128, 256, 512, 1024, 2048], 1):
        shapes[f"conv_block{number}.conv1.weight"] = width, before, 3, 3
        shapes[f"conv_block{number}.conv2.weight"] = width, width, 3, 3
        norms[f"conv_block{number}.bn1"] = norms[f"conv_block{number}.bn2"] = before = width
    for name, width in norms.items():
        shapes |= {f"{name}.{part}": (width,) for part in ("weight", "bias", "running_mean", "running_var")}
    counters = {f"{name}.num_batches_tracked": torch.tensor(7) for name in norms}
    return {name: torch.rand(()).expand(shape) for name, shape in shapes.items()} | counters


def save(path, content, old_format=True):
    """As NumPy 1 pickled it."""
    torch.save(content, path, _use_new_zipfile_serialization=not old_format)
    if not zipfile.is_zipfile(path):
        path.write_bytes(path.read_bytes().replace(b"numpy._core", b"numpy.core"))
    return path


def network(architecture, **sizes):
    network_spec = NetworkSpec(
        architecture=architecture, sizes=sizes, bands=64, classes=10, hop_seconds=0.01, clip_frames=1000
    )
    with torch.device("meta"):
        return network_spec.build()


@pytest.mark.parametrize("old_format", [True, False])
def test_the_official_checkpoint_fills_all_but_the_new_layers(tmp_path, old_format):
    state = official_state()
    sampler = {"indexes": [np.arange(5), np.ones(3)], "queue": [np.int64(3)]}
    weights = read_checkpoint(save(tmp_path / "a.pth", {"model": state, "sampler": sampler}, old_format))
    unused = {name for name in state if name.startswith(("spec", "logmel", "fc_audio")) or "tracked" in name}
    assert {name.removeprefix("stem.") for name in weights} == state.keys() - unused
    assert all(
        value.flatten()[0] == state[name.removeprefix("stem.")].max() for name, value in weights.items()
    )
    tagger = network("cnn14").load_state_dict(weights, strict=False, assign=True)
    assert (tagger.missing_keys, tagger.unexpected_keys) == (["output.weight", "output.bias"], [])
    early = network("cbam", frozen=True)
    missing = early.load_state_dict(weights, strict=False, assign=True).missing_keys
    assert set(missing) == {name for name in early.state_dict() if not name.startswith("stem.")}


def test_a_wrong_checkpoint_is_named_with_the_way_to_the_right_one(tmp_path):
    class Touches:
        def __reduce__(self):
            return open, (str(tmp_path / "touched"), "w")

    (tmp_path / "text.pth").write_text("<html>")
    other = official_state() | {"bn0.weight": torch.ones(128)}
    for path, cause in [
        (tmp_path / "none.pth", "no such file"),
        (tmp_path / "text.pth", "not a checkpoint"),
        (save(tmp_path / "code.pth", {"model": Touches()}), "not a checkpoint"),
        (save(tmp_path / "other.pth", {"model": other}), r"lacks bn0.weight of shape \[64\]"),
    ]:
        with pytest.raises(InputError, match=f"(?s){path.name}: .*{cause}.*zenodo.*weights: random"):
            read_checkpoint(path)
    assert not (tmp_path / "touched").exists()


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(404 if self.path == "/gone" else 200)
            self.end_headers()
            self.wfile.write(CONTENT if self.path == "/whole" else CONTENT[:100])

    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_download_happens_once_unless_its_copy_is_damaged(server):
    path = download(f"{server.url}/whole", HASH)
    assert download(f"{server.url}/whole", HASH).read_bytes() == CONTENT
    assert len(server.requests) == 1
    path.write_bytes(b"damaged")
    assert download(f"{server.url}/whole", HASH).read_bytes() == CONTENT


@pytest.mark.parametrize(("name", "cause"), [("gone", "404"), ("cut", "SHA256 hash")])
def test_a_failed_download_leaves_nothing_and_says_what_to_do(server, tmp_path, name, cause):
    with pytest.raises(InputError, match=f"(?s){name}: .*{cause}.*weights: PATH"):
        download(f"{server.url}/{name}", HASH)
    assert not list((tmp_path / "sedlib").iterdir())
