"""What results/comparison plans and shares, and one run of it."""

import csv
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from typing import get_args
from xml.etree import ElementTree

import pytest
import yaml
from projects import CHECKOUT, SHORT_BEST, TINY, Project

from sedlib.config.data import DemoSettings
from sedlib.config.experiments import variants_of
from sedlib.config.load import load_config
from sedlib.config.settings import Preset
from sedlib.data.synthesis.demo import write_demo
from sedlib.jobs import cache
from sedlib.recipes import layout
from sedlib.recipes.parts import files_of
from sedlib.recipes.plan import Plan
from sedlib.recipes.tables import tables_of
from sedlib.util.errors import InputError
from sedlib.util.files import write_text

SLOWER, WIDER = {"best": {"learning_rate": 0.001}}, {"features": {"bands": 48}}
OTHER_AUDIO = {"audio": {"sample_rate": 22_050}}


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "config.yaml").write_text(text, encoding="utf-8")
        return load_config(tmp_path / "config.yaml")

    return load


@pytest.fixture
def plan(load):
    def plan(experiments, **settings):
        settings = {"preset": "laptop", "seeds": 1, **settings, "experiments": experiments}
        return Plan(load(yaml.safe_dump(settings, sort_keys=False)))

    return plan


def added(plan):
    """The members that only the comparison trains."""
    stages = plan.comparison.parts.stages
    return sorted(f"{stage.recipe_name}/{member}" for stage in stages for member in stage.members)


@pytest.mark.parametrize(
    ("overrides", "members"),
    [
        ({}, ""),
        ({"tuning": {"csebb": False}}, ""),
        ({"best": {"rounds": 1}}, ""),
        ({"best": {"rounds": 3}}, "best3/0 best3/1"),
        ({"best": {"members": 3}, "system": "best0"}, "best0/2"),
        ({**SLOWER, "system": "best0-1"}, "best0/1"),
        ({**SLOWER, "system": "results/stages/best1-0/"}, "best0/0 best0/1 best1/0"),
        ({**WIDER, "system": "best0"}, "best0/0 best0/1"),
        ({**WIDER, "system": "baseline"}, ""),
        ({**OTHER_AUDIO, "system": "baseline"}, "baseline/0"),
        ({"encoder": {"feeds": ["best"]}, "system": "best0-0"}, "best0/0"),
        ({"compact": {"steps": 5}, "system": "compact"}, "compact/0"),
        (
            {"tcsed": {"steps": 5}, "system": "tcsed3_1-cnn"},
            "tcsed3_0/cnn tcsed3_0/crnn tcsed3_0/ctnn tcsed3_1/cnn",
        ),
        ({"tuning": {"context_seconds": [0.3]}, "system": "tcsed_ensemble"}, ""),
        ({"pseudo_labels": {"boundary_precision": 0.5}, "system": "fbcrnn1"}, "fbcrnn1/0 fbcrnn1/1"),
    ],
)
def test_a_variant_trains_only_what_the_project_does_not(plan, overrides, members):
    assert added(plan({"one": overrides})) == members.split()


def test_variants_that_differ_in_tuning_share_networks_and_raw_scores(plan):
    made = plan({"a": SLOWER, "b": {**SLOWER, "tuning": {"csebb": False}}}, seeds=2)
    assert len(added(made)) == 3 * 2 * 2  # stages, members, seeds
    for a, b in zip(*(map(made.systems.get, row.systems) for row in made.comparison.rows), strict=True):
        assert a.raw_scores("validation") == b.raw_scores("validation")
        assert a.name != b.name and (a.grid.csebb, b.grid.csebb) == (True, False)


def test_a_variant_may_name_other_code(plan):
    own = {"best": {"own_loss": "focal"}, "system": "best0-0"}
    made = plan({"a": own, "b": {**own, "code": "b.py"}, "stock": {"code": "b.py"}}, code="a.py")
    assert [stage.method.code.name for stage in made.comparison.parts.stages] == ["a.py", "b.py"]
    assert made.comparison.rows[2].systems == ("best",)


def test_of_two_jobs_for_the_same_member_one_trains(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cache.TrainedMember, "load", lambda _: SimpleNamespace(history=()))

    def second_job():
        with cache.uncached_members("best0", [tmp_path / "b/0.safetensors"], [], []) as missing:
            return missing

    with ThreadPoolExecutor() as pool:
        with cache.uncached_members("best0", [tmp_path / "a/0.safetensors"], [], []) as missing:
            waiting = pool.submit(second_job)
            with pytest.raises(TimeoutError):
                waiting.result(0.3)
            write_text(missing["0"].weights, "weights")
        assert waiting.result() == {}
    assert (tmp_path / "b/0.safetensors").read_text() == "weights"


