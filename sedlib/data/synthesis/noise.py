"""Generated noise."""

from collections.abc import Callable

import numpy as np


def coloured_noise(length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """Between white and brown."""
    slope = rng.uniform(0.2, 0.9)
    return shaped_noise(rng, length, rate, lambda hz: (hz + 50) ** -slope)


def shaped_noise(
    rng: np.random.Generator, length: int, rate: int, gain: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """`gain` gives the amplitude at each frequency."""
    size = 1 << (length - 1).bit_length()
    hz = np.linspace(1, rate / 2, size // 2 + 1, dtype=np.float32)
    spectrum = rng.standard_normal(2 * len(hz), np.float32).view(np.complex64)
    return np.fft.irfft(spectrum * gain(hz))[:length]
