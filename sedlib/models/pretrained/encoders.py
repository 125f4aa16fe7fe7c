"""Pretrained encoders from Hugging Face or a folder."""

import math
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor

from sedlib.config.audio import AudioSettings
from sedlib.models.encoder import FAMILIES, Whisper, transformers
from sedlib.models.network import NetworkSpec
from sedlib.models.pretrained.hub import Origin
from sedlib.util.errors import InputError

WHISPER_TOKENS_A_SECOND = 50
EXTRACTOR_KEYS = {
    *("sampling_rate", "feature_size", "do_normalize"),
    *("num_mel_bins", "max_length", "mean", "std", "hop_length", "n_fft"),
}


def fetch_encoder(
    name: str, layers: int | None, hop_seconds: float, audio: AudioSettings, origin: Origin | None = None
) -> tuple[NetworkSpec, dict[str, Tensor]]:
    """The description and the weights of the encoder alone, cut to `layers`. A hub model has an `origin`."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = str(Path(name).expanduser())
    revision = (origin.commit or origin.revision) if origin else "main"
    try:
        if name.startswith((".", "/", "~")) and not Path(source).is_dir():
            raise ValueError("there is no such folder")
        settings, _ = transformers.PretrainedConfig.get_config_dict(source, revision=revision)
        if (kind := settings.get("model_type")) not in FAMILIES:
            raise ValueError(f"its config.json has the model type {kind!r}, not one of {', '.join(FAMILIES)}")
        family = FAMILIES[kind]
        config = family.config_class(**family.own_settings(settings))
        depth_key = "encoder_layers" if family is Whisper else "num_hidden_layers"
        depth = getattr(config, depth_key)
        if layers and layers > depth:
            raise ValueError(f"it has {depth} layers, but encoder.layers is {layers}")
        setattr(config, depth_key, layers or depth)
        extractor = family.extractor_class.from_pretrained(source, revision=revision).to_dict()
        weights = read_weights(source, revision, family, config)
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise InputError(
            f"encoder.name: cannot load {name!r}: {str(error).splitlines()[0]}\n"
            "Give the name of an AST, Whisper or wav2vec2 model on Hugging Face, or a folder with its "
            "config.json, preprocessor_config.json and model.safetensors."
        ) from None
    if family is Whisper:  # it would pad every clip to 30 s
        needed = math.ceil(audio.clip_seconds * WHISPER_TOKENS_A_SECOND)
        config.max_source_positions = min(config.max_source_positions, needed)
        weights["embed_positions.weight"] = weights["embed_positions.weight"][:needed]
    sizes = {
        "config": family.own_settings(config.to_dict()),
        "extractor": {key: value for key, value in extractor.items() if key in EXTRACTOR_KEYS},
        "sample_rate": audio.sample_rate,
        "origin": origin and origin.model_dump(),
    }
    network_spec = NetworkSpec(
        architecture="encoder", variant=kind, sizes=sizes, bands=0, classes=0, hop_seconds=hop_seconds
    )
    return network_spec, {f"model.{key}": value for key, value in weights.items()}


def read_weights(source: str, revision: str, family: Any, config: Any) -> dict[str, Tensor]:
    loader: Any = transformers.WhisperModel if family is Whisper else family.model_class
    model, found = loader.from_pretrained(
        source, revision=revision, config=config, dtype=torch.float32, output_loading_info=True
    )
    unused = ("decoder.", "masked_spec_embed")
    if missing := sorted(key for key in found["missing_keys"] if not key.startswith(unused)):
        raise ValueError(f"{len(missing)} of its weights are missing, such as {missing[0]}")
    weights = (model.encoder if family is Whisper else model).state_dict()
    if "masked_spec_embed" in weights:  # unused, but drawn at random where the checkpoint lacks it
        weights["masked_spec_embed"].zero_()
    return weights
