"""`sedlib evaluate` and `sedlib export-scores`, and the score tables between them."""

import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from metrics.cases import labels_of, random_case, scores_of
from typer.testing import CliRunner

from sedlib.cli import app
from sedlib.config.tuning import Grid
from sedlib.data.labels import write_labels
from sedlib.data.labels.renaming import true_names
from sedlib.data.score_tables import read_score_tables, write_score_tables
from sedlib.data.scores import save_scores
from sedlib.decoding.decode import detect_events, process, threshold
from sedlib.decoding.tuning import tune
from sedlib.metrics.intersection import Intersection
from sedlib.metrics.psds import Scenario, psd_roc
from sedlib.metrics.summary import summarise
from sedlib.util.errors import InputError

TABLE = "onset\toffset\tdog\tcat\n0\t0.5\t0.25\t0.75\n0.5\t1\t0.5\t0\n"


def sedlib(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def evaluate(*options):
    return json.loads(sedlib("evaluate", "--truth", "truth.tsv", "--json", *options))


@pytest.fixture
def case(tmp_path, monkeypatch):
    """Truth, durations and score tables in the working folder, under names like DESED's."""
    monkeypatch.chdir(tmp_path)
    scores, truth = random_case(3, clips=12)
    truth = {f"-{name}_1.000_2.000.wav": clip for name, clip in truth.items()}
    scores = replace(scores, names=tuple(truth))
    write_labels(tmp_path / "truth.tsv", truth)
    (tmp_path / "durations.tsv").write_text(
        "filename\tduration\n" + "".join(f"{name}\t600\n" for name in truth)
    )
    write_score_tables(tmp_path / "tables", {"": scores})
    return scores, truth, dict.fromkeys(truth, 600.0)


def assert_agrees(entry, expected):
    figures = {name: value for name, value in expected.items() if isinstance(value, int | float)}
    assert {name: entry[name] for name in figures} == pytest.approx(figures)


def test_every_kind_of_input_gives_the_same_figures(case, tmp_path):
    scores, truth, durations = case
    events = threshold(scores, dict.fromkeys(scores.classes, 0.5))
    write_labels(tmp_path / "events.tsv", events)
    for at in np.arange(1, 100, 2) / 100:
        write_labels(tmp_path / f"points/{at}.tsv", threshold(scores, dict.fromkeys(scores.classes, at)))
    expected = summarise(truth, durations, psds1=scores, psds2=scores, events=events)
    assert_agrees(evaluate("--durations", "durations.tsv", "--scores", "tables"), expected)
    from_events = evaluate("--durations", "durations.tsv", "--events", "events.tsv")
    assert_agrees(from_events, summarise(truth, durations, events=events))
    from_points = evaluate("--durations", "durations.tsv", "--operating-points", "points")
    assert_agrees(from_points, {name: expected[name] for name in ("psds1_50", "psds2_50", "clips")})
    assert "psds1" not in from_points
    assert "false_alarms_per_hour" not in evaluate("--events", "events.tsv")


@pytest.mark.filterwarnings("ignore")
def test_a_systems_store_gives_its_figures_here_and_in_sed_scores_eval(case, tmp_path):
    reference = pytest.importorskip("sed_scores_eval")
    scores, truth, durations = case
    score_types, criteria = {"tags": scores, "frames": scores}, ["psds1", "psds2", "collar_f1"]
    tuning = tune(score_types, truth, Grid(median_seconds=(0, 0.3), long_median_seconds=()), criteria)
    arrays = {criterion: process(score_types, tuning, criterion) for criterion in criteria}
    tuning.save(tmp_path / "system/tuning.json")
    save_scores(tmp_path / "system/eval/scores.h5", arrays)
    expected = summarise(
        truth,
        durations,
        psds1=arrays["psds1"],
        psds2=arrays["psds2"],
        events=detect_events(score_types, tuning),
    )
    assert_agrees(evaluate("--durations", "durations.tsv", "--scores", "system/eval/scores.h5"), expected)

    sedlib("export-scores", "system/eval/scores.h5", "-o", "out")
    settings = {"dtc_threshold": 0.7, "gtc_threshold": 0.7, "alpha_st": 1}
    theirs = reference.intersection_based.psds("out/psds1", "truth.tsv", "durations.tsv", **settings)[0]
    assert 0 < theirs == pytest.approx(expected["psds1"], abs=1e-9)


def test_psds_with_other_parameters(case):
    scores, truth, _ = case
    options = "--dtc", 0.3, "--cttc", 0.2, "--alpha-ct", 0.1, "--alpha-st", 0, "--max-efpr", 5000
    expected = psd_roc(scores, truth, scenario=Scenario(Intersection(0.3, 0.7, 0.2), 0.1, 0, 5000)).psds
    assert 0 < evaluate("--scores", "tables", *options)["psds"] == pytest.approx(expected)


def test_a_clip_without_scores_is_an_error_unless_left_out(case, tmp_path):
    (tmp_path / "tables/-clip1_1.000_2.000.tsv").rename(tmp_path / "tables/stranger.tsv")
    with pytest.raises(InputError, match=r"tables: has no scores for 1 of the truth's 12 clips \(-clip1_"):
        evaluate("--scores", "tables")
    entry = evaluate("--scores", "tables", "--only-scored")
    assert (entry["clips"], entry["clips_without_scores"], entry["clips_without_truth"]) == (11, 1, 1)
    assert entry["left_out"] == {"without_scores": ["-clip1_1.000_2.000.wav"], "without_truth": ["stranger"]}
    text = sedlib("evaluate", "--truth", "truth.tsv", "--scores", "tables", "--only-scored")
    assert "Clips scored: 11\n" in text and "lack of scores: 1 (-clip1_1.000_2.000.wav)" in text


def test_clips_with_merged_or_overlong_events_are_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = labels_of(
        a=[(0, 1, "x"), (0, 1, "y")], b=[(0, 2, "x"), (1, 3, "x"), (3, 4, "x")], c=[(4, 6, "x")]
    )
    write_labels(tmp_path / "truth.tsv", truth)
    (tmp_path / "durations.tsv").write_text("filename\tduration\na\t5\nb\t5\nc\t5\n")
    options = "--events", "truth.tsv", "--durations", "durations.tsv"
    entry = evaluate(*options)["truth"]
    assert (entry["merged_events"], entry["merged_in"], entry["past_end_in"]) == (2, ["b"], ["c"])
    assert "another of their class: 2 (b)" in sedlib("evaluate", "--truth", "truth.tsv", *options)


@pytest.mark.parametrize(
    ("names", "truth", "expected"),
    [
        ("day1/a.flac D:\\x\\b.wav c", "a.wav b.wav", "a.wav b.wav c"),
        ("a x/b", "day1/a.wav day1/x/b.wav day1/y/b.wav", "day1/a.wav day1/x/b.wav"),
        ("all/day1/a", "a.wav day1/a.wav", "day1/a.wav"),
        ("old/a.wav a.wav", "a.wav", "old/a.wav a.wav"),
        ("day2/a.wav b.wav", "day1/a.wav b.wav", "day2/a.wav b.wav"),
    ],
)
def test_names_match_without_their_leading_folders(tmp_path, names, truth, expected):
    assert true_names(names.split(), truth.split(), tmp_path) == expected.split()


@pytest.mark.parametrize(
    ("names", "truth", "message"),
    [("x/a y/a", "a.wav", "both 'x/a' and 'y/a' stand for"), ("a", "x/a y/a", "may be the truth's 'x/a' or")],
)
def test_namesakes_in_several_folders_are_refused(tmp_path, names, truth, message):
    with pytest.raises(InputError, match=message):
        true_names(names.split(), truth.split(), tmp_path)


def test_comparison_of_two_systems(case, tmp_path):
    scores, _, _ = case
    write_score_tables(tmp_path / "reversed", {"": scores.with_values(1 - scores.values)})
    options = "--scores", "tables", "--against", "reversed", "--resamples", 50
    assert evaluate(*options)["comparison"]["best_collar_f1"]["interval"][0] > 0
    assert "difference" in sedlib("evaluate", "--truth", "truth.tsv", *options)


def test_weak_truth_scores_only_tags(case, tmp_path):
    rows = "".join(f"{name}\t{','.join(clip.tags)}\n" for name, clip in case[1].items())
    strong = evaluate("--scores", "tables")
    (tmp_path / "truth.tsv").write_text("filename\tevent_labels\n" + rows)
    weak = evaluate("--scores", "tables")
    assert {name: weak[name] for name in weak if name.endswith("_f1") or "psds" in name} == {
        name: strong[name] for name in ("tag_f1", "best_tag_f1")
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give one of"),
        ("--scores nowhere", "nowhere: no such file"),
        ("--scores truth.tsv", "not an HDF5 score store"),
        ("--operating-points tables", "needs --durations"),
        ("--scores tables --dtc 2", "dtc must be between 0 and 1"),
        ("--scores tables --alpha-ct 0.5", "needs a cttc"),
        ("--scores tables --threshold nan", "finite number"),
        ("--scores tables --class dgo", "not among class0"),
        ("--events other.tsv", "other.tsv: shares no clip with the truth"),
    ],
)
def test_bad_usage_is_explained(case, tmp_path, options, message):
    write_labels(tmp_path / "other.tsv", labels_of(other=[(0, 1, "dog")]))
    with pytest.raises(InputError, match=message):
        evaluate(*options.split())


