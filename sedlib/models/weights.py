"""Tensors with a JSON description, in one safetensors file. Loading one runs no code."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

import safetensors
import safetensors.torch
from pydantic import BaseModel, Field, ValidationError
from torch import Tensor, nn

from sedlib.config.audio import AudioSettings, FeatureSettings
from sedlib.config.section import Section
from sedlib.models.front_end import FrontEnd, Statistics
from sedlib.models.network import NetworkSpec
from sedlib.util.errors import InputError
from sedlib.util.files import atomic

FORMAT_VERSION = 2  # version 1 lacks features.level, whose default is what it used
Description = TypeVar("Description", bound=BaseModel)


class DataSpec(Section):
    """What a network listens to and what it reports. The members of an ensemble share it."""

    classes: tuple[str, ...]
    audio: AudioSettings
    features: FeatureSettings
    statistics: Statistics

    def front_end(self) -> FrontEnd:
        return FrontEnd(self.audio.sample_rate, self.features, self.statistics)


class ValidationRecord(Section):
    """One validation during training."""

    step: int
    rate: float
    loss: float
    validation: float
    seconds: float


class MemberMetadata(Section):
    """The description of one trained network."""

    data_spec: DataSpec = Field(alias="signature")
    network_spec: NetworkSpec = Field(alias="blueprint")
    history: tuple[ValidationRecord, ...]
    kept_start: bool = False
    """Whether it has the weights that it started from, as no checkpoint did better."""


class TrainedMember(NamedTuple):
    """One trained network: what a member's file holds, and the class of an own network."""

    metadata: MemberMetadata
    weights: dict[str, Tensor]
    own_class: type[nn.Module] | None = None

    @classmethod
    def load(cls, path: str | os.PathLike) -> "TrainedMember":
        return cls(*load_weights(Path(path), "member", MemberMetadata))

    def __repr__(self) -> str:
        best = max((record.validation for record in self.history), default=0)
        return f"<TrainedMember: best validation F1 {best:.3f}>"

    @property
    def history(self) -> tuple[ValidationRecord, ...]:
        return self.metadata.history


def save_weights(path: Path, kind: str, description: BaseModel, tensors: Mapping[str, Tensor]) -> None:
    metadata = {
        "format": f"sedlib {kind}",
        "version": str(FORMAT_VERSION),
        "about": description.model_dump_json(),
    }
    # Copies, as safetensors refuses layers that share their weights.
    copies = {name: value.to("cpu", copy=True).contiguous() for name, value in tensors.items()}
    content = safetensors.torch.save(copies, metadata)
    with atomic(path) as partial:
        partial.write_bytes(content)


def load_weights(path: Path, kind: str, schema: type[Description]) -> tuple[Description, dict[str, Tensor]]:
    if not path.is_file():
        raise InputError(f"{path}: there is no such {kind} file")
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != f"sedlib {kind}":
                raise InputError(f"{path}: not a sedlib {kind} file")
            if int(metadata["version"]) > FORMAT_VERSION:
                raise InputError(f"{path}: written by a newer sedlib; upgrade to read it")
            return schema.model_validate_json(metadata["about"]), {
                key: file.get_tensor(key) for key in file.offset_keys()
            }
    except (safetensors.SafetensorError, ValidationError, KeyError, ValueError) as error:
        raise InputError(f"{path}: not a sedlib {kind} file, or a damaged one ({error})") from None
