"""Matching on a grid of segments, each active if an event reaches into it (Mesaros et al., 2016)."""

from dataclasses import dataclass

import numpy as np

from sedlib.metrics.changes import Changes
from sedlib.metrics.timeline import Timeline, Track
from sedlib.metrics.unknown import TIE
from sedlib.util.errors import InputError

PER_CLIP = 2**40
"""A segment's number is its clip's times this, plus its place in the clip."""


@dataclass(frozen=True)
class Segments:
    seconds: float = 1.0

    def __post_init__(self) -> None:
        if not 0.001 <= self.seconds < np.inf:
            raise InputError(f"segments must last at least a millisecond, not {self.seconds} s")

    def changes(self, track: Track, truth: Timeline, label: int) -> Changes:
        track = truth.counted(track, label)
        frames, segments = self._reached(track.clips(), track.onsets, track.offsets)
        first = np.flatnonzero(np.diff(segments, prepend=-1))
        highest, segments = np.maximum.reduceat(track.values[frames], first), segments[first]
        true = np.isin(segments, self._true(truth, label))
        if not truth.unknown[label].is_empty:
            onsets = segments % PER_CLIP * self.seconds
            unknown = truth.unknown[label].seconds_of(segments // PER_CLIP, onsets, onsets + self.seconds)
            highest[(unknown > TIE) & ~true] = -np.inf
        return Changes.of_items(highest, self._blocks(segments, truth), true)

    def true_items(self, truth: Timeline, label: int) -> np.ndarray:
        return self._blocks(self._true(truth, label), truth)

    def _blocks(self, segments: np.ndarray, truth: Timeline) -> np.ndarray:
        return truth.blocks.of(segments // PER_CLIP, segments % PER_CLIP * self.seconds)

    def _true(self, truth: Timeline, label: int) -> np.ndarray:
        spans = truth.of_class(label)
        return np.unique(self._reached(spans.clips, spans.onsets, spans.offsets)[1])

    def _reached(
        self, clips: np.ndarray, onsets: np.ndarray, offsets: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Every pair of a span and a segment that it reaches into."""
        first = np.floor(np.round(np.maximum(onsets, 0) / self.seconds, 6)).astype(np.int64)
        lengths = np.maximum(np.ceil(np.round(offsets / self.seconds, 6)).astype(np.int64) - first, 0)
        spans = np.repeat(np.arange(len(first)), lengths)
        origins = clips.astype(np.int64) * PER_CLIP + first + lengths - np.cumsum(lengths)
        return spans, origins[spans] + np.arange(len(spans))
