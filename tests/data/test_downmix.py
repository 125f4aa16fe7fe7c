import numpy as np
import pytest
import soundfile
from scipy.signal import butter, sosfilt

from sedlib.data.audio.downmix import downmix
from sedlib.data.audio.reading import read, stream_array

RATE = 16_000
TIME = np.arange(5 * RATE + 123) / RATE


def noise(seed, level=0.003):
    return level * np.random.default_rng(seed).standard_normal(len(TIME))


def tone(hertz, delay=0.0):
    return 0.2 * np.sin(2 * np.pi * hertz * (TIME - delay))


def during(start, end):
    return (start <= TIME) & (end > TIME)


def mixed(*channels, rate=RATE):
    return np.concatenate(list(stream_array(np.array(channels, np.float32), rate, rate)))


SOUNDS = {
    "scene": noise(0) + tone(900) * during(1, 2) + noise(1, 0.1) * during(3, 3.2),
    "after silence": (noise(0) + tone(900)) * during(2.1, 9),
    "only at the end": noise(0) * during(4.99, 9),
    "tone": tone(440),
    "ticks": noise(0, 0.1) * (TIME % 0.7 < 0.004),
    "faint": noise(0, 1e-6),
    "muffled": sosfilt(butter(8, 500, fs=RATE, output="sos"), noise(0, 0.1)),
}
COMMON = {
    "rumble": 3 * tone(14),
    "wind": sosfilt(butter(4, 60, fs=RATE, output="sos"), noise(5, 2)),
    "offset": np.full(len(TIME), 0.5),
    "clicks": 0.9 * (np.arange(len(TIME)) % 3000 < 5),
}


@pytest.mark.parametrize("rate", [1000, RATE, 48_000])
@pytest.mark.parametrize("name", SOUNDS)
def test_an_inverted_channel_gives_the_original(name, rate):
    sound = SOUNDS[name].astype(np.float32)
    np.testing.assert_allclose(mixed(sound, -sound, rate=rate), sound, rtol=1e-6, atol=1e-30)


@pytest.mark.parametrize("frames", [100, 600, 4096, 5000, 9000])
def test_short_audio_does_not_cancel(frames):
    sound = noise(0)[:frames]
    np.testing.assert_allclose(mixed(sound, -sound), sound, rtol=1e-6)


@pytest.mark.parametrize("common", COMMON)
@pytest.mark.parametrize("name", ["scene", "after silence"])
def test_what_both_channels_share_does_not_hide_the_inversion(name, common):
    sound, shared = SOUNDS[name] / 30, COMMON[common]
    rest = mixed(shared + sound, shared - sound) - sound
    assert np.abs(rest[during(2.7, 9)]).max() < 1e-6
    assert (np.abs(rest) <= np.abs(shared) + 1e-6).all()  # before that, only what they share is added


def test_an_inverted_microphone_has_its_own_gain_and_noise():
    left, right = SOUNDS["scene"] + noise(2, 0.001), -0.6 * SOUNDS["scene"] + noise(3, 0.001)
    np.testing.assert_allclose(mixed(left, right), (left - right) / 2, atol=1e-7)


@pytest.mark.parametrize("change", np.linspace(2, 2.25, 6))
@pytest.mark.parametrize("first", [1, -1])
@pytest.mark.parametrize("name", ["scene", "tone"])
def test_polarity_may_change(name, first, change):
    sound = SOUNDS[name]
    np.testing.assert_allclose(mixed(sound, sound * np.where(change > TIME, first, -first)), sound, atol=1e-7)


def test_a_change_adds_no_click():
    sound, hum = noise(0, 1e-4), tone(20)  # only the second channel hums
    out = mixed(sound, sound * np.where(TIME < 2.5, 1, -1) + hum)
    assert np.abs(np.diff(out - sound)).max() < 0.55 * np.abs(np.diff(hum)).max()
    np.testing.assert_allclose((out - sound)[-RATE:], -hum[-RATE:] / 2, atol=1e-6)


def test_any_number_of_channels():
    a, b, dead = noise(0), noise(1), 0 * TIME
    np.testing.assert_allclose(mixed(a, -a, -a, a, a, -a), a, atol=1e-8)
    np.testing.assert_allclose(mixed(a, b, -a, -b), (a + b) / 2, atol=1e-8)
    np.testing.assert_allclose(mixed(dead, a, -a), 2 * a / 3, atol=1e-8)


def spaced(sound, samples):
    return sound + noise(2, 0.001), np.roll(sound, samples) + noise(3, 0.001)


ORDINARY = {
    "equal": (SOUNDS["scene"], SOUNDS["scene"]),
    "panned": (SOUNDS["scene"], 0.2 * SOUNDS["scene"] + noise(2)),
    "one dead": (SOUNDS["scene"], 0 * TIME),
    "uncorrelated": (noise(1), noise(2), noise(3)),
    "two tones": (tone(440), tone(471.25)),
    "delayed tone": (tone(1000), tone(1000, 0.00045)),
    "tone in opposite phase": spaced(tone(1000), 8),
    "low tone in opposite phase": spaced(tone(100), 80),
    "harmonics": spaced(tone(1000) + tone(2000) + tone(3000) + tone(4000) + tone(6000), 8),
    "cicada": spaced(sosfilt(butter(6, [3700, 4300], "band", fs=RATE, output="sos"), noise(0, 0.3)), 2),
    **{f"scene, {delay} apart": spaced(SOUNDS["scene"], delay) for delay in (1, 2, 9, 40)},
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_stereo_gives_the_plain_mean(name):
    np.testing.assert_array_equal(mixed(*ORDINARY[name]), np.float32(ORDINARY[name]).mean(0))


def test_blocks_and_formats_do_not_matter(tmp_path):
    sound = SOUNDS["scene"]
    pcm = np.int16(2**15 * np.array([sound, sound * np.where(during(1.3, 3.4), -1, 1) + noise(2, 0.001)]))
    floats = np.float32(pcm / 2**15)
    expected = mixed(*floats)
    assert np.abs(expected - sound).max() < 0.004
    for size in (97, 4096, 10_000, len(TIME)):
        blocks = (floats[:, start : start + size] for start in range(0, len(TIME), size))
        np.testing.assert_array_equal(np.concatenate(list(downmix(blocks, RATE))), expected)
    for name, subtype in [("a.wav", "PCM_16"), ("a.flac", "PCM_24")]:
        soundfile.write(tmp_path / name, pcm.T, RATE, subtype)
        np.testing.assert_array_equal(read(tmp_path / name, RATE), expected)


@pytest.mark.parametrize("name", ["a.mp3", "a.ogg"])
def test_lossy_files_do_not_cancel(tmp_path, name):
    soundfile.write(tmp_path / name, np.c_[SOUNDS["scene"], -SOUNDS["scene"]], RATE)
    first = read(tmp_path / name, RATE, channel=1)
    assert np.std(read(tmp_path / name, RATE) - first) < 0.1 * np.std(first)
