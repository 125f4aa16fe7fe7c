from pathlib import Path

import pytest
from data.trees import DOG, WEAK, plant, read, strong
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from sedlib.config.data import DataSettings, SetSettings
from sedlib.data.corpus import reading
from sedlib.data.corpus.sets import resolve_set, resolve_sets
from sedlib.data.corpus.split import hold_out
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError


def held(tags, share=0.2):
    paths = {Path(str(index)): frozenset(labels) for index, labels in enumerate(tags)}
    return {int(path.name) for path in hold_out({path: path.name for path in paths}, paths, share)}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sets(st.sampled_from("abcdef")), max_size=30), st.floats(0.01, 0.99))
def test_a_split_keeps_every_class_in_training(tags, share):
    out = held(tags, share)
    assert set().union(*(labels for index, labels in enumerate(tags) if index not in out)) == set().union(
        *tags
    )


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text("abcdef", max_size=30))
def test_a_class_with_two_recordings_reaches_validation(tags):
    assert {tags[index] for index in held(tags)} == {label for label in tags if tags.count(label) > 1}


def test_new_recordings_leave_the_split_of_old_ones():
    before, after = held("abc" * 200), held("abc" * 300)
    assert 100 <= len(before) <= 140
    assert before == {index for index in after if index < 600}


def test_validation_comes_from_strong_labels_and_leaves_every_training_set(tmp_path):
    texts = {"strong.tsv": strong(a="dog", b="dog"), "weak.tsv": WEAK + "a\tdog\nb\tdog\nc\tdog\nd\tdog\n"}
    data = DataSettings(root=plant(tmp_path, "a.wav", "b.wav", "c.wav", "d.wav", "e.wav", texts=texts))
    sets = resolve_sets(data)
    (path,) = sets["validation"].recordings.values()
    assert sets["validation"].kind == "strong"
    assert [name for name, found in sets.items() if path in found.recordings.values()] == ["validation"]
    assert {name: resolve_set(data, name) for name in sets} == sets


def test_declared_background_is_split_too(tmp_path):
    names = [f"{folder}/{index}.wav" for folder in ("calls", "quiet") for index in range(12)]
    plant(tmp_path, *names, texts={f"calls/{index}.txt": DOG for index in range(12)})
    places = {"calls": {"audio": "calls", "labels": "calls"}, "quiet": {"audio": "quiet", "background": True}}
    sets = resolve_sets(DataSettings(root=tmp_path, sets=places, validation_share=0.5))
    validation = sets["validation"]
    assert {(name[:5], clip.tags) for name, clip in validation.labels.items()} == {
        ("calls", frozenset({"dog"})),
        ("quiet", frozenset()),
    }
    assert all(validation.folder / name == path for name, path in validation.recordings.items())
    assert sum(len(found.recordings) for found in sets.values()) == 24


def test_one_labelled_event_cannot_be_split(tmp_path):
    with pytest.raises(InputError, match="each need an example of the same class"):
        resolve_sets(DataSettings(root=plant(tmp_path, "a.wav", "b.wav", texts={"a.txt": DOG})))


def test_one_set_is_read_without_the_labels_of_others(tmp_path, monkeypatch):
    plant(tmp_path, "train/a.wav", "val/a.wav", texts={"train/a.txt": DOG, "val/a.txt": DOG})
    opened, original = [], reading.read_labels
    monkeypatch.setattr(
        reading, "read_labels", lambda path, **rest: opened.append(path) or original(path, **rest)
    )
    resolve_set(DataSettings(root=tmp_path), "validation")
    assert opened == [tmp_path / "val/a.txt"]


@pytest.mark.parametrize(
    ("kind", "clip"), [("weak", Clip(untimed=frozenset({"dog"}))), ("unlabelled", Clip())]
)
def test_a_declared_kind_withholds_the_rest(tmp_path, kind, clip):
    plant(tmp_path, "a.wav", texts={"t.tsv": strong(a="dog")})
    sets = read(tmp_path, sets={"x": {"audio": ".", "labels": "t.tsv", "kind": kind}})
    assert sets["x"].labels == {"a.wav": clip}


def test_paths_that_lead_nowhere_are_faults(tmp_path):
    faults = read(tmp_path, sets={"x": {"audio": "sounds", "labels": "t.tsv"}})["x"].faults
    assert [fault.partition(":")[0] for fault in faults] == [
        str(tmp_path / "t.tsv"),
        str(tmp_path / "sounds"),
    ]


@pytest.mark.parametrize(
    "place",
    [
        {},
        {"kind": "unlabelled", "role": "eval"},
        {"kind": "unlabelled", "background": True},
        {"class_folders": "."},
    ],
)
def test_contradictory_sets_are_refused(place):
    with pytest.raises(ValidationError):
        SetSettings(audio="a", **place)


@pytest.mark.parametrize("seed", range(20))
def test_chance_never_leaves_validation_below_its_share(seed):
    names = {Path(f"{seed}-{number}"): f"{seed}-{number}" for number in range(10)}
    assert len(hold_out(names, dict.fromkeys(names, frozenset("a")), 0.2)) == 2


def with_truth(root, truth, **settings):
    plant(root, "a.wav", "b.wav", "c.wav", texts=truth)
    place = {"audio": ".", "kind": "unlabelled", "truth": next(iter(truth)).partition("/")[0]}
    return reading.SetReader(DataSettings(root=root, sets={"rest": place}, **settings)).read("rest")


def test_the_truth_is_read_like_labels_and_says_nothing_of_recordings_without_a_row(tmp_path):
    tracks = {"truth/a.txt": "0.5\t0.5\tdog\n", "truth/b.txt": ""}
    found = with_truth(tmp_path, tracks, label_options={"point_seconds": 0.5})
    assert found.withheld == {"a.wav": Clip((Event(0.25, 0.75, "dog"),)), "b.wav": Clip()}
    assert not found.withheld_faults
    assert found.warnings[-1].endswith("not scored: 1, such as c.wav")


@pytest.mark.parametrize(
    ("table", "fault"),
    [
        (strong(z="dog"), "truth.tsv: names no recording of the set rest"),
        (WEAK + "a.wav\tdog\n", "truth.tsv: dog in a.wav has no times"),
        (strong(a="dog") + "b.wav\t0.5\t0.1\tdog\n", "truth.tsv:3: "),
    ],
)
def test_a_fault_in_the_truth_is_a_warning_for_training(tmp_path, table, fault):
    found = with_truth(tmp_path, {"truth.tsv": table})
    [message] = found.withheld_faults
    assert fault in message
    assert message in found.warnings
    assert not found.faults


def test_a_truth_in_the_folder_of_labels_is_not_trained_on(tmp_path):
    plant(tmp_path, "a.wav", texts={"tags.tsv": WEAK + "a.wav\tdog\n", "truth.tsv": strong(a="cat")})
    place = {"audio": ".", "labels": ".", "kind": "weak", "truth": "truth.tsv"}
    assert reading.SetReader(DataSettings(root=tmp_path, sets={"weak": place})).read("weak").classes == {
        "dog"
    }
