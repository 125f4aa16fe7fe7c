import numpy as np

from sedlib.data.score_tables import read_score_tables
from sedlib.data.scores import Scores
from sedlib.outputs.score_folder import ScoreFolder


def test_a_class_named_like_a_formula_is_guarded_and_reads_back(tmp_path):
    classes = "=x", "'=x", "owl"
    folder = ScoreFolder(tmp_path, classes)
    list(folder.write("a.wav", [Scores.on_grid(classes, {"a": np.ones((3, 1))}, 1, {"a": 1})]))
    path = folder.path("a.wav")
    assert path.read_text().startswith("onset\toffset\t'=x\t''=x\towl\n")
    assert read_score_tables(tmp_path).classes == next(folder.read(path)).classes == classes
    path.write_text("onset\toffset\t=x\t'=x\towl\n0\t1\t1\t1\t1\n")  # unguarded, as earlier versions wrote it
    assert next(folder.read(path)).classes == classes
