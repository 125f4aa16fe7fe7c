"""Recordings as the first model hears them: a coarse spectrum of what stands out at each moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from sedlib.data.records import Clip, Labels
from sedlib.data.stores import Store
from sedlib.training.targets import TargetEncoder

BANDS = 48
NEIGHBOURS = torch.tensor([-4, -2, -1, 0, 1, 2, 4])  # the moments that describe the one in their middle
REACH = int(NEIGHBOURS.max())
FEWEST_MOMENTS = 16  # in a window
QUIET_SHARE = 0.2

LabelledSets = Mapping[str, tuple[Store, Labels]]
"""The features and labels of each set."""
Recording = tuple[str, str]
"""The set's name and the recording's."""


@dataclass(frozen=True)
class Excerpt:
    """A window of a recording."""

    store: Store
    window: int
    recording: Recording
    clip: Clip
    """Its labels, with times from its own start."""
    start: float
    fresh: float
    """Where the excerpt before it ends."""
    end: float
    fold: int
    """0 and 1 in turn. A network that learns from one fold scores the other."""


def excerpts_of(sets: LabelledSets) -> list[Excerpt]:
    """The fewest windows that cover the recordings."""
    excerpts: list[Excerpt] = []
    for name, (store, labels) in sets.items():
        spans, clips = list(store.index.spans()), store.index.cut_labels(labels).values()
        for window, ((number, start, end), clip) in enumerate(zip(spans, clips, strict=True)):
            recording = name, store.index.recordings[number]
            covered = excerpts[-1].end if excerpts and excerpts[-1].recording == recording else 0.0
            following = spans[window + 1 : window + 2]
            if not any(other == number and its_start <= covered for other, its_start, _ in following):
                excerpts.append(
                    Excerpt(store, window, recording, clip, start, covered, end, len(excerpts) % 2)
                )
    return excerpts


class Moments:
    """Those of one excerpt, less any that the excerpt before it holds."""

    def __init__(self, excerpt: Excerpt, seconds: float) -> None:
        """Each lasts about `seconds`. A band is measured against its own quiet moments."""
        log_mel, length = torch.from_numpy(excerpt.store[excerpt.window]).float(), excerpt.end - excerpt.start
        self.count = min(len(log_mel), max(FEWEST_MOMENTS, round(length / seconds)))
        self.seconds = length / self.count
        self.first = min(round((excerpt.fresh - excerpt.start) / self.seconds), self.count - 1)
        self.onsets = excerpt.start + np.arange(self.first, self.count) * self.seconds
        spectra = F.adaptive_avg_pool2d(log_mel[None], (self.count, BANDS))[0]
        floor = spectra.kthvalue(1 + int(QUIET_SHARE * self.count), 0).values
        self.spectra = F.pad((spectra - floor).clamp(min=0).log1p(), (0, 0, REACH, REACH))
        self.places = REACH + torch.arange(self.first, self.count)
        """Each moment's row in `spectra`."""

    def targets(self, clip: Clip, classes: Sequence[str]) -> np.ndarray:
        """(moments, classes + 1), as in training. The last column is for any class."""
        blank = np.zeros((self.count, len(classes)), np.uint8)
        states = TargetEncoder(classes, self.seconds).encode(clip, blank)[self.first :]
        return np.column_stack([states, states.max(1)])


def described(spectra: Tensor, places: Tensor) -> Tensor:
    """(moments, width): the spectra around each of the places."""
    return spectra[places[:, None] + NEIGHBOURS].flatten(1)
