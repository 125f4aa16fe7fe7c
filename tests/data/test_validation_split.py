"""Validation from few, long recordings, and from many dated ones."""

import random
import shutil
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
from data.trees import STRONG, WEAK, plant

from sedlib.config.data import DataSettings
from sedlib.data.audio import reading
from sedlib.data.corpus import streams
from sedlib.data.corpus.blocks import BlockSplit
from sedlib.data.corpus.check import check_audio, check_corpus, check_labels
from sedlib.data.corpus.fingerprints import audio_fingerprint
from sedlib.data.corpus.sets import resolve_sets
from sedlib.data.corpus.split import hold_out, site_days
from sedlib.data.labels import read_durations, read_labels, write_labels
from sedlib.data.records import Clip, Event
from sedlib.util.files import write_table

RATE = 200


def song(labels, start=1.0, step=1.0, length=0.2):
    return [Event(start + i * step, start + i * step + length, label) for i, label in enumerate(labels)]


def corpus(root, events, seconds, **settings):
    """Recordings of noise by name, with one table of their events."""
    for number, name in enumerate(events):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / name, np.random.default_rng(number).uniform(-1, 1, seconds * RATE), RATE)
    write_labels(root / "labels.tsv", {name: Clip(tuple(own)) for name, own in events.items()})
    return resolve_sets(DataSettings(root=root, **settings))


def counts(found):
    return Counter(event.label for clip in found.part_labels(found.labels).values() for event in clip.events)


def test_a_cut_worked_by_hand():
    """Of five calls, the one between the widest gaps goes. A margin of a call's length is left out."""
    calls = tuple(Event(onset, onset + 1, "owl") for onset in (1, 3, 9, 15, 17))
    split = BlockSplit({"a": Clip(calls)}, {"a": 20}, 0.2)
    split.hold_classes(["owl"])
    assert split.parts() == {"a": (((0, 6), (13, 20)), ((7, 12),))}


@pytest.mark.parametrize("seed", range(40))
def test_no_event_is_cut_or_lost_and_every_repeated_class_is_on_both_sides(seed):
    rng, labels, durations = random.Random(seed), {}, {}
    for name in "abc"[: rng.randint(1, 3)]:
        events, time = [], 0.0
        for label in rng.choices("uvwxyz", [30, 20, 10, 5, 1, 1], k=rng.randint(2, 120)):
            onset = time + rng.choice([0.003, 0.1, 0.1, 0.4, 2, 100])
            events.append(Event(onset, time := onset + rng.uniform(0.05, 0.5), label))
        labels[name], durations[name] = Clip(tuple(events)), time + rng.choice([0, 1, 500])
    total = Counter(event.label for clip in labels.values() for event in clip.events)
    split = BlockSplit(labels, durations, 0.2)
    split.hold_classes(total)
    split.hold_share()
    held = Counter()
    for name, (training, validation) in split.parts().items():
        ordered = sorted(training + validation)
        assert ordered[0][0] >= 0 and ordered[-1][1] <= durations[name]
        assert all(start < end < later for (start, end), (later, _) in pairwise(ordered))
        for event in labels[name].events:
            [part] = [(start, end) for start, end in ordered if start <= event.onset < event.offset <= end]
            held[event.label] += part in validation
    assert all(min(count - 1, 1) <= held[label] <= count / 2 for label, count in total.items())
    assert total.total() < 50 or 0.15 < held.total() / total.total() < 0.3


def test_labels_that_stop_early_share_out_their_events_and_leave_the_rest_to_training(tmp_path):
    sets = corpus(tmp_path, {f"day{n}.wav": song("abbc" * 25, step=0.4) for n in range(3)}, 300)
    assert 50 <= counts(sets["validation"]).total() <= 70
    assert counts(sets["validation"]) + counts(sets["strong"]) == {"a": 75, "b": 150, "c": 75}
    assert [len(parts) for parts in sets["validation"].parts.values()] == [1, 1, 1]
    for parts in sets["strong"].parts.values():
        assert parts[-1][0] < 40.6 and parts[-1][1] == 300
    assert check_corpus(sets, tmp_path / ".cache").errors == []


def test_five_events_a_class_give_validation_one_of_each(tmp_path):
    sets = corpus(tmp_path, {"a.wav": song("aaaaabbbbbcdecdecdecdecdez")}, 900, labelled="some")
    assert counts(sets["validation"]) == dict.fromkeys("abcde", 1)
    assert (sets["validation"].classes, sets["strong"].classes) == (set("abcde"), set("abcdez"))
    assert sets["validation"].labelled == "some"


@pytest.mark.parametrize(("labelled", "has_silence"), [(None, False), ("all", True)])
def test_validation_gets_of_long_silences_only_if_they_are_vouched_for(tmp_path, labelled, has_silence):
    bouts = [event for start in range(100, 1100, 200) for event in song("aaaa", start)]
    found = corpus(tmp_path, {"a.wav": bouts}, 1200, labelled=labelled)["validation"]
    assert (sum(end - start for start, end in found.parts["a.wav"]) > 30) == has_silence


def test_events_that_overlap_without_a_gap_are_split_too(tmp_path):
    sets = corpus(tmp_path, {"a.wav": [*song("abc" * 20, length=1.5), Event(0, 70, "wind")]}, 70)
    assert sets["validation"].classes == sets["strong"].classes == {"a", "b", "c", "wind"}


