from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from recorder_files import comment, guano, marker, triggered, write_wav

from sedlib.data.audio.reading import excerpt, probe, read
from sedlib.data.labels import read_labels
from sedlib.data.labels.retiming import retimed
from sedlib.data.records import Clip, Event
from sedlib.outputs.clock import recording_start
from sedlib.util.errors import InputError
from sedlib.util.folders import unreadable_in

RATE = 8000
TRIGGER = "Recorded at 05:30:00 12/05/2024 (UTC-3:30) by AudioMoth 24F3. Amplitude threshold was 512."


def noise(frames, seed=0):
    return np.random.default_rng(seed).integers(-9000, 9000, frames, np.int16)


def assert_reads_as(path, samples, rate=RATE):
    info = probe(path)
    assert (info.frames, info.rate) == (len(samples), rate)
    np.testing.assert_array_equal(read(path, rate) * 32768, samples)
    for start, length in np.random.default_rng(1).integers(0, len(samples), (8, 2)):
        part, _ = excerpt(path, start / rate, (start + length) / rate)
        np.testing.assert_array_equal(part[:, 0] * 32768, samples[start : start + length])


def assert_refused(path, cause):
    for use in (probe, lambda path: read(path, RATE)):
        with pytest.raises(InputError, match=cause):
            use(path)


@pytest.mark.parametrize(
    "parts",
    [
        (noise(234), 1875, noise(9000)),
        (noise(65_400), 1, noise(256), 300, noise(70_000), 64),  # a marker across two blocks; one at the end
        (7, 9, noise(1000)),
    ],
)
def test_a_triggered_file_gets_its_pauses_back(tmp_path, parts):
    stored, real = triggered(*parts)
    assert_reads_as(write_wav(tmp_path / "20240512_053000T.WAV", stored, RATE, after=guano()), real)
    assert_reads_as(write_wav(tmp_path / "renamed.wav", stored, RATE, before=comment(TRIGGER)), real)
    soundfile.write(tmp_path / "site_20240512_053000T.flac", stored, RATE)
    assert_reads_as(tmp_path / "site_20240512_053000T.flac", real)


def test_faint_audio_is_no_pause(tmp_path):
    nearly = [np.r_[marker(5)[:-1], 1], np.r_[2, marker(5)[1:]], marker(0)]
    samples = np.concatenate([noise(9000) % 3 - 1, *nearly])
    assert_reads_as(write_wav(tmp_path / "20240512_053000T.WAV", samples, RATE), samples)


def test_an_endless_pause_is_refused(tmp_path):
    assert_refused(write_wav(tmp_path / "20240512_053000T.WAV", marker(2**31), RATE), "damaged")


@pytest.mark.parametrize(
    ("header", "fields", "rate"),
    [
        (38_400, {"TE": 10, "Samplerate": 384_000}, 384_000),
        (38_400, {"TE": 10}, 384_000),
        (17_066, {"TE": 15, "Samplerate": 256_000}, 256_000),
        (384_000, {"TE": 10, "Samplerate": 384_000}, 384_000),
        (22_050, {"TE": 10, "Samplerate": 441_000}, 220_500),  # resampled since
        (48_000, {"TE": 1, "Samplerate": 384_000}, 48_000),
        (48_000, {"TE": 0.5}, 24_000),
        (48_000, {"TE": "", "Note": "TE: 10"}, 48_000),
    ],
)
@pytest.mark.parametrize("place", ["before", "after"])
def test_guano_gives_the_true_rate(tmp_path, header, fields, rate, place):
    path = write_wav(tmp_path / "a.wav", noise(5000), header, **{place: guano(**fields)})
    assert_reads_as(path, noise(5000), rate)


@pytest.mark.parametrize("factor", ["ten", "-10", "1e30", "inf"])
def test_a_senseless_time_expansion_is_refused(tmp_path, factor):
    assert_refused(write_wav(tmp_path / "a.wav", noise(500), RATE, after=guano(TE=factor)), f"TE: {factor}")


@pytest.mark.parametrize(("excess", "outer_excess"), [(44, 0), (44, 44), (44, 8), (36, 0), (16, 0)])
@pytest.mark.parametrize("after", [b"", guano(Note="x" * 900)], ids=len)
def test_a_wav_size_that_counts_the_header_reads_whole(tmp_path, excess, outer_excess, after):
    path = write_wav(tmp_path / "a.wav", noise(5000), RATE, b"", after, excess, outer_excess)
    assert_reads_as(path, noise(5000))
    assert "wrong length" in probe(path).remarks[0]


def test_a_long_header_may_be_counted_but_not_be_missing_from_the_end(tmp_path):
    header = 44 + len(comment(""))
    assert_reads_as(write_wav(tmp_path / "a.wav", noise(5000), RATE, comment(""), excess=header), noise(5000))
    whole = write_wav(tmp_path / "a.wav", noise(5000), RATE, comment("")).read_bytes()
    for lost in (2, 16, 46, header):
        (tmp_path / "a.wav").write_bytes(whole[:-lost])
        assert_refused(tmp_path / "a.wav", "cut short")


