"""Whatever speed-up fails, a training ends with the weights of one that never had it."""

import gc
import weakref

import pytest
import torch
from stand_ins import DATA_SPEC, audio_store, feature_store, render

pytest.importorskip("triton")
from fake_gpu import FakeGpu

from sedlib.config.audio import AudioSettings
from sedlib.config.method import Method
from sedlib.config.training import Recipe
from sedlib.data.records import Clip, Event
from sedlib.models import layers
from sedlib.models.kernels import cpu_conv, cpu_gru, cpu_norm, gpu_gru
from sedlib.models.weights import MemberMetadata, load_weights
from sedlib.training.clips import Rows, TrainingSet
from sedlib.training.pack import MemberJob, build_members, train_pack
from sedlib.training.task import task_of
from sedlib.training.validation import HeldOut
from sedlib.util import speed_ups
from sedlib.util.errors import InputError
from sedlib.util.speed_ups import SpeedUp, without

CPU = torch.device("cpu")
AUDIO = AudioSettings(sample_rate=1000, clip_seconds=0.24)
SHORT = DATA_SPEC.model_copy(update={"audio": AUDIO})
CLIPS = {"a": Clip((Event(0.02, 0.1, "high"),)), "b": Clip((Event(0.1, 0.2, "low"),))}
SIZES = {"conv2d": [4], "pool": [4], "conv1d": [8], "gru": 4, "gru_layers": 1, "classifier": 8}
SIZES |= {"heads": 2, "head_size": 2}
REAL_COMPILED_NORM = layers.compiled_norm.__wrapped__


@pytest.fixture
def gpu(monkeypatch):
    return FakeGpu(monkeypatch)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    audio = audio_store(folder / "a.h5", {name: render(clip, 0.24) for name, clip in CLIPS.items()}, AUDIO)
    return SHORT, [TrainingSet(audio, CLIPS)], HeldOut(feature_store(folder / "f.h5", audio), CLIPS), CPU


def tasks_of(*members, steps=4, rate=0.01):
    recipe = Recipe(steps=steps, batch_size=4, validations=2, learning_rate=rate)
    method = Method(
        architecture="tag_conditioned", sizes=SIZES, objective="frame_wise", recipe=recipe, shares={}
    )
    return [task_of("stage", member, 0, method, SHORT) for member in members]


@pytest.fixture
def train(tmp_path, data):
    """Gives each member's losses and weights."""

    def train(*members, **options):
        tasks = tasks_of(*members or ["crnn"], **options)
        jobs = [
            MemberJob(task, tmp_path / f"{task.name}.safetensors", tmp_path / task.name) for task in tasks
        ]
        train_pack(jobs, *data)
        return [
            ([one.loss for one in card.history], {name: value.tolist() for name, value in weights.items()})
            for card, weights in (load_weights(job.weights, "member", MemberMetadata) for job in jobs)
        ]

    return train


def dropped_in(capsys):
    return [line for line in capsys.readouterr().err.splitlines() if "without the speed-up" in line]


def fail(error):
    def fault(value):
        raise error

    return fault


def in_backward(fault):
    def hook(y):
        if y.requires_grad:
            y.register_hook(fault)
        return y

    return hook


def lose_the_optimiser(graph):
    graph.calls = [call for call in graph.calls if "adam" not in str(call[0])]


def test_the_proofs_leave_no_trace_in_the_weights_or_the_randomness(gpu, train, capsys, monkeypatch):
    """The transformer has dropout, and the augmentation adds noise."""
    proved = train("crnn", "ctnn")
    assert not dropped_in(capsys)
    assert gpu.reached["capture"] > 2 and gpu.reached["replay"] == gpu.reached["capture"] + 2 * 4
    assert gpu.reached["norm"] and gpu.reached["gru"]
    monkeypatch.setattr("sedlib.training.fast_path.PROVED_ON", set())
    assert train("crnn", "ctnn") == proved