def test_names_order_and_further_variants_or_seeds_move_nothing(plan):
    tuned = {**SLOWER, "tuning": {"csebb": False}}
    before = plan({"a": SLOWER, "b": tuned, "c": OTHER_AUDIO}, seeds=2)
    after = plan({"new": WIDER, "a": OTHER_AUDIO, "../z": tuned, "y": SLOWER}, seeds=3)
    for old, new in zip(before.comparison.rows, reversed(after.comparison.rows), strict=False):
        assert old.systems == new.systems[:2]
        for name in old.systems:
            assert before.systems[name] == after.systems[name]
    assert set(files_of(before.stages.values())) < set(files_of(after.stages.values()))


@pytest.mark.parametrize("system", ["best", "compact", "tcsed_ensemble", "xie_system3/as_published"])
def test_a_variant_is_made_as_a_project_with_its_settings_would_make_it(plan, system):
    overrides = {**WIDER, **OTHER_AUDIO, "tuning": {"csebb": False}, "tcsed": {"steps": 7}, **SLOWER}
    compared = plan({"first": {}, "other": {**overrides, "system": system}}, seed=4, seeds=2)
    alone = plan({}, **overrides, seed=5)
    assert history(compared, compared.comparison.rows[1].systems[1]) == history(alone, system)


def history(plan, name):
    """All settings that lead to a system, without the names of any files."""
    labellers = {table: one for one in plan.labellers.values() for table in one.tables.values()}
    known = {}

    def inputs(part):
        return plan.audio[part.audio], plan.front_ends[part.front_end]

    def weights(file):
        if file not in known:
            stage = plan.stage_of(file)
            seed = plan.config.seed + stage.seed_offset
            labels = {
                key: (labellers[table].criterion, system(labellers[table].system))
                if table in labellers
                else table
                for key, table in stage.labels.items()
            }
            teachers = plan.systems[stage.teacher].members if stage.teacher else ()
            sources = [*map(weights, stage.pretrained), *map(weights, teachers)]
            member = stage.recipe_name, stage.members[stage.files.index(file)]
            known[file] = hash(repr([member, seed, stage.method, inputs(stage), labels, sources]))
        return known[file]

    def system(one):
        scorer = plan.systems[one.scores_of or one.name]
        assert (scorer.members, scorer.score_types, inputs(scorer)) == (
            one.members,
            one.score_types,
            inputs(one),
        )
        decoding = one.score_types, one.criteria, one.searched, one.fixed_median
        return [*map(weights, one.members), inputs(one), decoding, one.tagger and system(one.tagger)]

    return system(plan.systems[name])


def test_experiments_leave_the_projects_own_results_alone(plan):
    bare, full = plan({}), plan({"a": {**WIDER, "system": "tcsed_ensemble"}, "b": SLOWER}, seeds=2)
    assert bare.stages.items() <= full.stages.items() and bare.systems.items() <= full.systems.items()
    assert (bare.notes, tables_of(bare)) == (full.notes, tables_of(full))


@pytest.mark.parametrize("preset", get_args(Preset))
def test_without_experiments_it_shows_the_projects_target(load, preset):
    made = Plan(load(f"preset: {preset}"))
    assert made.comparison.entries == [layout.of_system(made.target, "validation/metrics.json")]
    assert not added(made) and "no `experiments`" in made.comparison.notes[0]


def test_overrides_that_miss_the_compared_system_are_pointed_out(plan):
    (warning,) = plan({"base": None, "slower": SLOWER}, preset="demo").comparison.warnings
    assert "base and slower are the same" in warning and "tcsed_ensemble" in warning
    assert not plan({"base": None, "slower": SLOWER}).comparison.warnings


@pytest.mark.parametrize(
    ("experiments", "message"),
    [
        ("{a: {best: {stpes: 3}}}", "experiments.a: unknown key best.stpes; did you mean steps?"),
        ("{a: {sytsem: best}}", "experiments.a: unknown key sytsem; did you mean system?"),
        ("{a: {rounds: 1}}", "experiments.a: unknown key rounds; did you mean best.rounds?"),
        ("{a: {best: {steps: 0}}}", "experiments.a: best.steps: Input should be greater than 0"),
        ("{a: {features: {high_hz: 9000}}}", "experiments.a: features.low_hz and high_hz must rise"),
        ("{a: {data: other}}", "experiments.a: data cannot differ between experiments"),
        ("{a: {seed: 1}}", "experiments.a: seed cannot differ"),
        ("{a: {encoder: {layers: 1}}}", "experiments.a: encoder.layers cannot differ"),
        ("{a: {system: [best]}}", "experiments.a: system must be one name"),
        ("{a: best}", "experiments.a: Input should be a valid dictionary"),
        ("[a, b]", "experiments: Input should be a valid dictionary"),
        ('{"a\\nb": {}}', "experiments: a name must be one line"),
        ("{}\nseeds: 101", "seeds: Input should be less than or equal to 100"),
        ("{a, b, c, d, e, f}\nseeds: 100", "experiments times seeds make 600 runs"),
    ],
)
def test_faulty_experiments_are_refused(load, experiments, message):
    with pytest.raises(InputError, match=re.escape(f"config.yaml: {message}")):
        load(f"experiments: {experiments}")


