import os
import shutil

import pytest
from data.trees import CAT, DOG, STRONG, plant, read, strong
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlib.config.data import DataSettings
from sedlib.data.corpus import fingerprints
from sedlib.data.corpus.check import check_audio, check_corpus, check_labels, training_classes
from sedlib.data.corpus.fingerprints import audio_fingerprint, digests, labels_fingerprint, recording_digests
from sedlib.data.labels.repair import merge_events
from sedlib.data.records import Event
from sedlib.util.errors import InputError


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 5), st.sampled_from("ab")), max_size=10))
def test_merging_gives_the_runs_of_active_seconds(rows):
    active = {(second, label) for onset, length, label in rows for second in range(onset, onset + length)}
    merged = merge_events(Event(onset, onset + length, label) for onset, length, label in rows)
    assert {(second, e.label) for e in merged for second in range(e.onset, e.offset)} == active
    assert len(merged) == sum((second - 1, label) not in active for second, label in active)


def test_labels_are_repaired_counted_and_placed(tmp_path):
    rows = ["0\t0.3\tdog", "0.3\t0.4\tdog", "0.2\t1.5\tcat", "1\t2\towl", "0.9\t0.8\tdog", "\t\tbat"]
    plant(tmp_path, "a.wav", texts={"t.tsv": STRONG + "".join(f"a.wav\t{row}\n" for row in rows)})
    labels, findings = check_labels(read(tmp_path)["strong"], {"a.wav": 1.0})
    assert labels["a.wav"].events == (Event(0, 0.4, "dog"), Event(0.2, 1, "cat"))
    assert findings.counts == {"merged": 1, "clipped": 1}

    def places(messages):
        return sorted(message.removeprefix(f"{tmp_path}/").split(": ")[0] for message in messages)

    assert places(findings.warnings) == ["t.tsv:3", "t.tsv:4"]
    assert places(findings.errors) == ["t.tsv", "t.tsv:5", "t.tsv:6"]
    with pytest.raises(InputError, match="owl from 1 to 2 s lies after"):
        findings.raise_errors()


@pytest.mark.parametrize("skip", [False, True])
def test_missing_audio_is_an_error_unless_skipped(tmp_path, skip):
    plant(tmp_path, "a.wav", texts={"t.tsv": strong(a="dog", b="dog")})
    durations, findings = check_audio(read(tmp_path)["strong"], DataSettings(skip_missing=skip))
    assert (durations, findings.counts) == ({"a.wav": 1.0}, {"missing": 1})
    assert "b.wav" in (findings.warnings if skip else findings.errors)[-1]
    assert bool(findings.errors) != skip


def test_every_bad_recording_is_listed(tmp_path):
    table = strong(good="dog", cut="dog", holed="dog", text="dog", link="dog")
    plant(
        tmp_path, "good.wav", "cut.wav", "holed.flac", rate=48_000, texts={"text.wav": "no", "t.tsv": table}
    )
    os.truncate(tmp_path / "cut.wav", 5000)
    (tmp_path / "link.wav").symlink_to("nowhere")
    with (tmp_path / "holed.flac").open("r+b") as file:
        file.seek(20_000)
        file.write(bytes(10_000))
    durations, findings = check_audio(read(tmp_path)["strong"], DataSettings(), decode=True)
    assert (list(durations), len(findings.errors)) == (["good.wav"], 4)


def test_a_renamed_copy_in_eval_is_a_leak(tmp_path):
    texts = {"train/a.txt": DOG, "val/a.txt": DOG, "test/b.txt": DOG}
    plant(tmp_path, "train/a.wav", "train/unlabelled.wav", "val/a.wav", "test/b.wav", texts=texts)
    assert check_corpus(read(tmp_path), tmp_path / ".cache").errors == []
    shutil.copy(tmp_path / "train/unlabelled.wav", tmp_path / "test/b.wav")
    (error,) = check_corpus(read(tmp_path), tmp_path / ".cache").errors
    assert "test/b.wav" in error and "train/unlabelled.wav" in error


def test_classes_that_do_not_line_up(tmp_path):
    texts = {"train.tsv": strong(a="Dog", b="dogs", c="Cat", d="Car"), "val.tsv": strong(e="Dog", f="Owl")}
    sets = read(plant(tmp_path, *(f"{stem}.wav" for stem in "abcdef"), texts=texts))
    assert training_classes(sets) == ("Car", "Cat", "Dog", "dogs")
    alike, untuned, untrained = check_corpus(sets, tmp_path / ".cache").warnings
    assert "'Dog'" in alike and f"'dogs' ({tmp_path}/train.tsv:3)" in alike
    assert untuned.endswith("Car, Cat, dogs")
    assert "val.tsv:3: 'Owl'" in untrained


def test_fingerprints_follow_content_alone(tmp_path):
    def prints(root):
        dataset = read(root)["strong"]
        return audio_fingerprint(dataset, recording_digests(dataset, tmp_path / "cache")), labels_fingerprint(
            dataset
        )

    audio, labels = prints(plant(tmp_path / "old", "a.wav", "b.wav", texts={"a.txt": DOG + CAT}))
    root = shutil.copytree(tmp_path / "old", tmp_path / "new")
    assert prints(plant(root, texts={"a.txt": CAT + "0.100\t0.50\tdog\r\n"})) == (audio, labels)
    for changed in (DOG, DOG + CAT + "0.9\t0.8\tdog\n"):
        assert prints(plant(root, texts={"a.txt": changed}))[1] != labels
    shutil.copy(root / "b.wav", root / "a.wav")
    assert prints(root)[0] != audio


def test_the_cache_survives_a_move_and_damage(tmp_path, monkeypatch):
    root = plant(tmp_path / "old", texts={"a": "abc", "cache": "{"})
    assert digests([root / "a"], root / "cache") == {root / "a": "ba7816bf8f01cfea414140de5dae2223"}
    root = root.rename(tmp_path / "new")
    monkeypatch.setattr(fingerprints, "_digest", None)
    assert digests([root / "a"], root / "cache") == {root / "a": "ba7816bf8f01cfea414140de5dae2223"}


def test_namesakes_of_one_size_and_time_are_told_apart(tmp_path):
    paths = [plant(tmp_path / text, texts={"a": text}) / "a" for text in "xy"]
    for path in paths:
        os.utime(path, (0, 0))
    assert len(set(digests(paths, tmp_path / "cache").values())) == 2


@pytest.mark.parametrize(
    ("rare", "usual", "suspected"),
    [("Rian", "Rain", True), ("Roster", "Rooster", True), ("Cat", "Car", False), ("bird 1", "bird 2", False)],
)
def test_a_rare_name_one_slip_from_a_usual_one_is_suspected(tmp_path, rare, usual, suspected):
    track = "".join(f"0.{n}\t0.{n}5\t{usual}\n" for n in range(5))
    sets = read(
        plant(tmp_path, "a.wav", "b.wav", texts={"a.txt": f"{track}0.8\t0.9\t{rare}\n", "b.txt": track})
    )
    slips = [warning for warning in check_corpus(sets, tmp_path / ".cache").warnings if "slip" in warning]
    assert slips == [f"{tmp_path}/a.txt:6: {rare!r} is rare; is it a slip for {usual!r}?"] * suspected
