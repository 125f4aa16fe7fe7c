"""Store the pretrained encoder."""

from pathlib import Path

from sedlib.config.audio import AudioSettings
from sedlib.jobs.job import run
from sedlib.models.pretrained.encoders import fetch_encoder
from sedlib.models.pretrained.hub import Origin
from sedlib.models.weights import save_weights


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
