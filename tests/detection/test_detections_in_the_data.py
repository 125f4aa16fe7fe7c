"""What `sedlib detect` leaves in a data folder is no truth until a person has edited it."""

import pytest

from sedlib.config.data import DataSettings
from sedlib.data.corpus.sets import read_sets


@pytest.fixture
def data(record, tmp_path):
    for name in "abc":
        record(tmp_path / f"data/{name}.wav", (1, 2, "low"))
    record(tmp_path / "data/quiet.wav")
    (tmp_path / "data/a.labels.txt").write_text("1\t2\tlow\n3\t4\tlow\n")
    return DataSettings(root=tmp_path / "data")


@pytest.mark.parametrize("output", ["data/ --format audacity", "data/hits.tsv --scores data/scores"])
def test_unedited_detections_are_skipped_and_named(sedlib, data, output):
    before = read_sets(data)
    assert sedlib(f"detect model data -o {output}")[0] == 0
    assert {name: one.labels for name, one in read_sets(data).items()} == {
        name: one.labels for name, one in before.items()
    }
    [line] = [line for line in sedlib("init p --data data")[1].splitlines() if "own detections" in line]
    assert all(path.name in line for path in data.root.glob("[bcqh]*.t??"))


def test_an_edited_track_is_read(sedlib, data):
    sedlib("detect model data -o data/ --format audacity")
    [track] = data.root.glob("b*.txt")
    track.write_text("1.1\t2\tlow\n")
    assert list(read_sets(data)["strong"].recordings) == ["a.wav", "b.wav"]
