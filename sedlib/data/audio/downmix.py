"""The mean of a recording's channels, in which a channel of opposite polarity is turned over first.

Polarity is judged by the phase at every frequency, a quarter of a second at a time. Levels would mislead:
a rumble or a click can outweigh all else, and one tone can reach spaced microphones in opposite phase.
A channel that is opposite in one band and in phase in another is left out.
"""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

SEGMENT_SECONDS = 0.25
FRAME = 512
SLOTS = 8  # a segment is judged by one frame from each
LOOKAHEAD = 2  # segments
KAISER_BETA = 16
LEAKAGE = 1e-11  # of a frame's highest power; the window's side lobes stay below this
TONE_BINS = 13  # more than one tone fills
LOW_BINS = slice(6, 54)  # above a rumble, and below where Vorbis puts all channels in phase
STEADY = 0.7  # the length of a bin's mean phasor
OPPOSITE = -0.95  # the cosine of its angle
MIRRORED = -1 + 1e-5  # a correlation that leaves the mean 50 dB down
AGREEING = 1 / 3  # a correlation that makes the sum twice as strong as the difference


def downmix(blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    """From float32 blocks of (channels, frames). The samples do not depend on the blocks' sizes."""
    size = SLOTS * FRAME * max(1, round(SEGMENT_SECONDS * rate / SLOTS / FRAME))
    held = None
    signs: list[np.ndarray] = []  # of the held segments, and of up to LOOKAHEAD before them
    judged = 0  # held segments that have a sign
    for block in blocks:
        if len(block) == 1:
            yield block[0]
            continue
        held = block if held is None else np.concatenate([held, block], axis=1)
        if (whole := held.shape[1] // size) > judged:
            _judge(held[:, judged * size : whole * size].reshape(len(held), whole - judged, size), signs)
            ready = max(0, whole - LOOKAHEAD)
            yield from _mix(held[:, : ready * size], signs, len(signs) - whole, size)
            held, judged = held[:, ready * size :], whole - ready
            del signs[: -judged - LOOKAHEAD]
    if held is not None and held.size:
        first = len(signs) - judged
        if held.shape[1] % size:
            _judge(held[:, None, -size:], signs)
        yield from _mix(held, signs, first, size)


def _mix(audio: np.ndarray, signs: list[np.ndarray], first: int, size: int) -> Iterator[np.ndarray]:
    """A channel fades out before its sign changes and in after it, so that nothing cancels or clicks."""
    if not audio.size:
        return
    if np.min(signs) > 0:
        mean = sum(audio[2:], audio[0] + audio[1])  # faster than a sum along the axis
        mean /= len(audio)
        yield mean
        return
    for number, start in enumerate(range(0, audio.shape[1], size), first):
        segment = audio[:, start : start + size]
        weights, after = _weights(signs, number), _weights(signs, number + 1)
        if (weights != after).any():
            weights = weights + (after - weights) * np.arange(segment.shape[1], dtype=np.float32) / size
        yield (weights * segment).sum(axis=0) / np.abs(weights).sum(axis=0)


def _weights(signs: list[np.ndarray], number: int) -> np.ndarray:
    """At the start of a segment: each channel's sign, or 0 if that changes nearby."""
    near = np.array(signs[max(0, number - LOOKAHEAD) : number + LOOKAHEAD])
    return (near[0] * (near == near[0]).all(axis=0))[:, None]


def _judge(segments: np.ndarray, signs: list[np.ndarray]) -> None:
    """Append the signs of (channels, segments, samples). Without evidence, a channel keeps its sign."""
    frames, weights = _pick(segments)
    last = signs[-1] if signs else np.ones(len(segments), np.float32)
    doubtful = np.flatnonzero(_may_cancel(frames, weights))
    evidence = dict(zip(doubtful, _compare(frames[doubtful], weights[doubtful]), strict=True))
    for number in range(len(frames)):
        if number in evidence or last.min() < 1:
            partners, relations = evidence.get(number) or next(_compare(frames[[number]], weights[[number]]))
            last = last.copy()
            for pair in np.flatnonzero(~np.isnan(relations)):
                last[pair + 1] = relations[pair] * last[partners[pair]]
        signs.append(last)


def _compare(frames: np.ndarray, weights: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each segment, the partners of all channels but the first, and their relations to those."""
    if len(frames):
        spectra = _spectra(frames)
        partners = _partners(spectra)
        others = spectra[np.arange(len(spectra))[:, None], partners]
        yield from zip(partners, _relations(spectra[:, 1:], others, weights[:, None]), strict=True)


def _pick(segments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each slot's frame in which the channels differ most: (segments, channels, slots, samples).

    Also two ways to weigh those frames: by the difference's energy, which finds short sounds, and by its
    share of all energy, which ignores clicks.
    """
    channels, count, size = segments.shape
    frame = min(FRAME, size)
    slots = SLOTS if size % (SLOTS * frame) == 0 else size // frame
    frames = segments[..., : size - size % frame].reshape(channels, count, slots, -1, frame)
    difference = frames[1:] - frames[:-1]
    energy = np.einsum("cnskf,cnskf->nsk", difference, difference)
    picked = frames[:, np.arange(count)[:, None], np.arange(slots), energy.argmax(axis=-1)]
    picked -= picked.mean(axis=-1, keepdims=True)
    most = energy.max(axis=-1)
    weights = np.stack([most, _share(most, most + np.einsum("cnsf,cnsf->ns", picked, picked))], axis=1)
    return picked.swapaxes(0, 1), _share(weights, weights.sum(axis=-1, keepdims=True))


def _may_cancel(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """A look at the two weightiest frames spares ordinary stereo the rest."""
    if frames.shape[1] > 2:
        return np.ones(len(frames), bool)
    spectra = _spectra(frames[np.arange(len(frames))[:, None], :, weights.argmax(axis=-1)])
    first, second = spectra[..., :1, :], spectra[..., 1:, :]
    return _correlations(first, second).min(axis=(1, 2)) < -AGREEING


def _spectra(frames: np.ndarray) -> np.ndarray:
    return np.fft.rfft(frames * _window(frames.shape[-1]))


@cache
def _window(size: int) -> np.ndarray:
    return np.kaiser(size, KAISER_BETA).astype(np.float32)


def _partners(spectra: np.ndarray) -> np.ndarray:
    """For each channel but the first, the earlier one that is most like it or its inverse."""
    count, channels = spectra.shape[:2]
    if channels == 2:
        return np.zeros((count, 1), int)
    phases = _share(spectra, np.abs(spectra)).reshape(count, channels, -1).view(np.float32)
    return np.tril(np.abs(phases @ phases.swapaxes(1, 2)), -1).argmax(axis=-1)[:, 1:]


def _relations(ours: np.ndarray, theirs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By segment and pair of channels: -1 if opposite, 1 if agreeing, 0 if both, NaN if unclear."""
    powers, floors = _powers(ours, theirs)
    phasors = ours * theirs.conj() * _share(np.logical_and(*(powers > floors)), np.sqrt(powers).prod(axis=0))
    means = (weights @ phasors.view(np.float32)).view(np.complex64)
    correlations = _correlations(ours, theirs)
    # A lone tone counts only if next to nothing else would remain.
    is_opposite = _is_broadly_opposite(means).any(axis=-1) | (correlations.min(axis=-1) < MIRRORED)
    is_both = ((means.real > STEADY).mean(axis=-1) > 0.25).all(axis=-1)
    agrees = (correlations.max(axis=-1) > AGREEING) | (weights.sum(axis=(-2, -1)) == 0)
    return np.where(is_opposite, np.where(is_both, 0, -1), np.where(agrees, 1, np.nan))


def _powers(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of both, and the level in each frame below which power may have leaked from other bins."""
    powers = np.stack([np.abs(ours), np.abs(theirs)]) ** 2
    return powers, LEAKAGE * powers.max(axis=-1, keepdims=True)


def _correlations(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """Of (..., frames, bins), above each of the low bins, so that a rumble is left out of some."""
    powers, floors = _powers(ours, theirs)
    energies = _above(powers.sum(axis=-2) + floors.sum(axis=-2))
    return _share(_above((ours * theirs.conj()).real.sum(axis=-2)), np.sqrt(energies[0] * energies[1]))


def _is_broadly_opposite(phasors: np.ndarray) -> np.ndarray:
    """Whether most steady bins, or most low ones, are opposite. A delay turns over only narrow bands."""
    lengths = np.abs(phasors)
    steady = lengths > STEADY
    opposite = steady & (phasors.real < OPPOSITE * lengths)
    total = np.count_nonzero(opposite, axis=-1)
    if (total <= TONE_BINS).all():
        return total > TONE_BINS
    counts = opposite.cumsum(axis=-1)
    low, high = ((counts < share * total[..., None]).sum(axis=-1) for share in (0.25, 0.75))
    is_most = (total > TONE_BINS) & (2 * total > steady.sum(axis=-1)) & (high > 1.25 * low)
    return is_most | (opposite[..., LOW_BINS].mean(axis=-1) > 0.6)


def _above(values: np.ndarray) -> np.ndarray:
    """The sums from each bin of the lowest quarter upwards."""
    sums = values[..., ::-1].cumsum(axis=-1, dtype=np.float64)[..., ::-1]
    return sums[..., : values.shape[-1] // 4 + 1]


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """0 of 0 is 0."""
    return part / np.maximum(whole, np.finfo(np.float32).tiny)
