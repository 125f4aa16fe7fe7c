"""Store the pretrained encoder."""

from pathlib import Path

from sedlib.config.audio import AudioSettings
from sedlib.pipeline.job import run
from sedlib.pretrained.encoders import fetch_encoder
from sedlib.weights import save_weights


def main(source: str, layers: int | None, hop_seconds: float, audio: AudioSettings, encoder: Path) -> None:
    save_weights(encoder, "encoder", *fetch_encoder(source, layers, hop_seconds, audio))


run(main)
