"""Which sets each system takes, and which systems make up the tables."""

import csv
import io

import pytest

from sedlib.config.load import load_config
from sedlib.recipes.plan import Plan
from sedlib.recipes.tables import Row, Table, tables_of
from sedlib.report.tables import DESED_CLASSES, FilledTable
from sedlib.util.errors import InputError

DEMO_KEYS = "clips", "extra_clips"


@pytest.fixture
def plan(tmp_path):
    def plan(without=(), **settings):
        (tmp_path / "config.yaml").write_text("preset: paper")
        config = load_config(tmp_path / "config.yaml", settings)
        kept = {
            key: {n: c for n, c in getattr(config.demo, key).items() if n not in without} for key in DEMO_KEYS
        }
        return Plan(config.model_copy(update={"demo": config.demo.model_copy(update=kept)}))

    return plan


@pytest.mark.parametrize(
    ("name", "members", "sets", "rate"),
    [
        ("baseline", 1, "synthetic unlabelled weak", 1e-3),
        ("xie_system1", 9, "strong unlabelled weak", 8e-4),
        ("xie_system2", 2, "strong weak", 1e-4),
        ("xie_system3", 1, "synthetic unlabelled weak", 1e-3),
        ("xie_system3_real", 1, "strong unlabelled weak", 1e-3),
    ],
)
def test_each_system_has_the_papers_members_sets_and_rate(plan, name, members, sets, rate):
    stage = plan().stages[name]
    assert (len(stage.members), sorted(stage.labels)) == (members, sets.split())
    assert (stage.method.recipe.learning_rate, stage.selects_on) == (rate, "synthetic_validation")
    assert bool(stage.pretrained) == (name in ("xie_system1", "xie_system2"))
    assert not plan().systems[name].notes


def test_the_extra_sets_and_the_encoder_of_others_leave_the_first_paper_alone(plan):
    with_them, bare = plan(encoder={"feeds": ["baseline"]}), plan(without=("strong", "synthetic_validation"))
    assert with_them.sets.with_role("train") == bare.sets.with_role("train")
    assert with_them.sets.reported == ["validation", "eval"]
    first = [name for name in bare.stages if name.startswith(("fbcrnn", "tcsed"))]
    assert all(with_them.stages[name] == bare.stages[name] for name in first)


@pytest.mark.parametrize(
    ("without", "sets", "note"),
    [
        (
            ["strong"],
            "synthetic unlabelled weak",
            "no real training set with strong labels, so synthetic stands in",
        ),
        (["strong", "synthetic"], "unlabelled weak", "learns from tags alone"),
        (["weak"], "strong unlabelled", "tags of the strongly labelled clips stand in"),
        (["synthetic_validation"], "strong unlabelled weak", "so validation stands in"),
    ],
)
def test_the_nearest_set_stands_in_and_is_noted(plan, without, sets, note):
    made = plan(without)
    assert sorted(made.stages["xie_system1"].labels) == sets.split()
    assert made.stages["xie_system1"].method.options["tags_from_strong"] == (without == ["weak"])
    (found,) = made.systems["xie_system1"].notes
    assert note in found


def test_settings_that_misfit_stop_only_their_own_system(plan):
    made = plan(audio={"sample_rate": 32_000}, baseline={"features": {"high_hz": 20_000}})
    assert made.unavailable.keys() == {"baseline", "xie_system1", "xie_system2"}
    assert "need audio.sample_rate: 16000" in made.unavailable["xie_system1"]
    assert [row.label for row in tables_of(made)["systems"].rows] == ["System 3"]
    assert "Baseline: left out: baseline.features.low_hz" in tables_of(made)["systems"].notes[0]
    random = plan(audio={"sample_rate": 32_000}, cnn14={"weights": "random"})
    assert "random weights" in random.systems["xie_system1"].notes[0]
    with pytest.raises(InputError, match=r"baseline\.leave_out name 'waek'"):
        plan(baseline={"leave_out": ["waek"]})


def test_the_tables_have_the_papers_rows(plan):
    tables = tables_of(plan())
    assert [(row.label, len(row.systems), row.published[0]) for row in tables["fbcrnn"].rows] == [
        ("Iteration 0", 8, "31.6±0.6"),
        ("Iteration 0 without sll", 4, "29.0±2.1"),
        ("Iteration 1", 4, "36.4±0.5"),
        ("Iteration 1 without psll", 4, "33.2±0.7"),
        ("Iteration 2", 4, "38.2±0.9"),
        ("Iteration 3", 4, "37.9±1.4"),
    ]
    last = tables["tcsed"].rows[-1]
    assert (last.systems, last.published[2]) == (("stages/tcsed2_1-ctnn", "stages/tcsed3_1-ctnn"), "56.5±0.6")
    assert [(row.label, row.set, row.published[0]) for row in tables["strong_labels"].rows] == [
        ("Synthetic", "validation", "32.9"),
        ("Real", "validation", "41.0"),
        ("Synthetic", "synthetic_validation", "46.7"),
        ("Real", "synthetic_validation", "32.8"),
    ]
    lacking = tables_of(plan(without=["eval", "strong"]))
    assert not lacking["strong_labels"].rows and lacking["strong_labels"].notes
    assert {(row.set, row.published) for row in lacking["fbcrnn"].rows} == {("validation", ())}


def filled(classes):
    row = Row(label="Iteration 0", set="my_eval", systems=("a", "b"), published=("31.6±0.6", "83.8"))
    table = Table(title="T", metrics=("psds1_50", "tag_f1"), rows=(row,), notes=("50% <b>|$x_1 \\ #",))
    return FilledTable(
        table, dict(zip(row.entries, [{"psds1_50": 0.3}, {"psds1_50": 0.4}], strict=True)), classes
    )


def test_a_table_shows_mean_and_deviation_and_keeps_text_as_text():
    table = filled(["owl"])
    assert "| Iteration 0 | my\\_eval | 2 | 35.0±7.1 | - |" in table.markdown()
    assert r"- 50% \<b\>\|\$x\_1 \\ #" in table.markdown()
    assert r"Iteration 0 & my\_eval & 2 & 35.0$\pm$7.1 & - \\" in table.latex()
    assert r"50\% \textless{}b\textgreater{}\textbar{}\$x\_1 \textbackslash{} \#}" in table.latex()
    assert table.csv().splitlines()[1] == "Iteration 0,my_eval,2,35.000,7.071,,"


def test_published_figures_show_on_desed():
    table = filled(sorted(DESED_CLASSES))
    assert "| 35.0±7.1 (31.6±0.6) | - (83.8) |" in table.markdown()
    (row,) = csv.DictReader(io.StringIO(table.csv()))
    assert [row[f"{key}_published{end}"] for key in ("psds1_50", "tag_f1") for end in ("", "_sd")] == [
        "31.6",
        "0.6",
        "83.8",
        "",
    ]