def test_a_long_background_gives_validation_negatives(tmp_path):
    (tmp_path / "noise").mkdir()
    soundfile.write(tmp_path / "noise/n.wav", np.zeros(100 * RATE), RATE)
    found = corpus(tmp_path, {"a.wav": song("aaaaa")}, 60, labelled="some")["validation"]
    assert found.part_labels(found.labels)["noise/n.wav#t=80,100"] == Clip()


def test_parts_agree_in_their_tables_and_their_audio(tmp_path, monkeypatch):
    events = {"my day.wav": song("abab" * 20, step=5), "quiet.wav": []}
    sets, opened = corpus(tmp_path, events, 420), []
    monkeypatch.setattr(streams, "stream", lambda *given: opened.append(given[0]) or reading.stream(*given))
    whole = soundfile.read(tmp_path / "my day.wav", dtype="float32")[0]
    for found in sets.values():
        durations, _ = check_audio(found, DataSettings())
        labels, findings = check_labels(found, durations)
        durations, labels = found.part_durations(durations), found.part_labels(labels)
        write_table(tmp_path / ".clips.tsv", ["filename", "duration"], durations.items())
        write_labels(tmp_path / ".labels.tsv", labels)
        opened.clear()
        audio = {name: np.concatenate(list(own)) for name, own in streams.part_streams(found, RATE).items()}
        assert len(opened) == len(found.recordings) and not findings.errors
        assert read_durations(tmp_path / ".clips.tsv") == durations
        assert list(read_labels(tmp_path / ".labels.tsv")) == list(audio) == list(durations)
        for start, end in found.parts["my day.wav"]:
            name = f"my day.wav#t={start:g},{end:g}"
            np.testing.assert_array_equal(audio[name], whole[round(start * RATE) : round(end * RATE)])
            assert durations[name] == pytest.approx(end - start)
            assert all((event.onset + start) % 5 == pytest.approx(1) for event in labels[name].events)


def test_parts_leak_if_they_overlap_or_a_copy_is_whole(tmp_path):
    sets = corpus(tmp_path, {"a.wav": song("aaaaa")}, 20)
    wider = replace(sets["validation"], parts={"a.wav": ((0, 10),)})
    assert len(check_corpus(sets | {"validation": wider}, tmp_path / ".cache").errors) == 1
    assert audio_fingerprint(wider, {}) != audio_fingerprint(sets["validation"], {})
    shutil.copy(tmp_path / "a.wav", tmp_path / "copy.wav")
    [error] = check_corpus(resolve_sets(DataSettings(root=tmp_path)), tmp_path / ".cache").errors
    assert "copy.wav" in error


def test_a_sites_day_stays_on_one_side_but_for_a_class_that_it_alone_has(tmp_path):
    names = [
        f"{site}/SM_202405{day}_0{hour}0000.wav" for site in "xy" for day in range(10, 15) for hour in "567"
    ]
    events = {name: song("aaa") for name in names}
    held = Counter(name[:13] for name in corpus(tmp_path, events, 20)["validation"].recordings)
    assert list(held.values()) == [3, 3]
    for name in names[::3]:  # every day has a bystander of its own
        events[name] = song(["a", "a", name])
    events[names[1]] = song("aaa") + song("rrrrr", 10)
    sets = corpus(tmp_path, events, 20)
    assert (counts(sets["validation"])["r"], counts(sets["strong"])["r"]) == (1, 4)
    whole = sets["validation"].recordings.keys() - sets["validation"].parts.keys()
    assert set(Counter(name[:13] for name in whole).values()) == {3}


@pytest.mark.parametrize(
    ("pattern", "days"),
    [
        ("202405{day}_0{hour}0000.WAV", 4),
        ("2024-05-{day}/0{hour}.wav", 4),
        ("6741.2405{day}0{hour}0000.wav", 4),
        ("S{hour}_202405{day}.wav", 0),
        ("20240510_0{hour}{day}00.wav", 0),
        ("clip{day}{hour}.wav", 0),
    ],
)
def test_days_are_read_from_paths(pattern, days):
    names = [pattern.format(day=day, hour=hour) for day in range(10, 14) for hour in (5, 6)]
    assert len(site_days({Path(name): name for name in names})) == days


def test_many_clips_without_dates_are_never_cut(tmp_path):
    events = {f"{n}.wav": song("aa") for n in range(20)} | {"rare.wav": song("rrrrr")}
    found = corpus(tmp_path, events, 10)["validation"]
    tags = {Path(name): {event.label for event in own} for name, own in events.items()}
    assert set(map(Path, found.recordings)) == hold_out({path: path.name for path in tags}, tags, 0.2)
    assert not found.parts


def test_a_long_recording_with_most_of_a_class_stays_in_training(tmp_path):
    for rich in range(3):
        events = {f"{n}.wav": song("a", 15) + song("r" * (10 if n == rich else n < 3)) for n in range(12)}
        assert counts(corpus(tmp_path, events, 20)["strong"])["r"] >= 10


@pytest.mark.parametrize(
    "table",
    [
        WEAK + "a.wav\towl,heron\nb.wav\towl,crow\n",
        STRONG + "a.wav\t0\t1\towl\na.wav\t0\t1\theron\nb.wav\t0\t1\towl\nb.wav\t0\t1\tcrow\n",
    ],
)
def test_classes_seen_once_never_block_the_split(tmp_path, table):
    sets = resolve_sets(DataSettings(root=plant(tmp_path, "a.wav", "b.wav", texts={"t.tsv": table})))
    assert ["owl" in found.classes for found in sets.values()] == [True, True]