def test_names_that_look_like_values_stay_text(load):
    config = load("experiments: {off: , 0.10: , 0.1: , 010: , null: , 2020-01-01: }")
    assert list(variants_of(config)) == ["off", "0.10", "0.1", "010", "null", "2020-01-01"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"system": "bset"}, "bset is no system or stage with these settings and data; the nearest are best"),
        ({"system": "tagger"}, "tagger is no system"),
        (
            {**OTHER_AUDIO, "system": "xie_system1"},
            "xie_system1 cannot be made: CNN14's pretrained weights need",
        ),
        ({"best": {"repeats": {"waek": 1}}}, "repeats or quotas name 'waek'"),
    ],
)
def test_an_experiment_that_cannot_be_planned_stops_only_the_comparison(plan, overrides, message):
    unavailable = plan({"a": overrides}).unavailable
    assert list(unavailable) == ["comparison"] and unavailable["comparison"].startswith(
        f"experiments.a: {message}"
    )


def test_the_ingredients_of_best_are_a_comparison(tmp_path):
    project = Project(tmp_path).configure({"preset": "laptop"})
    output = project.run("-n", "results/comparison", "--configfile", CHECKOUT / "benchmarks/ingredients.yaml")
    # For each seed: nine single networks, as cSEBB needs none of its own, and three stages of two.
    assert len(re.findall(r"^Job \d+: Train", output, re.M)) == 3 * (9 + 6)
    assert "are the same" not in output


def test_other_audio_gets_its_own_stores_and_encoder(tmp_path):
    (tmp_path / "encoder").mkdir()
    fed = {**OTHER_AUDIO, "encoder": {"feeds": ["best"]}, "system": "best1"}
    settings = {"encoder": {"name": "encoder"}, "experiments": {"fed": fed}, "seeds": 1}
    output = Project(tmp_path).configure(settings).run("-n", "-p", "results/comparison")
    stores = set(
        re.findall(
            r"results/[^ ]*(?:audio|features|embeddings|encoder)[^ ]*\.(?:h5|json|safetensors)", output
        )
    )
    assert any("pretrained/encoder" in path for path in stores)
    assert [path for path in stores if "@" not in path] == []


@pytest.mark.acceptance
def test_a_run_prints_the_table_and_shares_with_the_project(tmp_path):
    write_demo(tmp_path / "data", DemoSettings(clips={"synthetic": 10, "validation": 12}))
    short = {"data": {"root": "data"}}
    slow = {"system": "best", "audio": {"sample_rate": 8000}}
    experiments = {"=1+1 {x}": {"system": "best"}, "../鳥_$a$": slow}
    project = Project(tmp_path).configure(TINY, SHORT_BEST, short, {"seeds": 2, "experiments": experiments})
    output = project.run("results/comparison")
    assert output.count("training from step") == 4 and "(=1+1 {x}, seed 1)" in output
    assert re.search(r"\| PSDS1 +\| \.\./鳥_\$a\$ +\| 0\.\d{3} \|", output) and "No p-value" in output

    folder = tmp_path / "results/comparison"
    runs = list(csv.DictReader((folder / "runs.csv").read_text(encoding="utf-8").splitlines()))
    assert [(run["experiment"], run["seed"]) for run in runs[2:]] == [("'=1+1 {x}", "0"), ("'=1+1 {x}", "1")]
    assert runs[2]["folder"] == "results/best"
    assert set(experiments) <= set(ElementTree.parse(folder / "plot.svg").getroot().itertext())
    weights = list(tmp_path.glob("results/models/*/0.safetensors"))
    assert len({path.read_bytes() for path in weights}) == 4
    assert len(list(tmp_path.glob("results/curves/*/0"))) == 4

    project.configure(
        TINY, SHORT_BEST, short, {"seeds": 2, "experiments": {"a": {"system": "best"}, "b": slow}}
    )
    assert project.planned("results/comparison") == {"Compare the experiments"}
    project.configure(TINY, SHORT_BEST, short, {"seed": 1, "audio": slow["audio"]})
    assert "best0/0: already trained" in project.run("results/models/best0/0.safetensors")
