from contextlib import suppress
from typing import get_args

import pytest
from projects import Project
from pydantic import BaseModel

from sedlib.config.load import load_config
from sedlib.config.overrides import Overrides, check_arguments
from sedlib.config.settings import Preset
from sedlib.util.errors import InputError


def load(tmp_path, text, **overrides):
    (tmp_path / "config.yaml").write_text(text)
    return load_config(tmp_path / "config.yaml", overrides)


@pytest.mark.parametrize("preset", get_args(Preset))
def test_a_key_overrides_only_itself_in_the_preset(tmp_path, preset):
    plain = load(tmp_path, f"preset: {preset}")
    changed = load(tmp_path, f"preset: {preset}\nfbcrnn: {{steps: 7}}\ntuning:\n", tcsed={"steps": "9"})
    assert changed.fbcrnn == plain.fbcrnn.model_copy(update={"steps": 7})
    assert (changed.tcsed.steps, changed.tuning) == (9, plain.tuning)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fbcrnn: {stpes: 5}", "unknown key fbcrnn.stpes; did you mean steps"),
        ("sample_rate: 32000", "did you mean audio.sample_rate"),
        ("data: {root: here}", "names data but no preset"),
        ("Preset: demo", "did you mean preset"),
        ("preset: demo\ndata: {sets: {a: {audio: x, lables: y}}}", "data.sets.a.lables; did you mean labels"),
        ("preset: fast", "preset: Input should be 'demo', 'paper'"),
        ("fbcrnn: {steps: -1}", "fbcrnn.steps: Input should be greater than 0, not -1"),
        ("fbcrnn: {learning_rate: .nan}", "fbcrnn.learning_rate: Input should be a finite number"),
        ("fbcrnn: {network: {conv2d: [4]}}", "fbcrnn.network: pool has 3 entries and conv2d 1"),
        ("features: {high_hz: 9000}", "within 8000 Hz"),
        ("audio: {clip_seconds: 3600}", "90000 frames a clip"),
        ("seed: 1\nseed: 2", "seed is set twice\n.*line 2"),
        ("seed: [1", "not valid YAML"),
        ("- 1", "must hold settings"),
        ("seed: 2024-13-45", "seed: Input should be a valid integer.*not '2024-13-45'"),
        ("seed: 0x_", "no valid int\n.*line 1"),
        ("seed: !!bool perhaps", "no valid bool"),
        ("seed: !!map [1]", "expected a mapping"),
        ("? [a]\n: 1", "not valid YAML"),
        pytest.param("seed: -0x" + "f" * 5000, "over 3,000 characters", id="long number"),
        pytest.param("seed: " + "[" * 5000, "not valid YAML", id="deep list"),
        ("best: {members: 1000000000}", "best.members: Input should be less than or equal to 100,"),
        ("best: {rounds: 100000000}", "best.rounds: Input should be less than or equal to 20,"),
        (f"fbcrnn: {{members: {[1] * 21}}}", "fbcrnn.members: may have at most 20 entries"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"config.yaml.*{message}"):
        load(tmp_path, text)


def nested_aliases(shape):
    """Twelve short entries that stand for 9 ** 12 values."""
    entries = ["a0: &a0 {x: 1}"]
    for level in range(1, 13):
        below = f"*a{level - 1}"
        listed, keyed = ", ".join([below] * 9), ", ".join(f"k{key}: {below}" for key in range(9))
        value = {"lists": f"[{listed}]", "mappings": f"{{{keyed}}}", "merges": f"{{<<: [{listed}]}}"}[shape]
        entries.append(f"a{level}: &a{level} {value}")
    return f"{{{', '.join(entries)}}}"


@pytest.mark.parametrize("value", [*map(nested_aliases, ["lists", "mappings", "merges"]), "&a {a: *a}"])
def test_nested_aliases_are_refused_before_they_are_written_out(tmp_path, value):
    with pytest.raises(InputError, match=r"config\.yaml: holds over 100,000 values"):
        load(tmp_path, f"seed: {value}")
    with pytest.raises(InputError, match=r"config\.yaml: holds over 100,000 values"):
        check_arguments(["--cores", "1", f"--configfile={tmp_path / 'config.yaml'}"])
    with pytest.raises(InputError, match="--config seed: holds over 100,000 values"):
        check_arguments(["--config", "preset=demo", f"seed={value}"])