FAULTS = {
    "no Triton": ("gru", fail(ImportError("No module named 'triton'")), SpeedUp.PERSISTENT_GRU),
    "failed launch": (
        "gru",
        fail(RuntimeError("too many blocks in cooperative launch")),
        SpeedUp.PERSISTENT_GRU,
    ),
    "wrong GRU gradients": ("gru", in_backward(lambda dy: dy * 0.8), SpeedUp.PERSISTENT_GRU),
    "no Python.h": ("norm", fail(RuntimeError("fatal error: Python.h\nand more")), SpeedUp.COMPILED_NORMS),
    "failed backward compilation": ("norm", in_backward(fail(RuntimeError("ptxas"))), SpeedUp.COMPILED_NORMS),
    "wrong norm gradients": ("norm", in_backward(lambda dy: dy * 0.5), SpeedUp.COMPILED_NORMS),
    "norms that give NaN": ("norm", lambda y: y * torch.nan, SpeedUp.COMPILED_NORMS),
    "failed capture": ("capture", fail(torch.AcceleratorError("capture invalidated")), SpeedUp.CUDA_GRAPHS),
    "no memory for a graph": ("capture", fail(torch.OutOfMemoryError("out of memory")), SpeedUp.CUDA_GRAPHS),
    "incomplete graph": ("capture", lose_the_optimiser, SpeedUp.CUDA_GRAPHS),
    "failed replay": ("replay", fail(torch.AcceleratorError("invalid argument")), SpeedUp.CUDA_GRAPHS),
    "no memory for the data": (
        "memory",
        fail(torch.OutOfMemoryError("out of memory")),
        SpeedUp.RESIDENT_DATA,
    ),
}


@pytest.mark.parametrize("case", FAULTS)
def test_a_speed_up_that_fails_is_dropped_alone_with_one_line(gpu, train, capsys, case):
    place, fault, speed_up = FAULTS[case]
    with without([speed_up]):
        wanted = train(steps=2)
    gpu.faults[place] = fault
    assert train(steps=2) == wanted
    (line,) = dropped_in(capsys)
    assert line.startswith(f"Going on without the speed-up {speed_up}: ") and "and more" not in line


def test_wrong_bfloat16_gives_way_to_float32(gpu, train, capsys, monkeypatch):
    with without([SpeedUp.BFLOAT16]):
        wanted = train()
    forward = layers.Conv.forward
    monkeypatch.setattr(
        layers.Conv, "forward", lambda conv, x: forward(conv, -x if torch.is_autocast_enabled("cpu") else x)
    )
    assert train() == wanted
    assert len(dropped_in(capsys)) == 1 and speed_ups.dropped == {SpeedUp.BFLOAT16}


def test_resident_data_that_comes_back_wrong_is_read_from_the_stores(gpu, train, monkeypatch):
    wanted, move_to = train(steps=2), Rows.move_to
    monkeypatch.setattr(Rows, "move_to", lambda rows, device: (move_to(rows, device), rows.resident.neg_()))
    assert train(steps=2) == wanted
    assert speed_ups.dropped == {SpeedUp.RESIDENT_DATA}


@pytest.mark.parametrize(
    ("place", "speed_up"), [("capture", "cuda_graphs"), ("norm", "compiled_norms"), ("gru", "persistent_gru")]
)
def test_a_failure_at_a_later_batch_length_changes_no_member_of_the_pack(gpu, data, capsys, place, speed_up):
    """The stand-ins round as the plain path does, so the states must be equal."""

    def states(fault):
        members = build_members(tasks_of("crnn", "cnn"), *data)
        for _ in range(4):
            for member in members:
                member.advance()
            gpu.faults = fault
        assert all(len(member.fast_path.proved) for member in members)
        return [{name: value.tolist() for name, value in member.state_dict().items()} for member in members]

    wanted = states({})
    # A replay runs no Python, so only another length meets these faults.
    assert states({place: fail(RuntimeError("at another length"))}) == wanted
    assert dropped_in(capsys) == [
        f"Going on without the speed-up {speed_up}: RuntimeError: at another length"
    ]


