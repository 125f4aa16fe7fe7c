"""Store the pretrained encoder."""

from pathlib import Path

from sedlib.config.audio import AudioSettings
from sedlib.pipeline.job import run
from sedlib.pretrained.encoders import fetch_encoder
from sedlib.pretrained.hub import Origin
from sedlib.weights import save_weights


def main(
    source: str,
    layers: int | None,
    hop_seconds: float,
    audio: AudioSettings,
    encoder: Path,
    origin: Origin | None = None,
) -> None:
    save_weights(encoder, "encoder", *fetch_encoder(source, layers, hop_seconds, audio, origin))


run(main)