def test_options_that_snakemake_would_crash_on_are_refused(tmp_path):
    (tmp_path / "date.yaml").write_text("seed: 2024-13-45")
    (tmp_path / "tabs.json").write_text('{\n\t"seed": 1}')
    check_arguments(["--configfile", f"{tmp_path}/tabs.json", "-C", "best={steps: 5}", "seed=[", "-j", "2"])
    with pytest.raises(InputError, match=r"date\.yaml .*no valid timestamp"):
        check_arguments(["--configfile", f"{tmp_path}/tabs.json", f"{tmp_path}/date.yaml"])
    with pytest.raises(InputError, match=r"--config takes KEY=VALUE.*best\.steps=5"):
        check_arguments(["--config", "best.steps=5"])


def test_a_folder_may_be_named_after_a_date(tmp_path):
    assert load(tmp_path, "preset: laptop\ndata: {root: 2024-05-01}").data.root.name == "2024-05-01"


def absurd_settings(section):
    """For each count, length of time and list of numbers: the overrides that make it huge."""
    for key, value in section:
        if isinstance(value, BaseModel):
            yield from ({key: inner} for inner in absurd_settings(value))
        elif isinstance(value, dict):
            yield from ({key: {name: 10**12}} for name in value)
        elif value and isinstance(value, tuple):
            yield {key: value[:1] * 2000}
            if isinstance(value[0], int) or key.endswith("seconds"):
                yield {key: [10**12] * len(value)}
        elif "int" in str(type(section).model_fields[key].annotation) or key.endswith("seconds"):
            yield {key: 10**12}


def test_every_count_length_and_list_has_a_limit(tmp_path):
    accepted = []
    for overrides in absurd_settings(load(tmp_path, "preset: paper")):
        with suppress(InputError):
            load(tmp_path, "preset: paper", **overrides)
            accepted.append(overrides)
    # These size nothing: a seed, upper bounds, and numbers that are compared with a recording or a model.
    # A system's own features are checked when it is planned.
    harmless = "seed", "gpus", "pack", "channel", "layers", "features"
    assert [one for one in accepted if not any(f"'{key}'" in str(one) for key in harmless)] == []


def test_a_mistake_is_reported_under_the_source_whose_value_counts(tmp_path):
    (tmp_path / "config.yaml").write_text("{seed: -1, best: {steps: 0, rounds: -1}, features: {bands: 16}}")
    sources = {"more.yaml": {"best": {"rounds": 99, "members": 2}}, "--config": {"best": {"members": 0}}}
    with pytest.raises(InputError) as caught:
        load_config(tmp_path / "config.yaml", Overrides({"best": {"rounds": 99, "members": 0}}, sources))
    named = {line.split(": ")[1]: line.split(": ")[0] for line in str(caught.value).splitlines()}
    own = str(tmp_path / "config.yaml")
    assert named == {"seed": own, "best.steps": own, "best.rounds": "more.yaml", "best.members": "--config"}


def test_the_workflow_knows_the_source_of_each_setting(tmp_path):
    project = Project(tmp_path).configure({"preset": "demo"})
    (tmp_path / "more.yaml").write_text("best: {rounds: 100000000}")
    output = project.run("-n", "--configfile", "more.yaml", "--config", "seed=2024-13-45", status=2)
    assert "--config: seed: " in output and "more.yaml: best.rounds: " in output


def test_sedlib_run_checks_its_options_before_snakemake_reads_them(tmp_path):
    (tmp_path / "more.yaml").write_text("seed: 2024-13-45")
    output = Project(tmp_path).configure({}).run("-n", "--configfile", "more.yaml", status=2)
    assert "more.yaml is not valid YAML" in output


@pytest.mark.parametrize("name", ["2025", "0510", "2025_05", "2025.10", "05:30", "2025-05-10"])
def test_a_folder_may_be_named_like_a_number(tmp_path, name):
    sets = f"{{a: {{audio: {name} , labels: [{name} , b], background: true}}}}"
    (tmp_path / "config.yaml").write_text(f"preset: laptop\ndata:\n  root: {name}\n  sets: {sets}\n")
    data = load_config(tmp_path / "config.yaml").data
    assert {str(path) for path in (data.root, data.sets["a"].audio, data.sets["a"].labels[0])} == {name}
    assert data.sets["a"].background is True
