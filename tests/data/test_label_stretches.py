"""Uncertain, reviewed and rejected stretches, bands and channels, from reading to writing."""

from math import inf

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlib.data.audio.timing import Timing
from sedlib.data.labels import format_labels, merge_clips, read_labels, write_labels
from sedlib.data.records import ANY, Clip, Event
from sedlib.util.errors import InputError

HEADER = "filename\tonset\toffset\tevent_label\n"
OWL = Event(1, 2, "owl", band=(300, 900.5), channel=2)
MIXED = Clip(
    (OWL,),
    absent=(Event(3, 4, "owl"),),
    unknown=(Event(5, 6, "owl"), Event(7, 8, ANY)),
    reviewed=(Event(0, 9, ANY),),
)


@pytest.fixture
def read(tmp_path):
    def read(text, name="a.txt"):
        (tmp_path / name).write_text(text)
        return read_labels(tmp_path / name)["a.wav"]

    return read


def details(clip):
    return [(mark.band, mark.channel) for mark in clip.marks]


@pytest.mark.parametrize(
    ("label", "subject"),
    [
        ("?", ANY),
        ("??", ANY),
        ("Unknown", ANY),
        ("UNK", ANY),
        ("", ANY),
        ("owl?", "owl"),
        ("Red fox ?", "Red fox"),
    ],
)
def test_uncertain_labels_are_no_classes(read, label, subject):
    assert read(f"{HEADER}a.wav\t1\t2\t{label}\n") == Clip(unknown=(Event(1, 2, subject),))
    assert read(f"1\t2\t{label}\n") == Clip(unknown=(Event(1, 2, subject),))


def test_uncertain_tags_last_throughout(read):
    expected = Clip(untimed=frozenset({"fox"}), unknown=(Event.throughout("owl"), Event.throughout()))
    assert read("filename\tevent_labels\na.wav\tfox,owl?,?\n") == expected
    assert read(f"{HEADER}a.wav\t\t\tfox\na.wav\t\t\towl?\na.wav\t\t\tunk\n") == expected


@pytest.mark.parametrize(
    ("edges", "spans"),
    [
        ({1: "start", 4: "end", 6: "start", 8: "end"}, [(1, 4), (6, 8)]),
        ({4: "end", 6: "start"}, [(0, 4), (6, inf)]),
        ({8: "end", 1: "start", 2: "start", 7: "end"}, [(1, 8)]),
    ],
)
def test_das_edges_enclose_reviewed_stretches(read, edges, spans):
    rows = "".join(f"a.wav\t{time}\t{time}\tannotation_{edge}\n" for time, edge in edges.items())
    assert read(HEADER + rows) == Clip(reviewed=tuple(Event(*span, ANY) for span in spans))


def marks(labels, ends):
    return st.lists(
        st.builds(
            lambda onset, length, label, **rest: Event(onset / 8, onset / 8 + length, label, **rest),
            st.integers(0, 3),
            st.sampled_from(ends),
            st.sampled_from(labels),
            band=st.sampled_from([None, (0.0, 1234.5)]),
            channel=st.sampled_from([None, 1, 3]),
        ),
        max_size=2,
    ).map(tuple)


CLASSES = ["owl", "not owl", "=1", "7"]
CLIPS = st.builds(
    Clip,
    marks(CLASSES, [0.5, 2]),
    st.frozensets(st.sampled_from(CLASSES), max_size=2),
    marks([*CLASSES, ANY], [0.5, inf]),
    marks([*CLASSES, ANY], [0.5, inf]),
    marks([ANY], [0.5, inf]),
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(labels=st.dictionaries(st.sampled_from(["a.wav", "b/c.flac"]), CLIPS, min_size=1))
def test_a_dcase_table_keeps_all_that_a_clip_holds(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "every_field.tsv"
    write_labels(path, labels)
    back = read_labels(path)
    assert back == labels
    for name, clip in labels.items():
        timed = [(mark.onset, mark.offset) != (0, inf) for mark in clip.marks]
        pairs = zip(details(clip), details(back[name]), timed, strict=True)
        assert all(ours == theirs for ours, theirs, is_timed in pairs if is_timed)


def test_how_stretches_are_written():
    assert format_labels({"a.wav": MIXED}).splitlines() == [
        "filename\tonset\toffset\tevent_label\tlow_hz\thigh_hz\tchannel\tverdict",
        "a.wav\t1.000\t2.000\towl\t300.0\t900.5\t2\t",
        "a.wav\t5.000\t6.000\towl?\t\t\t\t",
        "a.wav\t7.000\t8.000\t?\t\t\t\t",
        "a.wav\t0.000\t9.000\treviewed\t\t\t\t",
        "a.wav\t3.000\t4.000\tnot owl\t\t\t\tabsent",
    ]
    assert format_labels({"a.wav": Clip((OWL,))}, boxes=False) == f"{HEADER}a.wav\t1.000\t2.000\towl\n"
    assert format_labels({"a.wav": MIXED}, "audacity") == (
        "1.000\t2.000\towl\n\\\t300.000000\t900.500000\n5.000\t6.000\towl?\n7.000\t8.000\t?\n0.000\t9.000\treviewed\n"
    )


@pytest.mark.parametrize("format", ["raven", "audacity"])
def test_an_editor_needs_the_end_of_an_open_stretch(read, format):
    labels = {"a.wav": Clip(unknown=(Event.throughout(),))}
    assert read(format_labels(labels, format, {"a.wav": 12})) == Clip(unknown=(Event(0, 12, ANY),))
    with pytest.raises(InputError, match="--durations"):
        format_labels(labels, format)


def test_merging_keeps_each_stretch_once():
    more = Clip(absent=(Event(3, 4, "owl"), Event(3, 4, "fox")), unknown=(Event.throughout(),))
    assert merge_clips(MIXED, more) == Clip(
        MIXED.events, absent=more.absent, unknown=MIXED.unknown + more.unknown, reviewed=MIXED.reviewed
    )


def test_a_slowed_recording_moves_stretches_and_bands():
    clip = Clip(
        (OWL,), absent=(Event(3, inf, "owl"),), unknown=(Event(5, 6, ANY),), reviewed=(Event(0, 9, ANY),)
    )
    played = Timing(slowed=10).played(clip)
    assert [(mark.onset, mark.offset) for mark in played.marks] == [(10, 20), (30, inf), (50, 60), (0, 90)]
    assert played.events[0].band == (30, 90.05)
    assert Timing(slowed=10).real(played) == clip
