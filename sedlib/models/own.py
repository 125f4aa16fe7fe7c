"""A network that the user wrote: a plain torch module, from features to logits."""

import copy
import inspect
import json
import math
import os
from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from sedlib.config.best import OwnChoice
from sedlib.config.method import OWN
from sedlib.models.layers import whole_strides
from sedlib.models.network import FrameNetwork, NetworkSpec
from sedlib.util.errors import InputError
from sedlib.util.own_code import CodeFile, Definition, file_with, fingerprint_of, takes

Code = str | os.PathLike | type[nn.Module] | list[CodeFile]
"""Where an own network comes from: its file, the class itself, or one of a run's files."""


class OwnSizes(OwnChoice):
    """What weight files hold of an own network. None of it names a file or a module."""

    name: str = Field(pattern=r"^\w{1,200}$")
    fingerprint: str | None = None
    """Of its code at the training."""


class OwnNetwork(FrameNetwork):
    """The module gets whole windows, in float32, so a clip's scores do not depend on its batch."""

    def __init__(self, network_spec: NetworkSpec, own_class: type[nn.Module]) -> None:
        super().__init__()
        self.definition = Definition(own_class)
        self.classes, self.clip_frames = network_spec.classes, network_spec.clip_frames or 1
        arguments = {"bands": network_spec.bands, "classes": network_spec.classes}
        if network_spec.embeddings:
            if not (takes(own_class, "embedding_width") and takes(own_class.forward, "embeddings")):
                raise self.definition.error(
                    "the encoder feeds it, so __init__ must take `embedding_width` and forward `embeddings`"
                )
            arguments["embedding_width"] = network_spec.embeddings.width
        self.span = network_spec.embeddings.span if network_spec.embeddings else 1
        self.takes_frames = takes(own_class.forward, "frames")
        # Never on the meta device, where tensors that are no weights would be lost.
        with self.definition.mistakes(), torch.device("cpu"), torch.random.fork_rng(devices=[]):
            self.module = own_class(**arguments, **OwnSizes(**network_spec.sizes).options)
        self.stride = getattr(self.module, "stride", 1)
        if type(self.stride) is not int or self.stride < 1:
            raise self.definition.error(f"stride must be a whole number from 1 on, not {self.stride!r}")
        if any(map(nn.parameter.is_lazy, self.module.parameters())):
            raise self.definition.error("lazy layers cannot be trained here; give each layer its input size")

    @property
    def matrices(self) -> list[Tensor]:
        """In the order of their making, so that the last is as a rule the output layer's."""
        return [weight for weight in self.parameters() if weight.dim() > 1]

    def forward(self, features: Tensor, frames: Tensor, embeddings: Tensor | None = None) -> Tensor:
        """Logits (clips, frames / stride, classes)."""
        length = (features.shape[1] + self.stride - 1) // self.stride
        missing = torch.sym_max(0, self.clip_frames - features.shape[1])
        window = whole_strides(F.pad(features.float(), (0, 0, 0, missing)), self.stride)
        extras = {"frames": frames} if self.takes_frames else {}
        if embeddings is not None:
            extras["embeddings"] = self.by_frame(embeddings.float(), window.shape[1])
        with self.definition.mistakes(), torch.autocast(features.device.type, enabled=False):
            logits = self.module(window, **extras)
        wanted = window.shape[0], window.shape[1] // self.stride, self.classes
        if not (isinstance(logits, Tensor) and logits.shape == wanted):
            gave = tuple(logits.shape) if isinstance(logits, Tensor) else f"a {type(logits).__name__}"
            raise self.definition.error(
                f"forward gave {gave} for features {tuple(window.shape)}, but must give logits (clips, "
                f"frames / stride, classes) = {wanted}. If it pools frames, set its attribute `stride`."
            )
        return logits[:, :length].float()

    def by_frame(self, embeddings: Tensor, length: int) -> Tensor:
        """(clips, length, width): the embedding that covers each frame, and zeros past the last."""
        steps = (torch.arange(length, device=embeddings.device) / self.span).long()
        return F.pad(embeddings, (0, 0, 0, 1))[:, steps.clamp(max=embeddings.shape[1])]


def build(network_spec: NetworkSpec, own_class: type[nn.Module] | None) -> OwnNetwork:
    if own_class is None:
        raise ValueError("an own network cannot be built without its class")
    return OwnNetwork(network_spec, own_class)


def describe(network: Callable) -> tuple[type[nn.Module], OwnSizes]:
    """The class and what is stored of it, given the class or a `functools.partial` of it."""
    definition = Definition(network)
    require_network(definition)
    try:
        options = json.loads(json.dumps(definition.options, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise definition.error(
            f"its options are saved with it, so they must be plain values: {error}"
        ) from None
    fingerprint = fingerprint_of(definition.target)
    return definition.target, OwnSizes(name=definition.name, options=options, fingerprint=fingerprint)


def require_network(definition: Definition) -> None:
    if isinstance(definition.target, nn.Module):
        raise definition.error("give the class, not an instance; options go in functools.partial(CLASS, ...)")
    if not (inspect.isclass(definition.target) and issubclass(definition.target, nn.Module)):
        raise definition.error("a network must be a subclass of torch.nn.Module")


def own_sizes(network_specs: Sequence[NetworkSpec]) -> OwnSizes | None:
    """Of the own network among these, if there is one. The members of an ensemble share it."""
    return next((OwnSizes(**one.sizes) for one in network_specs if one.architecture == OWN), None)


def find_class(sizes: OwnSizes, code: Code) -> type[nn.Module]:
    """The class that was trained. Only the caller's `code` is run, and only a network is taken from it."""
    if isinstance(code, list | tuple):
        if not all(isinstance(one, CodeFile) for one in code):
            raise InputError(f"code={code!r}: give the one file that defines {sizes.name}, or the class")
        definition = Definition(file_with(sizes.name, sizes.fingerprint, code).load(sizes.name))
    elif isinstance(code, str | os.PathLike):
        definition = Definition(CodeFile(code).load(sizes.name))
    else:
        definition = Definition(code)
    require_network(definition)
    return definition.target


def has_changed(sizes: OwnSizes, own_class: type[nn.Module]) -> bool:
    """Since the training. That is not known of a class from a notebook."""
    now = fingerprint_of(own_class)
    return bool(sizes.fingerprint and now and now != sizes.fingerprint)


def try_out(network_spec: NetworkSpec, own_class: type[nn.Module]) -> None:
    """Make a step on noise, so that faults that no line of the user's raises are reported as theirs."""
    network, length = OwnNetwork(network_spec, own_class), network_spec.clip_frames or 1
    shape = network_spec.embeddings
    embeddings = torch.randn(2, math.ceil(length / shape.span), shape.width) if shape else None
    if not any(weight.requires_grad for weight in network.parameters()):
        raise network.definition.error("it has no weights to train")
    logits = network(torch.randn(2, length, network_spec.bands), torch.full((2,), length), embeddings)
    with network.definition.mistakes():
        logits.sum().backward()
        copy.deepcopy(network)
