"""`labelled`, `covers` and `classes`, from the settings to the checked labels."""

from dataclasses import replace

import pytest
from data.trees import plant

from sedlib.config.load import load_config
from sedlib.data.corpus.check import check_labels
from sedlib.data.corpus.fingerprints import labels_fingerprint
from sedlib.data.corpus.sets import read_sets
from sedlib.data.labels import read_labels, write_labels
from sedlib.data.records import Clip, Event
from sedlib.data.stretches import not_known
from sedlib.util.errors import InputError

OWL, WREN, HERON = "0.1\t0.2\towl\n", "0.3\t0.4\twren\n", "0.5\t0.7\theron\n"


@pytest.fixture
def sets_of(tmp_path):
    """From label files, and the config's lines about them. There are the recordings a, b and noise/n."""

    def read(texts, data="", top=""):
        plant(tmp_path / "d", "a.wav", "b.wav", "noise/n.wav", texts=texts)
        plant(tmp_path, texts={"config.yaml": f"preset: laptop\n{top}\ndata: {{root: {tmp_path}/d, {data}}}"})
        config = load_config(tmp_path / "config.yaml")
        return read_sets(config.data, config.classes)

    return read


@pytest.fixture
def open_in(tmp_path):
    """Where a class is not known in each recording, by the table that a run writes."""

    def stretches(found, label):
        labels, findings = check_labels(found, dict.fromkeys(found.recordings, 1.0))
        findings.raise_errors()
        write_labels(tmp_path / "labels.tsv", labels)
        return [not_known(clip, label, 1) for clip in read_labels(tmp_path / "labels.tsv").values()]

    return stretches


def test_some_leaves_all_open_but_events_reviewed_stretches_and_backgrounds(sets_of, open_in):
    found = sets_of({"a.txt": OWL, "b.txt": "0\t0.5\treviewed\n"}, "labelled: some")["strong"]
    a, b, background = open_in(found, "owl")
    assert (a, b, background, found.labelled) == ([(0, 0.1), (0.2, 1)], [(0.5, 1)], [], "some")


@pytest.mark.parametrize(
    ("data", "labelled"),
    [("", None), ("labelled: some, sets: {strong: {audio: ., labels: ., labelled: all}}", "all")],
)
def test_labels_are_complete_unless_said_otherwise(sets_of, data, labelled):
    found = sets_of({"a.txt": OWL}, data)["strong"]
    assert (found.labels["a.wav"], found.labelled) == (Clip((Event(0.1, 0.2, "owl"),)), labelled)


def test_covers_keeps_what_was_known_of_its_classes(sets_of, open_in):
    texts = {"a.txt": OWL + "0.8\t0.9\towl?\n0.5\t0.6\twren?\n", "b.txt": WREN + "0\t0.5\treviewed\n"}
    found = sets_of(texts, "covers: [owl]")["strong"]
    assert open_in(found, "owl") == [[(0.8, 0.9)], [(0.5, 1)], []]
    assert open_in(found, "wren")[:2] == [[(0, 1)], [(0, 0.3), (0.4, 1)]]


def test_a_recording_is_covered_for_the_union_of_its_tables(sets_of, open_in):
    texts = {"owls/a.txt": OWL, "owls/b.txt": "", "rest/a.txt": WREN, "rest/b.txt": HERON}
    found = sets_of(texts, "covers: {owls: [owl], rest: [wren], rest/b.txt: heron}")["strong"]
    is_known = {label: [not own for own in open_in(found, label)] for label in ("owl", "wren", "heron")}
    assert is_known == {"owl": [True] * 3, "wren": [True, False, True], "heron": [False, True, True]}


def test_a_table_of_one_class_adds_to_one_that_is_reviewed_in_part(sets_of, open_in):
    texts = {"x/a.txt": WREN + "0\t0.5\treviewed\n", "owls/a.txt": OWL}
    found = sets_of(texts, "covers: {owls: [owl]}")["strong"]
    assert (open_in(found, "owl")[0], open_in(found, "wren")[0]) == ([], [(0.5, 1)])