def test_without_a_compiler_the_norms_run_uncompiled(gpu, train, capsys, monkeypatch, tmp_path):
    with without([SpeedUp.COMPILED_NORMS]):
        wanted = train(steps=2)
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path / "compiled"))
    monkeypatch.setattr("torch._inductor.config.cpp.cxx", (str(tmp_path / "no-compiler"),))
    monkeypatch.setattr(layers, "compiled_norm", REAL_COMPILED_NORM)
    assert train(steps=2) == wanted
    (line,) = dropped_in(capsys)
    assert "compiled_norms" in line and "compiler" in line


def test_no_speed_up_is_blamed_for_a_plain_step_that_does_not_fit(gpu, train, capsys, monkeypatch):
    wanted, forward = train(steps=2), layers.Conv.forward

    def hungry(conv, x):
        if not torch.is_autocast_enabled("cpu"):
            raise torch.OutOfMemoryError
        return forward(conv, x)

    monkeypatch.setattr(layers.Conv, "forward", hungry)
    assert train(steps=2) == wanted
    assert not speed_ups.dropped and "Too little memory to compare" in capsys.readouterr().err


def test_no_speed_up_is_blamed_for_a_training_that_diverges(gpu, train):
    with pytest.raises(InputError, match="Lower learning_rate"):
        train("cnn", rate=1e38, steps=8)
    assert not speed_ups.dropped


def test_a_crashed_kernel_ends_the_process_and_not_just_its_speed_up(gpu, train, monkeypatch):
    def crash(value):
        monkeypatch.setattr(torch.cpu, "_crashed", True, raising=False)
        raise torch.AcceleratorError("an illegal memory access")

    monkeypatch.setattr(torch.cpu, "synchronize", lambda: hasattr(torch.cpu, "_crashed") and crash(None))
    gpu.faults["norm"] = crash
    with pytest.raises(torch.AcceleratorError):
        train()
    assert not speed_ups.dropped


def test_validation_compiles_nothing_and_a_member_needs_no_collector(gpu, data, monkeypatch):
    compiled, compile = [], torch.compile
    torch.compiler.reset()
    monkeypatch.setattr(
        torch, "compile", lambda f: compile(f, backend=lambda graph, _: compiled.append(1) or graph)
    )
    norm = REAL_COMPILED_NORM()
    monkeypatch.setattr(layers, "compiled_norm", lambda: norm)
    with without([SpeedUp.CUDA_GRAPHS]):
        (member,) = build_members(tasks_of("cnn", steps=10), *data)
        member.advance()
    before = len(compiled)
    member.validate()
    assert len(compiled) == before > 0

    monkeypatch.setattr(layers, "compiled_norm", lambda: gpu.compiled_norm)
    (member,) = build_members(tasks_of("cnn"), *data)
    member.advance()
    alive = weakref.ref(member)
    gc.disable()
    try:
        assert gpu.graphs
        del member
        assert not gpu.graphs and not alive()
    finally:
        gc.enable()


def test_the_collector_rests_during_a_capture(gpu, train, monkeypatch):
    collecting = []
    gpu.faults["capture"] = lambda graph: collecting.append(gc.isenabled())
    train(steps=2)
    assert collecting and not any(collecting) and gc.isenabled()


def test_detection_goes_on_when_the_persistent_kernel_fails_at_another_shape(gpu, data, capsys):
    (member,) = build_members(tasks_of("crnn"), *data)
    wanted = member.validation(member.best, "frames")
    assert gpu_gru.check.cache_info().currsize == 1
    gpu.faults["gru"] = fail(RuntimeError("out of resources"))
    assert [member.validation(member.best, "frames") for _ in range(2)] == [wanted] * 2
    assert len(dropped_in(capsys)) == 1


def test_without_speed_ups_the_cpu_runs_none_of_its_kernels_and_learns_the_same(train, monkeypatch):
    monkeypatch.setattr("sedlib.util.hardware.has_bfloat16", lambda device: True)
    monkeypatch.setenv(speed_ups.VARIABLE, "bfloat16")
    ((fast, _),) = train()
    monkeypatch.setenv(speed_ups.VARIABLE, "all")
    for module, name in (cpu_conv, "convolve"), (cpu_gru, "Recurrence"), (cpu_norm, "NormReluPool"):
        monkeypatch.delattr(module, name)
    ((plain, _),) = train()
    assert plain == pytest.approx(fast, rel=1e-4)
