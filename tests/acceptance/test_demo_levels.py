"""The demo's detectors find the same events whatever the level, and none in noise."""

import numpy as np
import pytest
import soundfile

from sedlib import Detector

pytestmark = pytest.mark.acceptance

RATE = 16_000
COLOURS = {"white": 0, "pink": 0.5, "brown": 1}


@pytest.fixture(scope="module", params=["tcsed_ensemble", "best"])
def detector(demo, request):
    demo.run(f"results/{request.param}")
    return Detector.load(demo.folder / "results" / request.param)


@pytest.fixture(scope="module")
def clips(demo):
    return [soundfile.read(path)[0] for path in sorted(demo.folder.glob("demo_data/audio/eval/eval/*.wav"))]


def at(audio, decibels):
    return audio / abs(audio).max() * 10 ** (decibels / 20)


def clicked(audio, rng):
    audio, start = at(audio, -45), rng.integers(len(audio) - 5)
    audio[start : start + 5] = 0.9
    return audio


def rumbling(audio, rng):
    return at(audio, -45) + 0.5 * np.sin(2 * np.pi * (14 * np.arange(len(audio)) / RATE + rng.random()))


CHANGES = {
    **{f"{level} dBFS": lambda audio, _, level=level: at(audio, level) for level in range(-10, -61, -10)},
    "click": clicked,
    "rumble": rumbling,
    "inverted channel": lambda audio, _: np.stack([audio, -audio], 1),
}


def detect(detector, recordings):
    """As 16-bit audio, which leaves 33 steps at -60 dBFS."""
    return list(detector([np.rint(32767 * audio).astype(np.int16) for audio in recordings], RATE).values())


def is_same(event, other):
    """Within the collar of collar F1."""
    return (
        event.label == other.label
        and abs(event.onset - other.onset) < 0.2001
        and abs(event.offset - other.offset) < max(0.2001, 0.2 * (event.offset - event.onset))
    )


@pytest.mark.parametrize("change", CHANGES)
def test_events_survive(detector, clips, change):
    rng = np.random.default_rng(0)
    before, after = detect(detector, clips), detect(detector, [CHANGES[change](one, rng) for one in clips])
    kept = [
        any(is_same(event, other) for other in found)
        for events, found in zip(before, after, strict=True)
        for event in events
    ]
    print(f"\n{change}: {sum(kept)} of {len(kept)} events kept, {sum(map(len, after)) - sum(kept)} others")
    assert len(kept) > 150 and np.mean(kept) >= 0.95


def noise(rng, slope, seconds=12):
    spectrum = np.fft.rfft(rng.standard_normal(seconds * RATE))
    return np.fft.irfft(spectrum * (np.fft.rfftfreq(seconds * RATE, 1 / RATE) + 20) ** -slope)


@pytest.mark.parametrize("colour", COLOURS)
def test_silence_and_noise_give_no_events(detector, colour):
    rng = np.random.default_rng(0)
    recordings = [at(noise(rng, COLOURS[colour]), level) for level in (-np.inf, -80, -60, -40, -20, -3)]
    assert not any(detect(detector, recordings))


@pytest.mark.parametrize("colour", COLOURS)
@pytest.mark.parametrize("elsewhere", [0, 0.01, 0.2])
def test_noise_that_starts_or_stops_gives_no_events(detector, colour, elsewhere):
    rng, time, recordings = np.random.default_rng(0), np.arange(12 * RATE) / RATE, []
    for level in -60, -40, -20:
        edge = rng.uniform(1, 9)
        for sounding in time > edge, time < edge, abs(time - edge - 1) < 1:
            recordings.append(at(noise(rng, COLOURS[colour]), level) * np.where(sounding, 1, elsewhere))
    assert not any(detect(detector, recordings))
