"""DCASE and AudioSet tables, and the ways in which people save any table."""

import csv
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlib.config.labels import LabelOptions
from sedlib.data.labels import collector, read_durations, read_labels
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError

HEADER = "filename\tonset\toffset\tevent_label\n"
STRONG = HEADER + "-a_1.000.wav\t0.5\t1.25\tDog\n-a_1.000.wav\t2\t3.125\tBlue jay\nb.wav\t\t\t\n"
LABELS = {"-a_1.000.wav": Clip((Event(0.5, 1.25, "Dog"), Event(2, 3.125, "Blue jay"))), "b.wav": Clip()}
COMMAS = STRONG.replace("0.5", "0,5").replace("1.25", "1,25").replace("3.125", "3,125")


@pytest.fixture
def save(tmp_path):
    def save(text, name="x.tsv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        STRONG,
        "\ufeff" + STRONG,
        STRONG.replace("\n", "\r\n"),
        STRONG.replace("\n", "\r"),
        STRONG.replace("\t", ","),
        STRONG.replace("\t", ", "),
        STRONG.replace("\t", " | "),
        STRONG.replace("\t", "  ").replace("Blue jay", '"Blue jay"'),
        COMMAS,
        COMMAS.replace("\t", ";"),
        STRONG.replace(HEADER, "File Name\tOnset (s)\t OFFSET\tEvent Label\n"),
        STRONG.replace("filename", "Aufnahme"),
        STRONG.replace("\n", "\n\n\t\t\t\n"),
        STRONG.replace("\n", "\t\t\n"),
        STRONG.rstrip(),
        "Night survey, 2024\t\t\t\n\n" + STRONG,
        STRONG + "# checked twice\n",
        STRONG.replace("b.wav", HEADER + "b.wav"),
        ",event_label,onset,offset,filename,by\n0,Dog,.5,1.25,-a_1.000.wav,me\n"
        "1,Blue jay,2e0,3.125,-a_1.000.wav,me\n2,,,,b.wav,me\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(save, text):
    assert read_labels(save(text)) == LABELS


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.wav\t-1\t2\tDog", "negative time"),
        ("a.wav\t2\t1\tDog", "ends before it starts"),
        ("a.wav\t1\t1\tDog", "point label"),
        ("a.wav\t\t2\tDog", "onset is empty"),
        ("a.wav\t1\t\tDog", "offset is empty"),
        ("a.wav\tNaN\t2\tDog", "onset 'NaN' is not a plain number"),
        ("a.wav\t1\tinf\tDog", "offset 'inf' is not a plain number"),
        ("a.wav\t1\t1_0\tDog", "not a plain number"),
        ("a.wav\t1\t0:72\tDog", "not a plain number"),
        ("a.wav\t1\t1,234\tDog", "has a comma, but the table has decimal points"),
        ("\t1\t2\tDog", "file name is empty"),
        ("a.wav\t1\t2\tDog\tCat", "5 fields where 4"),
        ("a.wav 1 2 Dog", "not an audio file's name"),
        ("Total", "not an audio file's name"),
    ],
)
def test_a_faulty_row_is_reported_by_line_and_the_rest_is_read(save, row, cause):
    path, faults = save(STRONG.replace(HEADER, f"{HEADER}\n{row}\n")), []
    labels = read_labels(path, faults=faults)
    assert len(faults) == 1
    assert faults[0].startswith(f"{path}:3: ")
    assert cause in faults[0]
    assert {name: clip for name, clip in labels.items() if name != "a.wav"} == LABELS
    with pytest.raises(InputError, match=cause):
        read_labels(path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty"),
        ("Recorded in May.\n", "not a label file"),
        ("filename\tduration\na.wav\t10\n", "no column event_label"),
        ("filename\tonset\toffset\na.wav\t1\t2\n", "no column event_label"),
        ("filename\tonset\tevent_label\na.wav\t1\tDog\n", "onset and offset"),
        ("filename\tonset (samples)\toffset (samples)\tevent_label\na.wav\t1\t2\tDog\n", "sample_rate"),
        (HEADER.replace("\n", "\tonset\n"), "appears twice"),
        (HEADER + 'a.wav\t1\t2\t"Dog\nb.wav\t1\t2\tCat\n', r"x\.tsv:2: a quotation mark"),
    ],
)
def test_an_unreadable_table_says_why(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(save(text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
@pytest.mark.parametrize("label", ["Möwe", "Rødstrupe", "Mésange à tête noire", "Cetti’s warbler"])  # noqa: RUF001
def test_what_windows_saves_is_read(save, encoding, label):
    warnings = []
    labels = read_labels(save(STRONG.replace("Dog", label), encoding=encoding), warnings=warnings)
    assert labels["-a_1.000.wav"].events[0].label == label
    assert ["Windows-1252" in warning for warning in warnings] == [True] * (encoding == "cp1252")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(text.encode())
    assert collector.read_text(path) == text


def test_what_is_no_known_text_is_refused(save):
    for text, encoding in (STRONG, "utf-16-le"), (STRONG.replace("Dog", "ヒヨドリー"), "shift_jis"):
        with pytest.raises(InputError, match="save the file as UTF-8"):
            read_labels(save(text, encoding=encoding))


def test_a_file_over_the_size_limit_is_refused(save):
    path = save(STRONG)
    with path.open("r+b") as file:
        file.truncate(collector.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_labels(path)


def test_the_error_lists_only_the_first_faults(save):
    with pytest.raises(InputError, match=r"(?s)^50 faults.*x\.tsv:21: [^\n]*\n  and 30 more$"):
        read_labels(save(HEADER + "a.wav\t2\t1\tDog\n" * 50))


def test_events_know_their_line(save):
    path = save(f'Title\n{HEADER}\na.wav\t1\t2\t"two\nlines"\na.wav\t3\t4\tDog\n')
    assert [event.line for event in read_labels(path)["a.wav"].events] == [4, 6]


@pytest.mark.parametrize("column", ["score", "confidence"])
def test_scores_and_untimed_rows(save, column):
    path = save(HEADER.replace("\n", f"\t{column}\n") + "a.wav\t1\t2\tDog\t0.25\na.wav\t\t\tCat\t\n")
    assert read_labels(path) == {"a.wav": Clip((Event(1, 2, "Dog", 0.25),), frozenset({"Cat"}))}


def test_weak_and_unlabelled_tables(save):
    weak = save("filename\tevent_labels\na.wav\tDog, Cat\nb.wav\t\na.wav\tOwl\n")
    assert read_labels(weak) == {"a.wav": Clip(untimed=frozenset({"Dog", "Cat", "Owl"})), "b.wav": Clip()}
    assert read_labels(save(" filename \na, b.wav\nc.wav\n")) == {"a, b.wav": Clip(), "c.wav": Clip()}
    named = read_labels(save("filename;Art\na.wav;Eule\n"), options=LabelOptions(label_column="Art"))
    assert named == {"a.wav": Clip(untimed=frozenset({"Eule"}))}


def test_a_table_without_file_names_belongs_to_its_recording(save):
    assert read_labels(save("start,end,label\n1,2,Dog\n")) == {"x.wav": Clip((Event(1, 2, "Dog"),))}
    assert read_labels(save("start,end,label\n"), audio_name="y.flac") == {"y.flac": Clip()}


def test_durations(save):
    assert read_durations(save("Duration;Filename\n2,5;a.wav\n2,5;a.wav\n")) == {"a.wav": 2.5}
    with pytest.raises(InputError, match=r"(?s):3: a\.wav lasts 2.*:4: .*above 0.*:5: duration 'x'"):
        read_durations(save("filename\tduration\na.wav\t1\na.wav\t2\nb.wav\t0\nc.wav\tx\n"))
    with pytest.raises(InputError, match="'Total' is not an audio file"):
        read_durations(save("filename\tduration\na.wav\t1\nTotal\t1\n"))
    with pytest.raises(InputError, match="no header with"):
        read_durations(save(STRONG))


AUDIOSET = "segment_id\tstart_time_seconds\tend_time_seconds\tlabel"


@pytest.mark.parametrize(
    "names",
    [
        "/m/1\tChild speech, kid speaking\n/t/2\tTick\n",
        'index,mid,display_name\n0,/m/1,"Child speech, kid speaking"\n1,/t/2,Tick\n',
    ],
)
def test_audioset_codes_become_names(save, names):
    path = save(f"{AUDIOSET}\n-a_b_30000\t0\t1.5\t/m/1\n-a_b_30000\t2\t3\t/t/2\nc_0\t2\t3\t/t/3\n")
    assert read_labels(path)["-a_b_30000.wav"].tags == {"/m/1", "/t/2"}
    faults, options = [], LabelOptions(audioset_names=save(names, "names.csv"))
    labels = read_labels(path, options=options, faults=faults)
    assert labels["-a_b_30000.wav"].events == (
        Event(0, 1.5, "Child speech, kid speaking"),
        Event(2, 3, "Tick"),
    )
    assert faults == [f"{path}:4: the code /t/3 is not in {options.audioset_names}"]


def test_audioset_frames_are_joined(save):
    save("/m/1\tDog\n", "mid_to_display_name.tsv")
    frames = ["a\t0.96\t1.92", "a\t0\t0.96", "a\t1.92\t2.88", "a\t2.88\t3.84", "b\t0\t0.96"]
    states = ["PRESENT", "PRESENT", "NOT_PRESENT", "PRESENT", "NOT_PRESENT"]
    rows = "".join(f"{frame}\t/m/1\t{state}\n" for frame, state in zip(frames, states, strict=True))
    assert read_labels(save(f"{AUDIOSET}\tpresent\n{rows}")) == {
        "a.wav": Clip((Event(0, 1.92, "Dog"), Event(2.88, 3.84, "Dog"))),
        "b.wav": Clip(),
    }


@pytest.mark.parametrize(
    ("name", "clips"),
    [
        ("metadata/validation/validation.tsv", 1168),
        ("metadata/eval/public.tsv", 692),
        ("baseline_predictions/predictions0.5.csv", 1140),
        ("baseline_predictions/operating_points/predictions_th_0.01.tsv", 1168),
    ],
)
def test_desed_events_load_unchanged(test_data, name, clips):
    path = test_data / "desed" / name
    rows = csv.DictReader(path.read_text().splitlines(), delimiter="," if name.endswith("csv") else "\t")
    labels = read_labels(path)
    assert len(labels) == clips
    assert sorted(
        (name, e.onset, e.offset, e.label) for name, clip in labels.items() for e in clip.events
    ) == sorted(
        (row["filename"], float(row["onset"]), float(row["offset"]), row["event_label"])
        for row in rows
        if row["onset"]
    )


def test_desed_lists_load(test_data):
    folder = test_data / "desed" / "metadata"
    weak = read_labels(folder / "train/weak.tsv")
    assert len(weak) == 1578
    assert len(set().union(*(clip.untimed for clip in weak.values()))) == 10
    assert len(read_labels(folder / "train/unlabel_in_domain.tsv")) == 14_412
    assert len(read_durations(folder / "validation/validation_durations.tsv")) == 1168


def test_reading_labels_imports_nothing_heavy(save):
    script = "import sys; from sedlib.data.labels import *; read_labels(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, save(STRONG)], text=True).split()
    assert not {"numpy", "pydantic", "pandas", "torch"} & set(modules)
