"""The documented readers and writers take paths as strings."""

import pytest

from sedlib import InputError
from sedlib.data.labels import read_durations, read_labels, write_labels
from sedlib.data.records import Clip, Event
from sedlib.data.score_tables import read_score_tables
from sedlib.data.scores import load_scores
from sedlib.decoding.tuning import Tuning
from sedlib.models.weights import TrainedMember


@pytest.mark.parametrize(
    "read", [TrainedMember.load, Tuning.load, read_score_tables, load_scores, read_durations, read_labels]
)
def test_a_missing_path_is_named(read, tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        read(str(tmp_path / "nowhere"))


def test_tables_are_written_and_read(tmp_path):
    labels = {"a.wav": Clip((Event(1, 2, "dog"),))}
    write_labels(str(tmp_path / "a.tsv"), labels)
    assert read_labels(str(tmp_path / "a.tsv")) == labels
    (tmp_path / "a.tsv").write_text("onset\toffset\tdog\n0\t1\t0.5\n")
    assert read_score_tables(str(tmp_path)).classes == ("dog",)
