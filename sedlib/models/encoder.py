"""A frozen pretrained encoder from `transformers`: audio to embeddings on a regular grid."""

import math
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import soxr
import torch
from torch import Tensor

from sedlib.data.windows import FULL_SCALE
from sedlib.models.network import Network, NetworkSpec
from sedlib.util.errors import InputError
from sedlib.util.hardware import reduced_precision

try:
    import transformers
    from transformers.models.whisper.modeling_whisper import WhisperEncoder
except ImportError:
    raise InputError(
        "a pretrained encoder needs the package transformers: pip install 'sedlib-audio[encoders]'"
    ) from None


class Tokens(NamedTuple):
    """An encoder's output (tokens, width), and when the tokens lie, in samples."""

    values: Tensor
    first: float  # the centre of the first one
    hop: float


class Encoder(Network):
    """The spec's sizes hold the model's and its extractor's settings, and the audio's sample rate."""

    config_class: Any
    model_class: Any
    extractor_class: Any
    longest: int
    """The most samples that the model takes at once."""
    renamings: tuple[tuple[str, str], ...] = ()
    """Parts of its weights' names, in earlier and in later versions of `transformers`."""

    def __init__(self, network_spec: NetworkSpec) -> None:
        super().__init__()
        self.seconds, self.rate = network_spec.hop_seconds, network_spec.sizes["sample_rate"]
        settings = self.own_settings(network_spec.sizes["config"])
        self.config = self.config_class(**settings, attn_implementation="sdpa")
        self.model = self.model_class(self.config).eval()
        self.extractor = self.extractor_class(**network_spec.sizes["extractor"])

    @classmethod
    def own_settings(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """Those of the architecture. The ones common to all models can name code to fetch and run."""
        own = cls.config_class().to_dict().keys() - transformers.PretrainedConfig().to_dict().keys()
        return {key: value for key, value in settings.items() if key in own}

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *rest: Any) -> None:
        """Take weights under the names of any version. torch calls this before it loads the submodules."""
        own = {self.latest_name(name): name for name in self.state_dict(prefix=prefix)}
        for name in list(state_dict):
            state_dict[own.get(self.latest_name(name), name)] = state_dict.pop(name)
        super()._load_from_state_dict(state_dict, prefix, *rest)

    def latest_name(self, name: str) -> str:
        for earlier, later in self.renamings:
            name = name.replace(earlier, later)
        return name

    @torch.inference_mode()
    def extract(self, samples: np.ndarray) -> np.ndarray:
        """One window's (steps, width) embeddings as they are stored."""
        rate, audio = self.extractor.sampling_rate, samples.astype(np.float32) / FULL_SCALE
        steps = math.ceil(len(samples) / self.rate / self.seconds - 1e-9)
        audio = audio if rate == self.rate else soxr.resample(audio, self.rate, rate)
        values, centres, start = [], [], 0
        for piece in np.array_split(audio, max(1, -(-len(audio) // self.longest))):
            tokens = self.tokens(np.pad(piece, (0, max(0, rate // 10 - len(piece)))))
            count = min(len(tokens.values), max(1, math.ceil((len(piece) - tokens.first) / tokens.hop)))
            values.append(tokens.values[:count].float().cpu())
            centres.append(start + tokens.first + tokens.hop * torch.arange(count, dtype=torch.float64))
            start += len(piece)
        return regrid(torch.cat(values), torch.cat(centres) / rate / self.seconds, steps).half().numpy()

    def tokens(self, audio: np.ndarray) -> Tokens:
        raise NotImplementedError

    def run(self, audio: np.ndarray, **options: Any) -> Tensor:
        inputs = self.extractor(audio, sampling_rate=self.extractor.sampling_rate, **options)
        values = torch.from_numpy(np.asarray(inputs[self.extractor.model_input_names[0]], np.float32))
        device = self.model.device  # on a CPU it keeps float32, and so gives the published model's own output
        with reduced_precision(device) if device.type == "cuda" else nullcontext():
            return self.model(values.to(device)).last_hidden_state[0]


def regrid(values: Tensor, centres: Tensor, steps: int) -> Tensor:
    """The mean over each unit of time, where every moment belongs to the nearest of the `centres`."""
    borders = (centres[1:] + centres[:-1]) / 2
    begins, ends = (
        torch.cat(parts) for parts in ([torch.zeros(1), borders], [borders, torch.tensor([steps])])
    )
    step = torch.arange(steps)[:, None]
    return (ends.minimum(step + 1) - begins.maximum(step)).clamp(min=0).float() @ values


class Ast(Encoder):
    config_class, model_class = transformers.ASTConfig, transformers.ASTModel
    extractor_class = transformers.ASTFeatureExtractor
    renamings = (
        (".encoder.layer.", ".layers."),
        (".attention.query.", ".q_proj."),
        (".attention.key.", ".k_proj."),
        (".attention.value.", ".v_proj."),
        (".attention.output.dense.", ".attention.o_proj."),
        (".intermediate.dense.", ".mlp.fc1."),
        (".output.dense.", ".mlp.fc2."),
    )

    @property
    def longest(self) -> int:  # type: ignore[override]
        return 160 * self.config.max_length

    def tokens(self, audio: np.ndarray) -> Tokens:
        """Two class tokens come first, then patches by band and time. The bands are averaged."""
        config = self.config
        bands = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
        patches = self.run(audio)[2:].unflatten(0, (bands, -1))
        return Tokens(patches.mean(0), 200 + 80 * (config.patch_size - 1), 160 * config.time_stride)


class Whisper(Encoder):
    config_class, model_class = transformers.WhisperConfig, WhisperEncoder
    extractor_class = transformers.WhisperFeatureExtractor

    @property
    def longest(self) -> int:  # type: ignore[override]
        return 2 * self.extractor.hop_length * self.config.max_source_positions

    def tokens(self, audio: np.ndarray) -> Tokens:
        return Tokens(self.run(audio, max_length=self.longest), 0, 2 * self.extractor.hop_length)


class Wav2Vec2(Encoder):
    config_class, model_class = transformers.Wav2Vec2Config, transformers.Wav2Vec2Model
    extractor_class = transformers.Wav2Vec2FeatureExtractor
    longest = 320_000  # its attention grows with the square of the length

    def tokens(self, audio: np.ndarray) -> Tokens:
        hops = np.cumprod([1, *self.config.conv_stride])
        reach = (np.array(self.config.conv_kernel) - 1) @ hops[:-1]
        return Tokens(self.run(audio), reach / 2, hops[-1])


FAMILIES: dict[str, type[Encoder]] = {
    "audio-spectrogram-transformer": Ast,
    "whisper": Whisper,
    "wav2vec2": Wav2Vec2,
}


def build(network_spec: NetworkSpec) -> Encoder:
    return FAMILIES[str(network_spec.variant)](network_spec)