def test_classes_are_kept_renamed_and_merged(sets_of, open_in):
    texts = {"a.txt": OWL + WREN + HERON + "0.6\t0.8\twren?\n", "b.txt": "0\t1\t7\n0\t1\theron?\n"}
    found = sets_of(texts, "labelled: some", "classes: {bird: [wren, 7], owl: }")["strong"]
    assert [event.label for clip in found.labels.values() for event in clip.events] == ["owl", "bird", "bird"]
    assert open_in(found, "bird")[0] == [(0, 0.3), (0.4, 0.5), (0.6, 1)]


def test_a_set_of_tags_keeps_what_is_uncertain(sets_of, open_in):
    texts = {"a.txt": OWL + "0.5\t0.6\twren?\n0.7\t0.8\towl?\n", "b.txt": WREN + "0.5\t0.6\t?\n"}
    found = sets_of(texts, "sets: {weak: {audio: ., labels: ., kind: weak}}")["weak"]
    assert found.labels["a.wav"] == Clip(untimed=frozenset({"owl"}), unknown=(Event.throughout("wren"),))
    assert open_in(found, "owl") == [[], [(0, 1)]]


def test_a_tag_is_not_denied_by_covers(sets_of):
    texts = {"t.csv": "filename,event_labels\na.wav,owl\nb.wav,wren\n"}
    a, b, _ = sets_of(texts, "covers: [owl]")["weak"].labels.values()
    assert (a.absent, b.absent) == ((), (Event.throughout("owl"),))


def test_a_recording_with_only_an_uncertain_stretch_is_labelled(sets_of):
    assert list(sets_of({"a.txt": OWL, "b.txt": "0\t1\t?\n"})) == ["strong"]


def test_reviewed_after_the_end_is_an_error(sets_of, open_in):
    with pytest.raises(InputError, match="from 5 to 6 s lies after the end"):
        open_in(sets_of({"a.txt": OWL + "5\t6\treviewed\n"})["strong"], "owl")


def test_all_that_labels_say_reaches_their_fingerprint(sets_of):
    more = ["", "0\t1\t?\n", "0\t1\towl?\n", "0\t1\treviewed\n"]
    found = [sets_of({"a.txt": OWL + rows}) for rows in more]
    found += [sets_of({"a.txt": OWL}, data) for data in ("labelled: all", "labelled: some", "covers: [owl]")]
    found = [sets["strong"] for sets in found]
    for box in ({"band": (100, 200)}, {"channel": 2}):
        boxed = {"a.wav": Clip((Event(0.1, 0.2, "owl", **box),))}
        found.append(replace(found[-1], labels=found[0].labels | boxed, labelled=None))
    assert len(set(map(labels_fingerprint, found))) == len(found)


@pytest.mark.parametrize(
    ("data", "top", "message"),
    [
        ("", "classes: [owl, wern]", "no label is 'wern'; did you mean 'wren'"),
        ("", "classes: {a: [owl], b: [owl]}", "'owl' is a name of both 'a' and 'b'"),
        ("", "classes: [owl, no]", "put it in quotes"),
        ("", "classes: []", "classes: needs at least one entry"),
        ("", "classes: [{owl: [wren]}]", "give a list"),
        ("classes: [owl]", "", "classes stands at the top level"),
        ("", "labelled: some", "did you mean data.labelled"),
        ("covers: [Owl]", "", "data.covers: 'Owl' is no class; did you mean 'owl'"),
        ("covers: {c.txt: [owl]}", "", "c.txt is no label file"),
    ],
)
def test_names_that_fit_nothing_are_refused(sets_of, data, top, message):
    with pytest.raises(InputError, match=message):
        sets_of({"a.txt": OWL + WREN}, data, top)


@pytest.mark.parametrize(("classes", "left_out"), [("[owl]", "OWL"), ("{owl: [herron]}", "heron")])
def test_a_label_that_is_left_out_by_a_slip_is_named(sets_of, classes, left_out):
    found = sets_of({"a.txt": OWL + f"0.5\t0.6\t{left_out}\n"}, top=f"classes: {classes}")["strong"]
    assert [f"{left_out!r} counts as another sound" in warning for warning in found.warnings] == [True]
