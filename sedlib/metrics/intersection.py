"""Matching by overlap, as PSDS does (Bilen et al., ICASSP 2020)."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from sedlib.metrics.changes import CROSS, FALSE, HIT, Changes, falling_order, nonzero_steps, run_steps
from sedlib.metrics.runs import Runs, add_steps, count_steps, excused_runs, find_runs
from sedlib.metrics.timeline import Spans, Timeline, Track
from sedlib.metrics.unknown import Stretches
from sedlib.util.errors import InputError


@dataclass(frozen=True)
class Intersection:
    """Each value is a share of a length. 0 asks for any overlap at all."""

    dtc: float = 0.5
    """A detection is valid if true events of its class cover this much of it, and false otherwise."""
    gtc: float = 0.5
    """A true event is hit if valid detections cover this much of it."""
    cttc: float | None = None
    """A false detection is a cross-trigger on each class whose true events cover this much of it."""

    def __post_init__(self) -> None:
        for name, share in vars(self).items():
            if share is not None and not 0 <= share <= 1:
                raise InputError(f"{name} must be between 0 and 1, not {share}")

    def changes(self, track: Track, truth: Timeline, label: int) -> Changes:
        false, blocks = run_steps(track), truth.frame_blocks(track)
        cttc = np.nan if self.cttc is None else float(self.cttc)
        unknown, true = truth.stretches(label)
        covers, others = _judge_runs(
            track, blocks, truth.spans, unknown, true, label, float(self.dtc), cttc, false
        )
        order = falling_order(track.values[covers[0]])
        frames, events, seconds = (column[order] for column in covers)
        flips = _hit_flips(events, seconds, truth.spans, float(self.gtc))
        hits = nonzero_steps(HIT, flips, truth.span_blocks[events], frames)
        return Changes.of(track, nonzero_steps(FALSE, false, blocks), hits, tuple(others.T))

    def true_items(self, truth: Timeline, label: int) -> np.ndarray:
        return truth.span_blocks[truth.spans.labels == label]


@njit(cache=True, inline="always")
def _reaches(overlap: float, share: float, length: float) -> bool:
    """Compare in whole microseconds, as sed_scores_eval does."""
    return np.rint(overlap * 1e6) >= max(np.rint(share * length * 1e6), 1.0)


@njit(cache=True)
def _judge_runs(
    track: Track,
    blocks: np.ndarray,
    truth: Spans,
    unknown: Stretches,
    true: Stretches,
    label: int,
    dtc: float,
    cttc: float,
    false: np.ndarray,
) -> tuple[tuple[np.ndarray, np.ndarray, np.ndarray], np.ndarray]:
    """Take valid and excused runs out of `false`, which comes in counting all. A `cttc` of NaN is none.

    Returns the steps in how many seconds of each true event valid runs cover, and rows of further steps:
    cross-triggers, and the false detections of clips that have several blocks.
    """
    covers, others = [(0, 0, 0.0)][:0], [np.int32(0)][:0]
    bounds = np.searchsorted(truth.clips, np.arange(len(track.starts)))
    for clip in range(len(track.starts) - 1):
        begin, end = bounds[clip], bounds[clip + 1]
        own, own_end = _class_range(truth, begin, end, label)
        start, stop = track.starts[clip], track.starts[clip + 1]
        is_cut = start < stop and blocks[start] != blocks[stop - 1]
        has_unknown = unknown.starts[clip] < unknown.starts[clip + 1]
        if not (is_cut or has_unknown) and (begin == end or (own == own_end and np.isnan(cttc))):
            continue
        runs = find_runs(track, clip)
        valid = _covered_runs(runs, truth.onsets[own:own_end], truth.offsets[own:own_end], dtc)
        not_false = valid | excused_runs(runs, clip, unknown, true, dtc) if has_unknown else valid
        if is_cut:
            false[start:stop] = 0
            add_steps(runs, ~not_false, blocks[start:stop], FALSE, others)
        elif own < own_end or has_unknown:
            for frame, amount in enumerate(count_steps(runs, not_false)):
                false[start + frame] -= amount
        if own < own_end:
            _add_covers(runs, valid, truth.onsets[own:own_end], truth.offsets[own:own_end], own, covers)
        while begin < end and not np.isnan(cttc):
            other = truth.labels[begin]
            _, other_end = _class_range(truth, begin, end, other)
            if other != label:
                on_other = _covered_runs(
                    runs, truth.onsets[begin:other_end], truth.offsets[begin:other_end], cttc
                )
                add_steps(runs, on_other > not_false, blocks[start:stop], CROSS + other, others)
            begin = other_end
    return _columns(covers), np.array(others).reshape(-1, 4)


@njit(cache=True, inline="always")
def _class_range(truth: Spans, begin: int, end: int, label: int) -> tuple[int, int]:
    labels = truth.labels[begin:end]
    return begin + int(np.searchsorted(labels, label)), begin + int(np.searchsorted(labels, label + 1))


@njit(cache=True)
def _covered_runs(runs: Runs, onsets: np.ndarray, offsets: np.ndarray, share: float) -> np.ndarray:
    """Whether these events cover `share` of each run."""
    size = len(runs.onsets)
    covered = np.zeros(size, np.bool_)
    if len(onsets) == 0:
        return covered
    before = np.zeros(size + 1)  # seconds of the events in all earlier frames
    event, total = 0, 0.0
    for frame in range(size):
        while event < len(onsets) and onsets[event] < runs.offsets[frame]:
            total += max(min(offsets[event], runs.offsets[frame]) - max(onsets[event], runs.onsets[frame]), 0)
            if offsets[event] > runs.offsets[frame]:
                break
            event += 1
        before[frame + 1] = total
    for run in range(size):
        first, last = runs.first[run], runs.last[run]
        covered[run] = _reaches(
            before[last + 1] - before[first], share, runs.offsets[last] - runs.onsets[first]
        )
    return covered


@njit(cache=True)
def _add_covers(
    runs: Runs, valid: np.ndarray, onsets: np.ndarray, offsets: np.ndarray, first_event: int, covers: list
) -> None:
    """A frame covers its own time if its run is valid. A run that it joins may gain or lose its validity."""

    def add(frame: int, onset: float, offset: float, sign: int) -> None:
        event = np.searchsorted(offsets, onset, side="right")
        while event < len(onsets) and onsets[event] < offset:
            overlap = min(offsets[event], offset) - max(onsets[event], onset)
            covers.append((runs.start + frame, first_event + event, sign * overlap))
            event += 1

    for run in range(len(valid)):
        parent = runs.parent[run]
        if valid[run]:
            add(run, runs.onsets[run], runs.offsets[run], 1)
        if parent < len(valid) and valid[parent] != valid[run]:
            add(parent, runs.onsets[runs.first[run]], runs.offsets[runs.last[run]], 2 * valid[parent] - 1)


@njit(cache=True)
def _columns(rows: list) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    frames, counters = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    amounts = np.empty(len(rows))
    for index, row in enumerate(rows):
        frames[index], counters[index], amounts[index] = row
    return frames, counters, amounts


@njit(cache=True)
def _hit_flips(events: np.ndarray, seconds: np.ndarray, truth: Spans, gtc: float) -> np.ndarray:
    """+1 for each step in cover that makes its event a hit, -1 for each that undoes one."""
    covered, hit = np.zeros(len(truth.onsets)), np.zeros(len(truth.onsets), np.int8)
    flips = np.empty(len(events), np.int8)
    for step, event in enumerate(events):
        covered[event] += seconds[step]
        flips[step] = _reaches(covered[event], gtc, truth.offsets[event] - truth.onsets[event]) - hit[event]
        hit[event] += flips[step]
    return flips
