import csv
from pathlib import Path

import numpy as np
import pytest
import soundfile
from matplotlib.figure import Figure

from sedlib.outputs.clock import start_time
from sedlib.outputs.plot import plot_recording
from sedlib.report.spectrogram import draw_spectrogram


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20240512_053000.WAV", "2024-05-12T05:30:00"),
        ("site/SMA01234_20240512_053000.wav", "2024-05-12T05:30:00"),
        ("S4A_0+1_20240512$053000.wav", "2024-05-12T05:30:00"),
        ("20190101_20240512_053000.wav", "2024-05-12T05:30:00"),
        ("Swift_20240512_053000Z.flac", "2024-05-12T05:30:00+00:00"),
        ("Swift_20240512_053000(-0400).wav", "2024-05-12T05:30:00-04:00"),
        ("20240512T053000+1000_REC.wav", "2024-05-12T05:30:00+10:00"),
        ("S20240512T053000.250000+1000_E20240512T053004.250000+1000.wav", "2024-05-12T05:30:00.250000+10:00"),
        ("2024-05-12T05:30:00,5-03:30.wav", "2024-05-12T05:30:00.500000-03:30"),
        ("20240512T053000.123456789Z.wav", "2024-05-12T05:30:00.123456+00:00"),
        ("20240512T053000+02.wav", "2024-05-12T05:30:00+02:00"),
        ("20240512_053000_UTC.wav", "2024-05-12T05:30:00+00:00"),
        ("20240512_053000 (UTC+0530).wav", "2024-05-12T05:30:00+05:30"),
        ("20240512_053000_250.WAV", "2024-05-12T05:30:00.250000"),
        ("20240512_053000-01.wav", "2024-05-12T05:30:00"),
        ("20240512_053000_Zoom.wav", "2024-05-12T05:30:00"),
        ("20240512_053000T.WAV", "2024-05-12T05:30:00"),
        ("2024-05-12 05.30.00.m4a", "2024-05-12T05:30:00"),
        ("5678.240512053000.wav", "2024-05-12T05:30:00"),
        ("5E0BE100.WAV", "2020-01-01T00:00:00+00:00"),
        ("20241312_053000.wav", None),
        ("20240512.wav", None),
        ("Y0aB_350.000_360.000.wav", None),
        ("20240512_053000/dawn.wav", None),
    ],
)
def test_start_times(name, expected):
    start = start_time(name)
    assert (start and start.isoformat()) == expected


def listed():
    return list(csv.DictReader(Path("hits/snippets.tsv").read_text().splitlines(), delimiter="\t"))


def test_snippets_hold_the_events_and_their_clock_times(sedlib, record):
    source = record(Path("audio/a/20231231_235958.wav"), (3, 4, "low"))
    record(Path("audio/dawn.wav"))
    Path("events.tsv").write_text(
        "filename\tonset\toffset\tevent_label\tscore\n"
        "a/20231231_235958.wav\t3.25\t4\tlow\t0.9\n"
        "a/20231231_235958.wav\t1\t2\tlow\t0.6\n"
        "dawn.wav\t0.1\t1\t=../x\t0.7\n"
        "dawn.wav\t6.2\t7\tlate\t0.7\n"
        "absent.wav\t0\t1\tlost\t0.7\n"
    )
    status, _, errors = sedlib("snippets events.tsv audio -o hits --best 1")
    assert status == 1 and "absent.wav: is not among" in errors and "ends before the event" in errors
    low, odd = listed()
    assert (low["clock_time"], odd["clock_time"]) == ("2024-01-01T00:00:01.250", "")
    assert np.array_equal(soundfile.read(f"hits/{low['snippet']}")[0], soundfile.read(source)[0][2750:4500])
    assert odd["event_label"] == "'=../x" and odd["snippet"].startswith("____x/")
    assert soundfile.info(f"hits/{odd['snippet']}").duration == 1.5
    assert sedlib("snippets events.tsv audio -o audio")[0] == 2
    assert sedlib("snippets events.tsv audio -o new --class bird")[0] == 2


@pytest.mark.parametrize("format", ["dcase", "raven", "audacity"])
def test_snippets_of_detections(sedlib, record, format):
    record(Path("dawn.wav"), (1, 2, "low"), (3, 4, "high"))
    sedlib(f"detect model dawn.wav -o found.txt --format {format}")
    assert sedlib("snippets found.txt dawn.wav -o hits --class high")[0] == 0
    assert [(row["filename"], round(float(row["onset"]))) for row in listed()] == [("dawn.wav", 3)]


def test_a_plot_shows_the_scores_that_detect_uses(detector, record, tmp_path):
    path = record(tmp_path / "a.wav", (3, 4, "low"), (33, 41, "high"), (44, 46, "low"), seconds=80)
    figure = plot_recording(detector, path, {"high": 0.5, "low": 0.5}, start=35, end=45)
    whole = np.hstack([chunk.values for chunk in next(detector.processed_scores(detector.windows([path])))])
    for axes, scores, span in zip(figure.axes[1:], whole, [(33, 41), (44, 46)], strict=True):
        times, values = axes.lines[0].get_data()
        assert values[(times >= 35) & (times < 45)] == pytest.approx(scores[1750:2250], abs=1e-6)
        (shade,) = axes.collections[0].get_paths()
        assert tuple(shade.get_extents().intervalx) == pytest.approx(span, abs=0.05)
    assert figure.axes[0].get_xlim() == (35, 45)


def test_the_plot_command(sedlib, record):
    record(Path(r"$\odd$.wav"), (1, 2, "low"))
    assert sedlib(r"plot model $\odd$.wav -o a.png")[0] == 0
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    for options in ["-o a.wav", "-o b.png --start 7", "-o b.png --start 2 --end 1", "-o b.png --end inf"]:
        assert sedlib(rf"plot model $\odd$.wav {options}")[0] == 2
    assert not Path("b.png").exists()


@pytest.mark.parametrize("seconds", [2, 30, 75])
def test_a_tone_is_drawn_at_its_time_and_frequency(seconds):
    time = np.arange(8000 * seconds) / 8000
    samples = np.sin(2 * np.pi * 1000 * time) * np.exp(-(((time - seconds * 0.6) / 0.05) ** 2))
    axes = Figure().subplots()
    draw_spectrogram(axes, np.stack([samples] * 2, 1), 8000, start_seconds=10)
    levels, (left, right, bottom, top) = axes.images[0].get_array(), axes.images[0].get_extent()
    row, column = (np.array(np.unravel_index(levels.argmax(), levels.shape)) + 0.5) / levels.shape
    assert left + column * (right - left) == pytest.approx(10 + seconds * 0.6, abs=0.07)
    assert bottom + row * (top - bottom) == pytest.approx(1000, abs=10)