def test_names_that_differ_in_spelling_only(case, tmp_path):
    write_labels(tmp_path / "truth.tsv", labels_of(**{"caf\u00e9.wav": [(0, 1, "dog"), (0, 1, "cat")]}))
    write_labels(tmp_path / "events.tsv", labels_of(**{"cafe\u0301.flac": [(0, 1, "dog"), (0, 1, "Cat")]}))
    result = CliRunner().invoke(app, ["evaluate", "--truth", "truth.tsv", "--events", "events.tsv", "--json"])
    assert "'Cat' is not scored as the truth's 'cat'" in result.stderr
    assert json.loads(result.stdout)["collar_f1"] == 0.5


def test_a_damaged_store_is_named(case, tmp_path):
    scores, store = case[0], tmp_path / "scores.h5"
    save_scores(store, {"psds1": scores.with_values(scores.values[:, 1:])})
    with pytest.raises(InputError, match=r"scores\.h5: the score store is damaged: its arrays"):
        evaluate("--scores", store)
    store.write_bytes(store.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"scores\.h5: the score store is damaged"):
        evaluate("--scores", store)


def test_evaluate_imports_neither_torch_nor_pandas(case):
    command = [sys.executable, "-X", "importtime", "-m", "sedlib", "evaluate", "--truth", "truth.tsv"]
    log = subprocess.run([*command, "--scores", "tables"], capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "numba" in imported
    assert not {"torch", "pandas"} & imported


def test_tables_keep_any_names_and_exact_scores(tmp_path):
    classes = [
        "onset",
        'a "b",\tc',
        "Dog",
        "dog",
        "鳥",
        "=x",
        "'=x",
        "-",
        " @y",
        "two\nlines",
        "a\rb",
        "1",
    ]
    scores = scores_of(classes, hop=0.02, **{"site 1/ä.b.flac": [[0.1, -np.inf, 1e-30]] * len(classes)})
    write_score_tables(tmp_path / "out", {"": scores})
    read = read_score_tables(tmp_path / "out")
    assert (read.classes, read.names) == (tuple(classes), ("site 1/ä.b",))
    assert np.array_equal(read.values, scores.values)
    with (tmp_path / "out/site 1/ä.b.tsv").open(newline="") as file:
        assert not any(cell[0] in "=+-@ " for cell in next(csv.reader(file, delimiter="\t")))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        TABLE.replace("\t", ";").replace(".", ","),
        "Scores of a model\n\n" + TABLE + "\t\t\t\n",
        "\tonset\toffset\tcat\tdog\n0\t0\t0.5\t0.75\t0.25\n1\t0.5\t1\t0\t0.5\n",
    ],
)
def test_tables_as_other_programs_save_them(tmp_path, text):
    (tmp_path / "a.tsv").write_text(TABLE)
    (tmp_path / "b.tsv").write_bytes(text.encode())
    assert read_score_tables(tmp_path).values.tolist() == [[0.25, 0.5] * 2, [0.75, 0] * 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE.replace("0.75", "nan"), r"b.tsv:2: column 4 \(cat\) 'nan'"),
        (TABLE.replace("0.75", ""), "b.tsv:2: a cell is empty"),
        (TABLE.replace("0.5\t1", "0.6\t1"), "b.tsv:3: a frame must start where"),
        (TABLE.replace("cat", "cow"), "b.tsv: its classes differ"),
        (TABLE.replace("cat", "dog"), "b.tsv:1: a score table needs one column for each class"),
        (TABLE.splitlines()[0], "b.tsv: the table has no frames"),
        ("", "b.tsv: not a score table"),
    ],
)
def test_faulty_tables_are_named_with_their_line(tmp_path, text, message):
    (tmp_path / "a.tsv").write_text(TABLE)
    (tmp_path / "b.tsv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_score_tables(tmp_path)


@pytest.mark.parametrize(("names", "message"), [(["../a.wav"], "outside"), (["a.wav", "a.flac"], "suffix")])
def test_export_refuses_names_that_would_overwrite(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        write_score_tables(tmp_path / "out", {"": scores_of(["dog"], **{name: [0] for name in names})})
    assert not list(tmp_path.iterdir())


def test_the_truth_may_leave_stretches_and_classes_open(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth = [(1, 2, "owl"), (3, 4, "wren"), (5, 7, "?"), (8, 9, "owl?"), (0, 12, "reviewed")]
    found = [(1, 2), (5.5, 6), (8, 9), (10, 11), (15, 16)]
    header = "filename\tonset\toffset\tevent_label\n"
    for name, rows in (
        ("truth", truth),
        ("found", [(*one, label) for one in found for label in ("owl", "wren")]),
    ):
        (tmp_path / f"{name}.tsv").write_text(
            header + "".join("a.wav\t{}\t{}\t{}\n".format(*one) for one in rows)
        )

    def precisions(*options):
        per_class = evaluate("--events", "found.tsv", *options)["per_class"]
        return {label: one["collar_precision"] for label, one in per_class.items()}

    assert precisions() == precisions("--labelled", "some") == {"owl": 0.5, "wren": 0}
    assert precisions("--covers", "owl") == {"owl": 0.5, "wren": None}
    with pytest.raises(InputError, match="--covers own: not among owl, wren"):
        precisions("--covers", "own")
    (tmp_path / "truth.tsv").write_text(header + "a.wav\t1\t2\towl\n")
    assert precisions("--labelled", "some") == {"owl": None, "wren": None}
    assert "no precision" in sedlib(
        "evaluate", "--truth", "truth.tsv", "--events", "found.tsv", "--labelled", "some"
    )


def test_a_class_matches_however_its_accents_are_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    apart, joined = "me\u0301sange", "m\xe9sange"
    write_labels(tmp_path / "truth.tsv", labels_of(a=[(1, 2, apart)]))
    save_scores(tmp_path / "scores.h5", {"any": scores_of([apart], a=[0, 1, 0])})
    assert evaluate("--scores", "scores.h5", "--class", apart)["per_class"][joined]["collar_f1"] == 1
