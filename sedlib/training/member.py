"""One network in training: its updates, its validations and its checkpoint."""

import copy
import math
import time
import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from sedlib.config.section import Section
from sedlib.models.weights import (
    DataSpec,
    MemberMetadata,
    TrainedMember,
    ValidationRecord,
    load_weights,
    save_weights,
)
from sedlib.training.augment import Augmenter
from sedlib.training.curves import Curves
from sedlib.training.fast_path import FastPath
from sedlib.training.graphs import Draw
from sedlib.training.objectives import build_objective
from sedlib.training.objectives.own_loss import OwnLoss
from sedlib.training.optimiser import Optimiser, learning_rate
from sedlib.training.rehearsal import Rehearsal
from sedlib.training.spectral import SpectralAugmenter
from sedlib.training.task import Task
from sedlib.training.validation import Validation
from sedlib.util.errors import InputError
from sedlib.util.hardware import reduced_precision
from sedlib.util.speed_ups import SpeedUp, uses


class Diverged(InputError, FloatingPointError):
    """A loss that is not finite."""


class Position(Section):
    """How far a training has come."""

    step: int
    seconds: float
    history: tuple[ValidationRecord, ...]


def load_start(network: nn.Module, weights: Mapping[str, Tensor], name: str) -> bool:
    """Load the weights for which the network has a place, and tell whether they fill it."""
    places = network.state_dict()
    if weights and places.keys().isdisjoint(weights):
        raise InputError(
            f"{name}: none of the weights in start_from belongs to this network: "
            f"their names are like {next(iter(weights))!r}, and its own like {next(iter(places))!r}"
        )
    try:
        return not network.load_state_dict(weights, strict=False).missing_keys
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()
        raise InputError(f"{name}: the weights in start_from do not fit this network: {cause}") from None


class Member(nn.Module):
    """Its state dict is the whole state of the training."""

    loss: Tensor

    def __init__(
        self,
        task: Task,
        augmenter: Augmenter | SpectralAugmenter,
        validation: Validation,
        pretrained: Mapping[str, Tensor],
    ) -> None:
        """The network starts from those of the `pretrained` weights for which it has a place.

        If they fill it, they are kept unless the training does better on validation.
        """
        super().__init__()
        self.task, self.augmenter, self.validation = task, augmenter, validation
        self.step, self.seconds, self.clock = 0, 0.0, time.monotonic()
        self.history: list[ValidationRecord] = []
        self.curves: Curves | None = None
        self.device = device = augmenter.front_end.bank.device
        torch.default_generator.manual_seed(int(self.random(0).integers(2**63)))
        network = task.network_spec.build(task.own_class)
        continues = load_start(network, pretrained, task.name)
        own = {"own_loss": OwnLoss(task.own_loss)} if task.own_loss else {}
        self.objective = build_objective(task.objective, network, task.options | own).to(device)
        self.best = copy.deepcopy(self.objective.network).to(device).eval().requires_grad_(False)
        self.to_beat = validation(self.best, self.objective.score_type) if continues else 0.0
        self.optimiser = Optimiser.of(self.objective, task.recipe)
        self.loss = nn.Buffer(torch.zeros((), device=device))  # summed since the last validation
        self.stream = torch.cuda.Stream() if uses(SpeedUp.STREAMS, device.type) else None
        self.fast_path = FastPath(Rehearsal(self.objective, self.optimiser, self.loss), device, self.stream)

    @property
    def finished(self) -> bool:
        return self.step >= self.task.recipe.steps

    @property
    def kept_start(self) -> bool:
        return all(record.validation < self.to_beat for record in self.history)

    def random(self, step: int) -> np.random.Generator:
        return np.random.default_rng([self.task.seed, zlib.crc32(self.task.name.encode()), step])

    def advance(self) -> None:
        """Queue one update, and validate when that is due."""
        recipe, rng = self.task.recipe, self.random(self.step + 1)
        with torch.get_device_module(self.device).stream(self.stream):
            seed = int(rng.integers(2**63))
            self.optimiser.rate.fill_(learning_rate(recipe, self.step))
            draw, length = self.augmenter.draw(rng, self.step)
            self.fast_path(self.update, draw, length, seed)
            self.step += 1
            if self.step * recipe.validations % recipe.steps < recipe.validations:
                self.validate()

    def update(self, draw: Draw, length: int) -> None:
        batch = self.augmenter.apply(type(draw)(*(tensor.to(self.device) for tensor in draw)), length)
        with reduced_precision(self.device):
            loss = self.objective(batch)
        self.optimiser.minimise(loss)
        self.objective.after_update()
        self.loss += loss.detach()

    def validate(self) -> None:
        network, steps = self.objective.network, self.step - (self.history[-1].step if self.history else 0)
        loss = self.summed_loss() / steps
        score = self.validation(network.eval(), self.objective.score_type)
        network.train()
        if score >= max([self.to_beat, *(earlier.validation for earlier in self.history)]):
            self.best.load_state_dict(network.state_dict())
        rate = learning_rate(self.task.recipe, self.step - 1)
        self.history.append(
            ValidationRecord(step=self.step, rate=rate, loss=loss, validation=score, seconds=self.elapsed())
        )
        self.loss.zero_()
        if self.curves:
            self.curves.add(self.history[-1])

    def summed_loss(self) -> float:
        if not math.isfinite(loss := self.loss.item()):
            hint = " Or the fault lies in your own network or loss." if self.task.has_own_code else ""
            raise Diverged(
                f"{self.task.name}: the loss became {loss} by step {self.step}. "
                f"Lower learning_rate (now {self.task.recipe.learning_rate:g}) and run again; "
                f"finished work is kept.{hint}"
            )
        return loss

    def elapsed(self) -> float:
        return self.seconds + time.monotonic() - self.clock

    def save_checkpoint(self, path: Path) -> None:
        self.summed_loss()
        position = Position(step=self.step, seconds=self.elapsed(), history=tuple(self.history))
        save_weights(path, "checkpoint", position, self.state_dict())

    def resume(self, path: Path) -> None:
        position, state = load_weights(path, "checkpoint", Position)
        self.load_state_dict(state)
        self.step, self.seconds, self.history = position.step, position.seconds, list(position.history)

    def result(self, data_spec: DataSpec) -> TrainedMember:
        """With the weights that did best on validation."""
        metadata = MemberMetadata(
            data_spec=data_spec,
            network_spec=self.task.network_spec,
            history=tuple(self.history),
            kept_start=self.kept_start,
        )
        weights = {name: value.cpu() for name, value in self.best.state_dict().items()}
        return TrainedMember(metadata, weights, self.task.own_class)