def flac(path, samples, stated=None, rate=RATE):
    soundfile.write(path, samples, rate)
    if stated is not None:
        data = path.read_bytes()
        path.write_bytes(data[:22] + stated.to_bytes(4) + data[26:])
    return path


@pytest.mark.parametrize("frames", [100, 4096 * 3, 4096 * 3 + 192, 600_001])
@pytest.mark.parametrize("gain", [0, 1])
def test_a_flac_reads_to_its_real_end(tmp_path, frames, gain):
    samples = gain * noise(frames)
    assert probe(flac(tmp_path / "a.flac", samples, rate=11_025)).remarks == ()
    for stated in (1, frames // 2, min(4096, frames - 1), frames - 1, 2 * frames):
        assert_reads_as(flac(tmp_path / "a.flac", samples, stated, 11_025), samples, 11_025)
        assert "wrong length" in probe(tmp_path / "a.flac").remarks[0]


@pytest.mark.parametrize("stated", [10_000, 30_000, 60_000])
def test_a_cut_flac_is_refused_whatever_its_header_says(tmp_path, stated):
    path = flac(tmp_path / "a.flac", noise(30_000), stated)
    with av.open(str(path)) as container:
        boundaries = [packet.pos for packet in container.demux() if packet.size]
    whole = path.read_bytes()
    cuts = [len(whole) - 1, boundaries[-1] + 9, len(whole) // 2, *boundaries[1:] * (stated >= 30_000)]
    for end in cuts:
        path.write_bytes(whole[:end])
        assert_refused(path, "cut short")


@pytest.mark.parametrize("second", [20_000, 30_000, 40_000])
def test_joined_flac_files_are_refused(tmp_path, second):
    parts = [flac(tmp_path / "a.flac", noise(frames)).read_bytes() for frames in (30_000, second)]
    (tmp_path / "a.flac").write_bytes(b"".join(parts))
    assert_refused(tmp_path / "a.flac", "joined")


def test_unreadable_formats_are_named_unless_converted(tmp_path):
    for name in ["a.wac", "b.W4V", "c.sud", "d.sud", "d.wav", "notes.pdf"]:
        (tmp_path / name).write_bytes(b"RIFF")
    song_meter, sound_trap = unreadable_in(tmp_path)
    assert song_meter.startswith(f"{tmp_path / 'a.wac'}, {tmp_path / 'b.W4V'}: left out")
    assert sound_trap.startswith(f"{tmp_path / 'c.sud'}: left out")
    assert_refused(tmp_path / "b.W4V", "Kaleidoscope")


@pytest.mark.parametrize(
    ("name", "metadata", "expected"),
    [
        ("20240512_053000.WAV", comment(TRIGGER), "2024-05-12T05:30:00-03:30"),
        ("pond.wav", comment("Recorded at 05:30:00 12/05/2024 (UTC) by"), "2024-05-12T05:30:00+00:00"),
        ("pond.wav", guano(Timestamp="2024-05-12 05:30:00+02:00"), "2024-05-12T05:30:00+02:00"),
        (
            "20240512_053000.wav",
            guano(Timestamp="2024-05-12T05:30:00.25Z"),
            "2024-05-12T05:30:00.250000+00:00",
        ),
        ("20240512_053100.wav", guano(Timestamp="2024-05-12T05:30:00.25Z"), "2024-05-12T05:31:00"),
        ("pond.wav", guano(Timestamp="noon"), None),
    ],
    ids=range(6),
)
def test_metadata_completes_the_start_time(tmp_path, name, metadata, expected):
    start = recording_start(write_wav(tmp_path / name, noise(100), RATE, before=metadata))
    assert (start and start.isoformat()) == expected


@pytest.mark.parametrize(
    ("suffix", "text", "real"),
    [
        ("txt", "10\t15\tbat\n", (1, 1.5)),
        ("txt", "Selection\tBegin Time (s)\tEnd Time (s)\tAnnotation\n1\t10\t15\tbat\n", (1, 1.5)),
        ("csv", "TIME,VALUE,DURATION,LABEL\n10,0,5,bat\n", (1, 1.5)),
        ("tsv", "filename\tonset\toffset\tevent_label\na.wav\t10\t15\tbat\n", (10, 15)),
    ],
)
def test_an_editors_labels_have_times_as_played(tmp_path, suffix, text, real):
    write_wav(tmp_path / "a.wav", noise(100), RATE, after=guano(TE=10))
    (path := Path(tmp_path, f"a.{suffix}")).write_text(text)
    labels = retimed(read_labels(path), path)
    assert labels == retimed(labels, path) == {"a.wav": Clip((Event(*real, "bat"),))}
    assert retimed(labels, tmp_path, as_played=True) == {
        "a.wav": Clip((Event(10 * real[0], 10 * real[1], "bat"),))
    }
