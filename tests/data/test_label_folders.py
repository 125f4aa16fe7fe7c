"""Which files in a folder are taken for labels, and for which recording."""

import pytest
from data.test_label_roles import OWL
from typer.testing import CliRunner

from sedlib.cli import app
from sedlib.data.labels import (
    is_label_file,
    is_own_detections,
    looks_like_labels,
    read_labels,
)
from sedlib.decoding.events import Result
from sedlib.outputs.destination import Destination


@pytest.mark.parametrize(
    ("text", "looks"),
    [
        ("Fil,Fra,Til,Fugl / a.wav,1,2,owl", True),
        ("filename,site / a.wav,north", True),
        ('[{"start": 1, "end": 2}]', True),
        ("a.wav, windy all day / b.wav, rain", True),
        ("filename,duration / a.wav,10", False),
        ("onset,offset,owl,fox / 0,0.1,0.5,0 / 0.1,0.2,0.25,0", False),
        ("Recorded in May, by Ann.", False),
    ],
)
def test_convert_names_the_files_that_look_like_labels(save, tmp_path, text, looks):
    save("1\t2\towl", "a.txt")
    path = save(text, "other.json" if text.startswith("[") else "other.csv")
    assert not is_label_file(path)
    assert looks_like_labels(path) == looks
    assert (path.name in CliRunner().invoke(app, ["convert", str(tmp_path)]).stderr) == looks


@pytest.mark.parametrize("name", ["x_label.txt", "x.audacity.txt", "x_annotations.csv", "x.flac-labels.ann"])
def test_endings_of_sidecars(read, save, name):
    save("", "x.flac")
    assert list(read("1\t2\towl", name)) == ["x.flac"]


def test_unedited_detections_are_no_truth(tmp_path, save):
    results = dict.fromkeys(["a.wav", "site/b.wav"], Result((OWL,), 10))
    Destination(f"{tmp_path}/", "audacity", [*results, "c.wav"], (0, 8000)).write(
        results, {"c.wav": "cut"}, {}
    )
    assert all(is_own_detections(tmp_path / name) for name in ("a.wav.txt", "site/b.wav.txt", "failed.tsv"))
    save("1\t2\tfox", "a.wav.txt")
    warnings = []
    assert list(read_labels(tmp_path, as_truth=True, warnings=warnings)) == ["a.wav"]
    assert "b.wav.txt" in warnings[0]
    assert list(read_labels(tmp_path)) == list(results)
