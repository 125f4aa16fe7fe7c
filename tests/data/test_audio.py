import struct
import sys
import tracemalloc

import av
import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlib.data.audio.reading import AudioInfo, excerpt, find_audio, probe, read, stream, stream_array
from sedlib.util.errors import InputError

RATE = 48_000
FRAMES = 150_001  # more than two blocks, and no whole number of any codec's frames


def chirps(frames=FRAMES, channels=1):
    """Sound that differs in every channel and at every moment, so that any shift shows."""
    seconds = np.arange(frames)[:, None] / RATE
    return (0.4 * np.sin(2 * np.pi * (200 + 90 * np.arange(channels) + 150 * seconds) * seconds)).astype("f4")


def write(path, samples=None, rate=RATE, **settings):
    soundfile.write(path, chirps() if samples is None else samples, rate, **settings)
    return path


def encode(path, codec, samples=None, **options):
    samples = chirps() if samples is None else samples
    layout = "mono" if samples.shape[1] == 1 else "stereo"
    with av.open(str(path), "w", options=options) as container:
        track = container.add_stream(codec, RATE, layout=layout)
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), "flt", layout)
        frame.sample_rate, frame.pts = RATE, 0
        container.mux([*track.encode(frame), *track.encode(None)])
    return path


def edit(path, change):
    path.write_bytes(change(path.read_bytes()))
    return path


