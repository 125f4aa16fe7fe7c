"""A recording's name means the same to every command, whichever computer wrote it."""

import random
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest
from data.trees import DOG, STRONG, plant, read
from recorder_files import guano, write_wav

from sedlib.data.corpus.matching import Recordings
from sedlib.data.labels import names, read_labels
from sedlib.data.labels.renaming import true_names
from sedlib.data.labels.retiming import timing_near

TYPED, FROM_MAC = (normalize(form, "sjö/kärr") for form in ("NFC", "NFD"))
BOTH_WAYS = [(TYPED, FROM_MAC), (FROM_MAC, TYPED)]
SAME = [  # as in a label file, and as on the disk
    *((f"{written}.wav", f"{stored}.wav") for written, stored in BOTH_WAYS),
    ("card1\\a.wav", "card1/a.wav"),
    (".\\card1\\a.wav", "card1/a.wav"),
    ("D:/survey/card1\\a.wav", "a.wav"),
    ("D:\\survey\\card1\\a.wav", "card1/a.wav"),
    ("\\\\server\\share\\a.wav", "a.wav"),
    (f"/Users/kim/{FROM_MAC}.wav", f"{TYPED}.wav"),
]


def table(**classes):
    return STRONG + "".join(f"{name}\t0.1\t0.5\t{label}\n" for label, name in classes.items())


def tags_by_file(found, root):
    return {
        path.relative_to(root).as_posix(): set(found.labels[name].tags)
        for name, path in found.recordings.items()
    }


@pytest.mark.parametrize(("written", "stored"), SAME)
def test_a_name_matches_in_training_in_scoring_and_for_timing(tmp_path, written, stored):
    write_wav(tmp_path / stored, np.ones(800), 8000, guano(Samplerate=80000, TE=10))
    found = read(plant(tmp_path, texts={"table.tsv": table(owl=written)}))["strong"]
    assert (tags_by_file(found, tmp_path), found.missing, found.faults) == ({stored: {"owl"}}, (), ())
    assert not any(map(names.is_absolute, found.recordings))
    assert true_names([written], [stored], tmp_path) == [stored]
    assert true_names([stored], [written], tmp_path) == [written]
    assert timing_near(written, tmp_path).slowed == 10


@pytest.mark.parametrize(("written", "stored"), BOTH_WAYS)
def test_a_label_file_finds_the_recording_of_its_name(tmp_path, written, stored):
    label_file, recording = f"{Path(written).name}.txt", f"{Path(stored).name}.flac"
    plant(tmp_path / "beside", recording, texts={label_file: DOG})
    assert list(read_labels(tmp_path / "beside")) == [recording]
    root = plant(
        tmp_path / "apart",
        f"audio/{stored}.wav",
        f"audio/x/{recording}",
        texts={f"labels/{written}.txt": DOG},
    )
    assert tags_by_file(read(root)["strong"], root) == {f"audio/{stored}.wav": {"dog"}}


def test_a_disk_may_hold_both_spellings():
    paths = [Path(f"{Path(name).name}.wav") for name in (TYPED, FROM_MAC)]
    assert [Recordings(paths).find(path.name, Path("table.tsv")) for path in paths] == [paths[:1], paths[1:]]


def test_folders_tell_namesakes_of_another_computer_apart(tmp_path):
    stored = ["audio/east/may/a.wav", "audio/west/may/a.wav"]
    written = {"owl": "D:\\survey\\east\\may\\a.wav", "wren": "D:\\survey\\west\\may\\a.wav"}
    found = read(plant(tmp_path, *stored, texts={"table.tsv": table(**written)}))["strong"]
    assert tags_by_file(found, tmp_path) == {stored[0]: {"owl"}, stored[1]: {"wren"}}
    assert true_names(written.values(), stored, tmp_path) == stored


@pytest.mark.parametrize("others", [(), ("audio/card1/b.wav",)])
def test_labels_of_a_recording_that_was_not_copied_go_to_no_namesake(tmp_path, others):
    lost, copied = "D:\\card1\\a.wav", "D:\\card2\\a.wav"
    texts = {"first.tsv": table(owl=lost), "second.tsv": table(wren=copied)}
    found = read(plant(tmp_path, "audio/card2/a.wav", *others, texts=texts))["strong"]
    assert (tags_by_file(found, tmp_path), found.missing) == ({"audio/card2/a.wav": {"wren"}}, (lost,))
    assert true_names([lost, copied], ["audio/card2/a.wav", *others], tmp_path) == [lost, "audio/card2/a.wav"]


def test_detections_outside_the_truth_go_to_no_namesake(tmp_path):
    detected, truth = ["D:/card1/a.wav", "D:/card2/b.wav"], ["card2/a.wav", "card2/b.wav"]
    assert true_names(detected, truth, tmp_path) == ["D:/card1/a.wav", "card2/b.wav"]


def test_windows_paths_in_a_folder_of_tables_keep_their_folders(tmp_path):
    plant(tmp_path, texts={"x/table.tsv": table(owl="card1\\a.wav", wren="b.wav")})
    assert list(read_labels(tmp_path)) == ["card1\\a.wav", "x/b.wav"]


def test_endings_agree_with_comparing_every_path():
    rng = random.Random(0)
    paths = [tuple(rng.choices("abc", k=rng.randint(1, 4))) for _ in range(40)]
    index = names.Endings([(path, path) for path in paths])
    for wanted in (tuple(rng.choices("abcd", k=rng.randint(1, 5))) for _ in range(300)):
        assert index.ending_in(wanted) == [path for path in paths if path[-len(wanted) :] == wanted]
        shorter = [path for path in paths if wanted[-len(path) :] == path]
        assert index.endings_of(wanted) == [path for path in shorter if path == max(shorter, key=len)]


def test_work_is_linear_in_the_number_of_namesakes(monkeypatch):
    calls = []
    monkeypatch.setattr(names, "normalize", lambda form, name: calls.append(name) or name)

    def work(sites):
        calls.clear()
        stored = [f"data/site{site}/audio/a.wav" for site in range(sites)]
        written = [f"D:\\site{site}\\audio\\a.wav" for site in range(sites)]
        index = Recordings(map(Path, stored))
        for name, path in zip(written, map(Path, stored), strict=True):
            assert (
                index.find(name, Path("data/table.tsv"))
                == index.find("a", path.with_suffix(".txt"))
                == [path]
            )
        assert true_names(written, stored, Path()) == stored
        return len(calls)

    assert work(400) == 4 * work(100)
