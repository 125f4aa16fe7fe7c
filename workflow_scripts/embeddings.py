"""Store a set's embeddings."""

from pathlib import Path

from sedlib.data.stores import Store, write_features
from sedlib.jobs.devices import job_device
from sedlib.jobs.job import run
from sedlib.models.encoder import build
from sedlib.models.network import NetworkSpec
from sedlib.models.weights import load_weights
from sedlib.util.progress import track


def main(audio: Path, encoder: Path, embeddings: Path) -> None:
    store, (network_spec, weights) = Store(audio), load_weights(encoder, "encoder", NetworkSpec)
    network = build(network_spec)
    network.load_state_dict(weights)
    windows = track(range(len(store.index)), f"{embeddings}: windows")
    with job_device() as device:
        network.to(device)
        write_features(embeddings, (network.extract(store[window]) for window in windows), store.index)


run(main)