def cut(path):
    return edit(path, lambda data: data[: len(data) * 2 // 3])


def with_data_size(path, size):
    return edit(path, lambda data: data[:40] + struct.pack("<I", size) + data[44:])


def assert_refused(path, cause):
    for use in (probe, lambda path: read(path, 16_000)):
        with pytest.raises(InputError, match=cause) as error:
            use(path)
        assert str(path) in str(error.value)


def assert_whole(path, samples, tolerance):
    frames, channels = samples.shape
    assert probe(path) == AudioInfo(RATE, channels, frames, frames / RATE)
    assert np.abs(read(path, RATE) - samples.mean(1)).mean() <= tolerance
    part, rate = excerpt(path, 1.25, 3.0)
    assert rate == RATE
    shifts = range(-48, 49, 8) if b"webm" in path.read_bytes()[:64] else [0]  # WebM counts in milliseconds
    assert min(np.abs(part - samples[60_000 + n : 144_000 + n]).mean() for n in shifts) <= tolerance


@pytest.mark.parametrize(
    ("name", "subtype", "channels", "tolerance"),
    [
        ("a.wav", "PCM_16", 1, 3e-5),
        ("a.wav", "PCM_24", 2, 2e-7),
        ("a.wav", "PCM_24", 1, 2e-7),
        ("a.wav", "PCM_U8", 1, 8e-3),
        ("a.wav", "FLOAT", 1, 0),
        ("a.wav", "PCM_16", 6, 3e-5),
        ("a.rf64", "PCM_16", 2, 3e-5),
        ("a.w64", "PCM_24", 1, 2e-7),
        ("a.aiff", "PCM_24", 1, 2e-7),
        ("a.flac", "PCM_16", 2, 3e-5),
        ("a.ogg", "VORBIS", 2, 0.01),
        ("a.ogg", "OPUS", 1, 0.01),
        ("a.mp3", "MPEG_LAYER_III", 2, 0.01),
    ],
)
def test_formats_read_whole_without_av(tmp_path, monkeypatch, name, subtype, channels, tolerance):
    monkeypatch.setitem(sys.modules, "av", None)
    samples = chirps(channels=channels)
    assert_whole(write(tmp_path / name, samples, subtype=subtype), samples, tolerance)


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.wv", "wavpack")])
def test_av_formats_read_whole_or_ask_for_av(tmp_path, monkeypatch, name, codec):
    samples = chirps(150_000, channels=2)
    path = encode(tmp_path / name, codec, samples)
    assert_whole(path, samples, 0.02)
    assert_whole(path.rename(tmp_path / "misnamed.wav"), samples, 0.02)
    monkeypatch.setitem(sys.modules, "av", None)
    assert_refused(tmp_path / "misnamed.wav", "pip install av")


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv"])
def test_the_sound_of_a_longer_video_reads_whole(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    with av.open(str(path), "w") as container:
        video, sound = container.add_stream("mpeg4", 1), container.add_stream("aac", RATE, layout="mono")
        picture = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8), "rgb24")
        frame = av.AudioFrame.from_ndarray(chirps().T, "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        for second in range(5):
            picture.pts = second
            container.mux(video.encode(picture))
        container.mux([*video.encode(None), *sound.encode(frame), *sound.encode(None)])
    assert FRAMES - 48 <= probe(path).frames == len(read(path, RATE)) < FRAMES + 2048


def test_bat_calls_survive_at_384_khz(tmp_path):
    path = write(
        tmp_path / "bat.wav", 0.5 * np.sin(2 * np.pi * 110_000 * np.arange(384_000) / 384_000), 384_000
    )
    assert np.abs(np.fft.rfft(read(path, 250_000))).argmax() == 110_000
    assert np.abs(read(path, 16_000)[100:-100]).max() < 1e-3  # and do not alias


@pytest.mark.parametrize("name", ["a.wav", "a.rf64", "a.w64", "a.aiff", "a.flac", "a.ogg", "a.mp3"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    assert_refused(cut(write(tmp_path / name)), "cut short")


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.m4a", "aac", {}),
        ("a.m4a", "aac", {"movflags": "faststart"}),
        ("a.webm", "libopus", {}),
        ("a.wv", "wavpack", {}),
    ],
)
def test_an_av_file_cut_short_is_refused(tmp_path, name, codec, options):
    assert_refused(cut(encode(tmp_path / name, codec, **options)), "cut short")


@pytest.mark.parametrize("size", [0, 1000, 2 * FRAMES - 2000])
@pytest.mark.parametrize("gain", [0, 1])
def test_a_wav_header_that_covers_too_little_is_refused(tmp_path, size, gain):
    assert_refused(with_data_size(write(tmp_path / "a.wav", gain * chirps()), size), "more follow")


def test_a_wav_written_to_a_pipe_reads_whole(tmp_path):
    assert_whole(with_data_size(write(tmp_path / "a.wav"), 0xFFFFFFFF), chirps(), 3e-5)


@pytest.mark.parametrize(
    "tail", [b"guan" + struct.pack("<I", 2001) + b"x" * 2001, b"TAG" + b"x" * 125, bytes(300)], ids=len
)
def test_metadata_after_the_audio_is_no_fault(tmp_path, tail):
    assert_whole(edit(write(tmp_path / "a.wav"), lambda data: data + tail), chirps(), 3e-5)


def test_flac_without_a_length_reads_whole(tmp_path):
    path = edit(write(tmp_path / "a.flac"), lambda data: data[:22] + bytes(4) + data[26:])
    assert soundfile.info(path).frames == 2**63 - 1
    assert_whole(path, chirps(), 3e-5)


def test_flac_damaged_in_the_middle_is_refused(tmp_path):
    path = edit(write(tmp_path / "a.flac"), lambda data: data[:20_000] + bytes(3000) + data[23_000:])
    with pytest.raises(InputError, match="damaged"):
        read(path, RATE)


def test_mp3_without_a_length_header_reads_whole(tmp_path):
    noise_then_silence = np.random.default_rng(0).uniform(-0.5, 0.5, FRAMES) * (np.arange(FRAMES) < 20_000)
    path = write(tmp_path / "a.mp3", noise_then_silence, bitrate_mode="VARIABLE", compression_level=0.1)
    edit(path, lambda data: data[data.index(b"\xff\xfb", 100) :])
    assert soundfile.info(path).frames < FRAMES / 2  # libsndfile guesses from the first frame
    assert FRAMES <= probe(path).frames == len(read(path, RATE)) < FRAMES + 3000


@pytest.mark.parametrize("suffix", [".mp3", ".ogg"])
def test_joined_files_read_whole(tmp_path, suffix):
    second = write(tmp_path / f"b{suffix}").read_bytes()
    path = edit(write(tmp_path / f"a{suffix}"), lambda first: first + second)
    assert probe(path).frames == len(read(path, RATE)) == pytest.approx(2 * FRAMES, abs=5000)


def test_mp3_blocks_join_without_clicks(tmp_path):
    path = write(tmp_path / "a.mp3")
    np.testing.assert_allclose(read(path, RATE), soundfile.read(path)[0], atol=1e-6)


def test_files_without_audio_are_refused(tmp_path):
    assert_refused(tmp_path / "missing.wav", "no such file")
    assert_refused(tmp_path, "not a regular file")
    assert_refused(edit(write(tmp_path / "a.wav"), lambda data: b""), "empty")
    assert_refused(edit(write(tmp_path / "a.wav"), lambda data: bytes(44) + data[44:]), "not audio")
    assert_refused(edit(write(tmp_path / "a.wav"), lambda data: b"\xff"), "not audio")
    assert_refused(write(tmp_path / "a.wav", np.zeros(0)), "no audio")
    (tmp_path / "a.m4a").write_text("a page that said 404")
    assert_refused(tmp_path / "a.m4a", "not audio")


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_samples_must_be_finite(tmp_path, value):
    samples = chirps(channels=2)
    samples[96_000, 1] = value
    path = write(tmp_path / "a.wav", samples, subtype="FLOAT")
    for use in (
        lambda: read(path, 16_000),
        lambda: excerpt(path, 1, 3),
        lambda: list(stream_array(samples, RATE, 16_000)),
    ):
        with pytest.raises(InputError, match=r"NaN or infinite sample at 2\.000 s"):
            use()


def test_one_channel_can_be_chosen(tmp_path):
    samples = chirps(channels=3)
    path = write(tmp_path / "a.wav", samples, subtype="FLOAT")
    np.testing.assert_array_equal(read(path, RATE, channel=2), samples[:, 1])
    for channel in (0, 4):
        with pytest.raises(InputError, match=f"no channel {channel}; it has 3"):
            read(path, RATE, channel)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    frames=st.sampled_from([100, 65_536, 65_537, 140_000]),
    channels=st.integers(1, 3),
    source_rate=st.sampled_from([8000, 16_000, 44_100]),
    encoding=st.sampled_from([("PCM_16", "int16"), ("PCM_24", "int32"), ("FLOAT", "float64")]),
)
def test_arrays_and_files_give_the_same_samples(tmp_path_factory, frames, channels, source_rate, encoding):
    subtype, dtype = encoding
    path = write(
        tmp_path_factory.mktemp("a") / "a.wav", chirps(frames, channels), source_rate, subtype=subtype
    )
    from_file = read(path, 16_000)
    assert from_file.dtype == np.float32
    at_once = soxr.resample(soundfile.read(path, always_2d=True)[0].mean(1), source_rate, 16_000)
    np.testing.assert_allclose(from_file, at_once, atol=1e-5)
    array = soundfile.read(path, dtype=dtype)[0]
    for layout in (array, array.T):
        np.testing.assert_array_equal(
            np.concatenate(list(stream_array(layout, source_rate, 16_000))), from_file
        )


def test_unsigned_pcm_is_centred():
    assert next(stream_array(np.array([0, 128, 192], np.uint8), 8000, 8000)).tolist() == [-1, 0, 0.5]


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(0), RATE, "no audio"),
        (np.zeros((2, 2, 9)), RATE, "shape"),
        (np.zeros((500, 500)), RATE, "shape"),
        (np.zeros(9, complex), RATE, "complex"),
        (np.zeros(9, np.int64), RATE, "int64"),
        (np.zeros(9), 0, "from 0 Hz"),
    ],
)
def test_bad_arrays_are_refused(samples, rate, cause):
    with pytest.raises(InputError, match=cause):
        list(stream_array(samples, rate, 16_000))


def test_an_excerpt_is_clipped_to_the_recording(tmp_path):
    path = write(tmp_path / "a.flac", np.zeros((RATE, 2)))
    shapes = [excerpt(path, *span)[0].shape for span in [(-1, 0.5), (0.75, 9), (5, 6), (0.5, 0.25)]]
    assert shapes == [(24_000, 2), (12_000, 2), (0, 2), (0, 2)]


def test_streaming_holds_only_a_few_blocks(tmp_path):
    path = write(tmp_path / "a.wav", np.zeros(120 * RATE, np.int16))
    tracemalloc.start()
    frames = sum(len(block) for block in stream(path, 16_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frames == 120 * 16_000
    assert peak < path.stat().st_size / 5


def test_find_audio(tmp_path):
    wanted = ["a/b.FLAC", "a/c.wav/d.mp3", "a.wav", "z.m4a"]
    for name in [*wanted, "._a.wav", ".trash/e.wav", "notes.txt", "wav"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert find_audio(tmp_path) == sorted(tmp_path / name for name in wanted)
    with pytest.raises(InputError, match="no such folder"):
        find_audio(tmp_path / "missing")
