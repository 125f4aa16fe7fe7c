"""The first model: two small networks, each of which scores the moments that the other learned from."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from sedlib.inference.first_model.moments import BANDS, NEIGHBOURS, Excerpt, Moments, described
from sedlib.training.targets import TAGGED, UNKNOWN

MOST_MOMENTS = 100_000  # that a network learns from: so many with a class, and so many without
STEPS, BATCH, WIDTH, RATE = 500, 256, 128, 0.005
NOISE = 0.4  # on the inputs, or the networks learn single moments by heart
Weighting = Callable[[Tensor], Tensor]
"""From the spectra (moments, bands) to how often each moment comes up in training."""


def by_loudness(spectra: Tensor) -> Tensor:
    return 1 + around_one(spectra.amax(1) ** 4)


def by_salience(spectra: Tensor) -> Tensor:
    """Without times, calls are sought where some bands stand out. A mere change of level is seldom one."""
    return 0.1 + around_one((spectra.amax(1) - spectra.median(1).values) ** 4)


def around_one(values: Tensor) -> Tensor:
    return values / values.mean().clamp(min=1e-9)


class FirstModel:
    """It trains in seconds and is rough, but no moment is scored by a network that has seen it."""

    def __init__(
        self,
        excerpts: Sequence[Excerpt],
        classes: Sequence[str],
        seconds: float,
        weighting: Weighting = by_loudness,
    ) -> None:
        """`seconds` is the length of a moment. A tag counts for every moment of its excerpt."""
        self.classes, self.seconds, self.networks = classes, seconds, []
        for fold in 0, 1:
            others = [one for one in excerpts if one.fold != fold] or excerpts
            chosen = self.some_of([one for one in others if one.clip.tags])
            chosen += self.some_of([one for one in others if not one.clip.tags])
            moments = [Moments(one, seconds) for one in chosen]
            targets = [own.targets(one.clip, classes) for one, own in zip(chosen, moments, strict=True)]
            self.networks.append(fit(moments, torch.from_numpy(np.vstack(targets)), weighting))

    def some_of(self, excerpts: list[Excerpt]) -> list[Excerpt]:
        """Evenly spread, with at most MOST_MOMENTS moments."""
        moments = sum(one.end - one.fresh for one in excerpts) / self.seconds
        return excerpts[:: int(moments // MOST_MOMENTS) + 1]

    @torch.no_grad()
    def __call__(self, excerpt: Excerpt) -> tuple[Moments, np.ndarray]:
        """The excerpt's moments, and their logits (moments, classes + 1). The last are for any class."""
        moments = Moments(excerpt, self.seconds)
        return moments, self.networks[excerpt.fold](described(moments.spectra, moments.places)).numpy()


@torch.enable_grad()
def fit(moments: Sequence[Moments], targets: Tensor, weighting: Weighting) -> nn.Module:
    spectra = torch.cat([one.spectra for one in moments])
    starts = np.cumsum([0, *(len(one.spectra) for one in moments[:-1])]).tolist()
    places = torch.cat([start + one.places for start, one in zip(starts, moments, strict=True)])
    present, known = targets >= TAGGED, targets != UNKNOWN
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        layers = nn.Linear(len(NEIGHBOURS) * BANDS, WIDTH), nn.ReLU(), nn.Linear(WIDTH, targets.shape[1])
        drawn = torch.multinomial(
            chances(weighting(spectra[places]), present[:, :-1]), STEPS * BATCH, replacement=True
        )
    network, generator = nn.Sequential(*layers), torch.Generator().manual_seed(0)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for step, batch in enumerate(drawn.view(STEPS, BATCH)):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        inputs = described(spectra, places[batch])
        logits = network(inputs + NOISE * torch.randn(inputs.shape, generator=generator))
        F.binary_cross_entropy_with_logits(logits, present[batch].float(), known[batch].float()).backward()
        optimiser.step()
        optimiser.zero_grad()
    return network


def chances(weights: Tensor, present: Tensor) -> Tensor:
    """Half of the drawn moments hold a class, all classes alike."""
    class_totals = (weights @ present.float()).clamp(min=1)
    positive, negative = weights * (present / class_totals).sum(1), weights * ~present.any(1)
    return positive / positive.sum().clamp(min=1e-9) + negative / negative.sum().clamp(min=1e-9)
