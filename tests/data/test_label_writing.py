"""Writing labels, and `sedlib convert`."""

import csv
import io

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from sedlib.cli import app
from sedlib.data.labels import FORMATS, format_labels, read_labels, write_labels
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError

OWL, BAT = Event(1.5, 2.25, "owl"), Event(0.000125, 0.00175, "bat", 0.75)
LABELS = {"a.wav": Clip((OWL,)), "quiet.wav": Clip(), "south/a.wav": Clip((BAT,))}


def test_dcase_text():
    assert format_labels(LABELS | {"weak.wav": Clip(untimed=frozenset({"fox"}))}, "dcase") == (
        "filename\tonset\toffset\tevent_label\tscore\n"
        "a.wav\t1.500\t2.250\towl\t\n"
        "quiet.wav\t\t\t\t\n"
        "south/a.wav\t0.000125\t0.00175\tbat\t0.75\n"
        "weak.wav\t\t\tfox\t\n"
    )
    assert format_labels({}, "dcase") == "filename\tonset\toffset\tevent_label\n"
    assert format_labels({}, "dcase", scored=True).endswith("\tscore\n")


def test_raven_text_has_both_kinds_of_time():
    assert format_labels(LABELS, "raven", {"a.wav": 10.00001, "quiet.wav": 5}).splitlines() == [
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
        "Begin File\tBegin Path\tFile Offset (s)\tAnnotation\tScore",
        "1\tSpectrogram 1\t1\t1.500\t2.250\t0.0\t8000.0\ta.wav\ta.wav\t1.500\towl\t",
        "2\tSpectrogram 1\t1\t15.000135\t15.00176\t0.0\t8000.0\ta.wav\tsouth/a.wav\t0.000125\tbat\t0.75",
    ]


TEXT = st.text("ab1é鳥 \t\n\r\"',;|=+-@#", min_size=1, max_size=6).filter(lambda text: text == text.strip())
MICROSECONDS = st.integers(1, 36 * 10**9)
EVENTS = st.builds(
    lambda start, length, label: Event((start - 1) / 1e6, (start + length) / 1e6, label),
    MICROSECONDS,
    MICROSECONDS,
    TEXT,
)
CLIPS = st.lists(EVENTS, min_size=1, max_size=3).map(lambda events: Clip(tuple(events)))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(labels=st.dictionaries(TEXT.map("{}.flac".format), CLIPS, min_size=1, max_size=3))
@pytest.mark.parametrize("format", FORMATS)
def test_any_text_and_time_round_trips(tmp_path_factory, format, labels):
    path = tmp_path_factory.mktemp("labels") / "out"
    write_labels(path, labels, format)
    assert read_labels(path) == labels


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+cmd|' /c calc'!A0", "@SUM(A1)", " =1", '"=1"', "a\t=1", "a\n=1"]
)
def test_no_cell_is_a_formula(format, text):
    written = format_labels({f"{text}.wav": Clip((Event(1, 2, text),))}, format)
    cells = [cell for row in csv.reader(io.StringIO(written), delimiter="\t") for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


@pytest.mark.parametrize("format", ["dcase", "raven"])
def test_ids_that_start_with_a_minus_stay(format):
    assert "-0aB-c_120_130.wav" in format_labels({"-0aB-c_120_130.wav": Clip((OWL,))}, format).split()


def test_desed_is_written_as_it_was_published(test_data):
    path = test_data / "desed/metadata/validation/validation.tsv"
    assert sorted(format_labels(read_labels(path)).splitlines()) == sorted(path.read_text().splitlines())


def test_audacity_tracks_stay_apart_and_inside_their_folder(tmp_path):
    names = [
        "a.wav",
        "A.wav",
        "a.flac",
        "x/a.wav",
        "/x/a.wav",
        "../a.wav",
        r"..\..\a.wav",
        r"C:\a.wav",
        ".a.wav",
    ]
    write_labels(tmp_path / "out", {name: Clip((Event(1, 2, f"in {name}"),)) for name in names}, "audacity")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    tracks = read_labels(tmp_path / "out").values()
    assert sorted(clip.events[0].label for clip in tracks) == sorted(f"in {name}" for name in names)


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    path = tmp_path / "out.txt"
    path.write_text("kept")
    for labels, format, cause in [
        ({"a.wav": Clip(untimed=frozenset({"owl"}))}, "raven", "labels without times"),
        (LABELS, "audacity", "need a folder"),
        (LABELS, "praat", "unknown label format"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_labels(path, labels, format)
    assert path.read_text() == "kept"
    with pytest.raises(InputError, match="one recording, not 3"):
        format_labels(LABELS, "audacity")


def convert(*arguments):
    return CliRunner().invoke(app, ["convert", *map(str, arguments)], catch_exceptions=False)


def test_convert_goes_through_every_format(tmp_path):
    track, table, back = tmp_path / "x.txt", tmp_path / "table.txt", tmp_path / "back.txt"
    track.write_text("2\t2\towl\n")
    convert(track, "-o", table, "--format", "raven", "--point-seconds", 1)
    assert convert(table).stdout.splitlines()[1] == "x.wav\t1.500\t2.500\towl\t0.0\t8000.0\t1"
    convert(table, "-o", back, "--format", "audacity")
    assert back.read_text() == "1.500\t2.500\towl\n\\\t0.000000\t8000.000000\n"
    with pytest.raises(InputError, match="is the input"):
        convert(track, "-o", track)
    with pytest.raises(InputError, match="--point-seconds"):
        convert(track, "--point-seconds", -1)


def test_convert_places_recordings_by_their_durations(tmp_path):
    labels, table = tmp_path / "labels.tsv", tmp_path / "durations.tsv"
    write_labels(labels, {"a.wav": Clip(), "b.wav": Clip((OWL,))})
    table.write_text("filename\tduration\na.wav\t0.125\nb.wav\t0.125\n")
    for name in ("a.wav", "b.wav"):
        soundfile.write(tmp_path / name, np.zeros(1000), 8000)
    (stems := tmp_path / "stems.tsv").write_text(table.read_text().replace(".wav", ""))
    (tmp_path / "unlisted.wav").write_text("not audio")
    for source in (table, stems, tmp_path):
        assert "\t1.625\t2.375\t" in convert(labels, "--format", "raven", "--durations", source).stdout
    assert "without --durations" in convert(labels, "--format", "raven").stderr
    with pytest.raises(InputError, match=r"lacks 1 of the input's clips, such as b\.wav"):
        convert(labels, "--format", "raven", "--durations", tmp_path / "a.wav")


def test_convert_keeps_an_existing_file_unless_told(tmp_path):
    source, mine = tmp_path / "x.txt", tmp_path / "mine.tsv"
    source.write_text("1\t2\towl\n")
    mine.write_text("my labels")
    with pytest.raises(InputError, match="--overwrite"):
        convert(source, "-o", mine)
    assert mine.read_text() == "my labels"
    convert(source, "-o", mine, "--overwrite")
    convert(source, "-o", mine)
    assert mine.read_text().endswith("x.wav\t1.000\t2.000\towl\n")
