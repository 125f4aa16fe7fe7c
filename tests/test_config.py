from typing import get_args

import pytest

from sedlib.config.load import load_config
from sedlib.config.settings import Preset
from sedlib.errors import InputError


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
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=f"config.yaml.*{message}"):
        load(tmp_path, text)
