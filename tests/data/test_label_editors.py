"""Files from annotation programs, and folders of them."""

import json
import sys

import pytest

from sedlib.config.labels import LabelOptions
from sedlib.data.labels import is_label_file, label_files_for, read_labels
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError

OWL, FOX = Event(1.5, 2.25, "owl"), Event(3, 4, "red fox")
RAVEN = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
TRACK = "1.500000\t2.250000\towl\n3.000000\t4.000000\tred fox\n"


@pytest.fixture
def save(tmp_path):
    def save(text, name="x.txt", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def events(path, **options):
    labels = read_labels(path, options=LabelOptions(**options))
    assert list(labels) == ["x.wav"]
    return labels["x.wav"].events


def raven(columns, *selections):
    """A table with two views of each selection, given as begin, end and the further columns."""
    rows = [
        "\t".join(map(str, [number, view, 1, begin, end, 100.0, 900.0, *rest]))
        for number, (begin, end, *rest) in enumerate(selections, 1)
        for view in ("Waveform 1", "Spectrogram 1")
    ]
    return "\n".join([f"{RAVEN}\t{columns}", *rows, ""])


@pytest.mark.parametrize("column", ["Annotation", "Species", "Common Name", "Call type"])
def test_raven_keeps_one_event_per_selection(save, column):
    table = raven(
        f"Delta Time (s)\t{column}\tNotes", (1.5, 2.25, 0.75, "owl", '"'), (3, 4, 1, "red fox", '"')
    )
    assert events(save(table, "x.Table.1.selections.txt")) == (OWL, FOX)


def test_raven_asks_which_of_two_label_columns(save):
    path = save(raven("Annotation\tSpecies", (1.5, 2.25, "song", "owl")))
    with pytest.raises(InputError, match="Annotation or Species may hold the classes; set label_column"):
        events(path)
    assert events(path, label_column="species") == (OWL,)
    with pytest.raises(InputError, match="no column 'Sex'"):
        events(path, label_column="Sex")
    assert events(save(raven("Annotation\tSpecies", (1.5, 2.25, "", "owl")))) == (OWL,)
    with pytest.raises(InputError, match="no column seems to hold the classes"):
        events(save(raven("Notes", (1.5, 2.25, "faint"))))


def test_raven_views_must_agree(save):
    with pytest.raises(InputError, match=":3: selection 1 is 'owl' here, 'fox' above"):
        events(save(raven("Species", (1.5, 2.25, "owl")).replace("owl", "fox", 1)))


def test_raven_header_alone_means_no_events(save):
    assert events(save(RAVEN)) == ()


@pytest.mark.parametrize(
    ("column", "files", "names"),
    [
        ("Begin File", ["a.wav", "b.wav"], ["a.wav", "b.wav"]),
        ("Begin Path", [r"C:\Ann\a.wav", "/home/bo/b.wav"], ["a.wav", "b.wav"]),
        ("Begin Path", [r"C:\Ann\north\a.wav", r"C:\Ann\south\a.wav"], ["north/a.wav", "south/a.wav"]),
    ],
)
def test_raven_sequences_use_file_offsets(save, column, files, names):
    table = raven(
        f"{column}\tFile Offset (s)\tSpecies",
        (1.5, 2.25, files[0], 1.5, "owl"),
        (63.1, 64.1, files[1], 3, "red fox"),
    )
    assert read_labels(save(table)) == {names[0]: Clip((OWL,)), names[1]: Clip((FOX,))}
    with pytest.raises(InputError, match="needs the measurement File Offset"):
        read_labels(save(table.replace("File Offset", "Delta Time")))
    with pytest.raises(InputError, match="needs the measurement Begin File"):
        read_labels(save(table.replace(column, "Notes")))


def test_a_raven_selection_across_files_is_split(save):
    columns, across = "Begin File\tEnd File\tFile Offset (s)\tSpecies", (59, 62, "a.wav", "b.wav", 59, "owl")
    assert read_labels(save(raven(columns, across, (63, 64, "b.wav", "b.wav", 3, "red fox")))) == {
        "a.wav": Clip((Event(59, 60, "owl"),)),
        "b.wav": Clip((Event(0, 2, "owl"), FOX)),
    }
    with pytest.raises(InputError, match=r":2: the selection runs from a\.wav into b\.wav"):
        read_labels(save(raven(columns, across)))


@pytest.mark.parametrize(
    "text",
    [
        TRACK,
        TRACK.replace(".", ","),
        TRACK.replace(".", ",").replace("\t", ";"),
        TRACK.replace("\t", ","),
        TRACK.replace("\t", " "),
        TRACK.replace("owl\n", "owl\n\\\t-1.000000\t900.000000\n"),
        "Night one\n\n" + TRACK,
    ],
)
def test_audacity(save, text):
    assert events(save(text)) == (OWL, FOX)


def test_audacity_faults(save):
    path, faults = save("x\t1\towl\n1\t1\towl\n2\t3\t\n4\t5\n" + TRACK), []
    assert read_labels(path, faults=faults) == {
        "x.wav": Clip((OWL, FOX), unknown=(Event(2, 3, "?"), Event(4, 5, "?")))
    }
    assert [fault.removeprefix(f"{path}:") for fault in faults] == [
        "1: start 'x' is not a plain number, such as 12.5",
        "2: owl from 1 to 1 s is a point label; set point_seconds to widen such labels",
    ]


def test_point_labels_are_widened_on_request(save):
    path = save("0.1\t0.1\t7\n2\t2\t7\n")
    assert events(path, point_seconds=0.5) == (Event(0, 0.35, "7"), Event(1.75, 2.25, "7"))


LONG_GRID = """File type = "ooTextFile"
Object class = "TextGrid"

xmin = 0
xmax = 5
tiers? <exists>
size = 2
item []:
    item [1]:
        class = "IntervalTier"
        name = "上 birds"
        xmin = 0
        xmax = 5
        intervals: size = 3
        intervals [1]:
            xmin = 0
            xmax = 1.5
            text = ""
        intervals [2]:
            xmin = 1.5
            xmax = 2.25
            text = "owl"
        intervals [3]:
            xmin = 2.25
            xmax = 5
            text = "Möwe
""far"" off"
    item [2]:
        class = "TextTier"
        name = "clicks"
        xmin = 0
        xmax = 5
        points: size = 1
        points [1]:
            number = 2
            mark = "bat"
"""
SHORT_GRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n5\n<exists>\n2\n'
    '"IntervalTier"\n"上 birds"\n0\n5\n3\n'
    '0\n1.5\n""\n1.5\n2.25\n"owl"\n2.25\n5\n"Möwe\n""far"" off"\n"TextTier"\n"clicks"\n0\n5\n1\n2\n"bat"\n'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", [LONG_GRID, SHORT_GRID], ids=["long", "short"])
def test_textgrid(save, text, encoding):
    path, birds = save(text, "x.TextGrid", encoding), (OWL, Event(2.25, 5, 'Möwe\n"far" off'))
    assert events(path, point_seconds=1) == (*birds, Event(1.5, 2.5, "bat"))
    assert events(path, tier="上 birds") == birds
    with pytest.raises(InputError, match="point label"):
        events(path)
    with pytest.raises(InputError, match="no tier 'fish'; the tiers are 上 birds, clicks"):
        events(path, tier="fish")


def test_textgrid_asks_for_praatio(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "praatio", None)
    with pytest.raises(InputError, match="pip install praatio"):
        events(save(LONG_GRID))


def jams(*observations, namespace="scaper"):
    data = [{"time": time, "duration": length, "value": value} for time, length, value in observations]
    return json.dumps({"annotations": [{"namespace": namespace, "data": data}]})


def test_jams_drops_the_background_and_keeps_overlaps(save):
    owl = {"label": "owl", "role": "foreground"}
    text = jams((0, 10, {"label": "wind", "role": "background"}), (1.5, 0.75, owl), (2, 1, owl))
    assert events(save(text, "x.jams")) == (OWL, Event(2, 3, "owl"))
    assert events(save(jams((1.5, 0.75, "owl"), namespace="tag_open"), "x.jams")) == (OWL,)


SVL = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE sonic-visualiser>
<sv><data><model id="1" sampleRate="8000" type="sparse" subtype="region" dataset="0"/>
<dataset id="0" dimensions="3">
<point frame="12000" value="0" duration="6000" label="owl"/>
<point frame="24000" value="1" duration="8000" label="red fox"/>
</dataset></data></sv>
"""
IN_SAMPLES = "12000,0,6000,owl\n24000,1,8000,red fox\n"


@pytest.mark.parametrize(
    "text",
    [
        "1.500000000,7,0.750000000,owl\n3.000000000,8,1.000000000,red fox\n",
        "TIME,VALUE,DURATION,LABEL\n1.5,7,0.75,owl\n3,8,1,red fox\n",
        "1.5,2.25,100,900,owl\n3.0,4.0,100,900,red fox\n",
        "START,END,LOW,HIGH,LABEL\n1.5,2.25,100,900,owl\n3,4,100,900,red fox\n",
        "FRAME,VALUE,DURATION,LABEL\n" + IN_SAMPLES,
        IN_SAMPLES,
        SVL,
    ],
)
def test_sonic_visualiser(save, text):
    assert events(save(text, "x.csv"), sample_rate=8000) == (OWL, FOX)


@pytest.mark.parametrize("text", ["1.5,7,0.75\n3,8,1,red fox\n", "1.5,2.25,100,900\n3,4,100,900,red fox\n"])
def test_a_sonic_visualiser_row_without_a_label_is_uncertain(save, text):
    assert read_labels(save(text)) == {"x.wav": Clip((FOX,), unknown=(Event(1.5, 2.25, "?"),))}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ooBinaryFile\x08TextGrid\0\0", "Save as text file"),
        (LONG_GRID[: LONG_GRID.index("    item [2]")], "cut short"),
        (SHORT_GRID[:-4], "cut short"),
        (LONG_GRID[:100], "not a valid TextGrid"),
        (LONG_GRID.replace("number = 2", "number = -2"), ":35: has a negative time"),
        (jams((1, 1, "owl"))[:-3], ":1: not valid JSON"),
        (jams((1, None, "owl")), "observation 1 needs"),
        (jams((float("nan"), 1, "owl")), "not finite"),
        (jams((1, 1, "C:maj"), namespace="chord"), "no annotation in the namespace"),
        ('{"annotations": 3}', "not JAMS"),
        ('{"annotations":' + "[" * 100_000, "nested too deeply"),
        (IN_SAMPLES, "whole numbers may be samples"),
        ("1.5,2.25,100,900\n", "numbers only"),
        (SVL[:-20], ":7: not valid XML"),
        (SVL.replace('"12000"', '"x"'), ":5: .*as numbers"),
        (SVL.replace("visualiser>", 'visualiser [<!ENTITY a "b">]>'), "XML entity"),
        ("a\tb\twhat\n1500\t2250\towl\n", ":1: .*set start_column"),
    ],
    ids=lambda value: value[:30],
)
def test_damaged_or_ambiguous_files_say_why(save, text, cause):
    assert is_label_file(save(text))
    with pytest.raises(InputError, match=cause):
        events(save(text))


@pytest.mark.parametrize(
    "text",
    [
        "Recorded in May.\nEach file has one label for an event.\n10 20 minutes each\n",
        "filename\tduration\na.wav\t10\n",
        "onset\toffset\towl\n0\t0.1\t0.5\n",
        "/m/09x0r\tSpeech\n",
        '{"rate": 16000}',
        "\x01\x02\0" * 50_000,
    ],
    ids=lambda value: repr(value[:20]),
)
def test_other_files_are_not_labels(save, text):
    assert not is_label_file(save(text))


def test_sidecars(save):
    audio = save("", "x.1.WAV")
    assert label_files_for(audio) == []
    endings = [".TextGrid", ".WAV.txt", ".Table.1.selections.txt", ".csv", ".jams", ".selections.txt", ".txt"]
    expected = [save(TRACK, f"x.1{ending}") for ending in endings]
    for name, text in {"x.1.tsv": "Windy.", "x.10.txt": TRACK, "x.txt": TRACK, "._x.1.txt": TRACK}.items():
        save(text, name)
    assert label_files_for(audio) == sorted(expected)
    assert list(read_labels(expected[2])) == ["x.1.WAV"]
    assert list(read_labels(expected[2], audio_name="site/y.wav")) == ["site/y.wav"]


def test_a_folder_of_label_files(save, tmp_path):
    save("", "north/x.flac")
    save(TRACK, "north/x.txt")
    save(jams((1.5, 0.75, "owl"), (5, 1, "owl"), namespace="tag_open"), "north/x.jams")
    save(raven("Begin File\tSpecies", (3, 4, "x.wav", "red fox")), "south/x.selections.txt")
    save("", "quiet.txt")
    save("", "unlabelled.wav")
    save("Recorded in May.", "README.txt")
    assert read_labels(tmp_path) == {
        "north/x.flac": Clip((OWL, Event(5, 6, "owl"), FOX)),
        "quiet.wav": Clip(),
        "south/x.wav": Clip((FOX,)),
    }


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="holds no label files"):
        read_labels(tmp_path)
    with pytest.raises(InputError, match="no such file"):
        read_labels(tmp_path / "x.txt")
