"""GPUs that PyTorch cannot use, and jobs that fail on one that it can."""

import os
import subprocess
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from projects import CHECKOUT
from safetensors.torch import load_file

from sedlib import Detector
from sedlib.jobs.devices import job_device
from sedlib.jobs.run import Run
from sedlib.util import hardware, speed_ups
from sedlib.util.errors import InputError
from sedlib.util.speed_ups import SpeedUp, in_use

DETECTOR = CHECKOUT / "tests/released/version1/best.sed"
OLD_DRIVER = (
    "The NVIDIA driver on your system is too old (found version 11040). Please update your GPU driver"
)
REMEDIES = {
    "no CUDA": "is built without CUDA, so it cannot use a GPU. Install a CUDA build",
    "old driver": r"too old \(found version 11040\)\). Update the NVIDIA driver",
    "old card": r"on the GTX 1080 \(.*no kernel image.*\). Install a build for compute capability 6.1",
    "full card": "Wait until other programs have left it",
}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """nvidia-smi lists one GPU. The function makes PyTorch's CUDA act as it does with a given fault."""
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 0\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    for name in "CUDA_VISIBLE_DEVICES", speed_ups.VARIABLE:
        monkeypatch.setenv(name, "")
        monkeypatch.delenv(name)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(speed_ups, "dropped", set())
    hardware.default_device.cache_clear()

    def with_fault(fault):
        def is_available():
            if fault == "old driver":
                warnings.warn(f"CUDA initialization: {OLD_DRIVER}", stacklevel=1)
            return fault not in ("no CUDA", "old driver")

        def init():
            if fault == "old driver":
                raise RuntimeError(OLD_DRIVER)

        def try_out(device):
            if fault == "old card":
                raise torch.AcceleratorError("CUDA error: no kernel image is available for execution\nMore.")
            if fault == "full card":
                raise torch.AcceleratorError("CUDA error: out of memory")

        card = SimpleNamespace(name="GTX 1080", major=6, minor=1)
        monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: fault != "no CUDA")
        monkeypatch.setattr(torch.cuda, "is_available", is_available)
        monkeypatch.setattr(torch.cuda, "init", init)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
        monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
        monkeypatch.setattr(hardware, "try_out", try_out)

    yield with_fault
    hardware.default_device.cache_clear()


@pytest.mark.filterwarnings("error:CUDA")
@pytest.mark.parametrize("fault", REMEDIES)
def test_detection_uses_the_cpu_and_training_stops(machine, capsys, fault):
    machine(fault)
    assert [Detector.load(DETECTOR).ensemble.device.type for _ in range(2)] == ["cpu"] * 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("Using the CPU. PyTorch")
    with pytest.raises(InputError, match=f'{REMEDIES[fault]}.*device="cpu"'):
        Detector.load(DETECTOR, "cuda")
    with pytest.raises(InputError, match=f"GPU 0: .*{REMEDIES[fault]}.*gpus: 0"), job_device():
        pytest.fail("the job started")
    assert "Using GPU" not in capsys.readouterr().err


def test_without_a_gpu_detection_says_nothing(machine, monkeypatch, capsys):
    machine("no CUDA")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert Detector.load(DETECTOR).ensemble.device.type == "cpu"
    assert not capsys.readouterr().err


@pytest.mark.parametrize("device", ["mps", "meta", "xpu:0", "gpu", "cuda:x", "CPU", torch.device("mps"), 1.5])
def test_other_devices_are_refused(device):
    with pytest.raises(InputError, match=r'device=.*runs on "cpu", and on "cuda"'):
        Detector.load(DETECTOR, device)


def test_a_gpu_that_works_is_chosen_and_one_that_is_not_there_is_refused(machine):
    machine(None)
    assert hardware.choose_device(None) == torch.device("cuda")
    assert hardware.choose_device("cuda:0") == torch.device("cuda:0")
    with pytest.raises(InputError, match="sees only 1 GPU"):
        hardware.choose_device("cuda:1")


@pytest.mark.parametrize(("factor", "dropped"), [(1, set()), (1.2, {SpeedUp.BFLOAT16})])
def test_the_trial_drops_bfloat16_that_computes_wrongly(machine, monkeypatch, factor, dropped):
    conv = torch.nn.functional.conv2d
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: True)
    monkeypatch.setattr(
        "torch.nn.functional.conv2d",
        lambda *x: conv(*x) * (factor if torch.is_autocast_enabled("cpu") else 1),
    )
    hardware.try_out(torch.device("cpu"))
    assert speed_ups.dropped == dropped


def run_with(monkeypatch, **compute):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    run = Run({"compute": compute}, 1, None, in_job=False)
    run.export(own_python=True)
    return run


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a PyTorch that cannot use the GPU")
def test_a_run_stops_before_its_jobs(machine, monkeypatch):
    with pytest.raises(InputError, match=r"^PyTorch .*(Install|Update).*gpus: 0"):
        run_with(monkeypatch).check_gpus()
    run_with(monkeypatch, cluster=True).check_gpus()
    run_with(monkeypatch, gpus=0).check_gpus()


def test_a_run_announces_no_gpu_that_is_only_planned_for(machine, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "running on the CPU" in run_with(monkeypatch, gpus=2).notes()


@pytest.mark.parametrize(
    ("compute", "left"),
    [
        ({}, {"bfloat16", "cpu_kernels"}),
        ({"precision": "float32"}, {"cpu_kernels"}),
        ({"fast": False}, set()),
    ],
)
def test_the_settings_are_in_the_environment_of_every_job(machine, monkeypatch, compute, left):
    monkeypatch.setattr(hardware, "has_bfloat16", lambda device: True)
    run_with(monkeypatch, **compute)
    assert in_use("cpu") == left and bool(in_use("cuda")) == bool(left)
    with hardware.reduced_precision(torch.device("cpu")):
        assert torch.is_autocast_enabled("cpu") == ("bfloat16" in left)


def test_an_unknown_speed_up_is_refused(machine, monkeypatch):
    monkeypatch.setenv(speed_ups.VARIABLE, "graphs")
    with pytest.raises(InputError, match=r"SEDLIB_WITHOUT=graphs: it takes all, or some of .*cuda_graphs"):
        run_with(monkeypatch)


class Restarted(BaseException):
    pass


@pytest.mark.parametrize(
    ("failure", "left", "message"),
    [
        (
            torch.OutOfMemoryError(),
            {"bfloat16", "compiled_norms", "persistent_gru"},
            "GPU 3 ran out.*pack: 1",
        ),
        (torch.AcceleratorError("an illegal memory access"), set(), "illegal memory access"),
        (FloatingPointError("the loss became nan"), set(), "nan"),
    ],
)
def test_a_job_gets_one_more_try_on_a_slower_path(machine, monkeypatch, failure, left, message):
    def restart(*arguments):
        raise Restarted

    machine(None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    monkeypatch.setattr(os, "execv", restart)
    with pytest.raises(InputError, match="bad labels"), job_device():
        raise InputError("bad labels")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    with pytest.raises(Restarted), job_device():
        raise failure
    assert in_use("cuda") == left and os.environ["CUDA_VISIBLE_DEVICES"] == "3,5"
    with pytest.raises((InputError, type(failure)), match=message), job_device():
        raise failure


CRASHING_JOB = """
import sys, torch
from pathlib import Path
from stand_ins import DATA_SPEC, audio_store, feature_store, render
from sedlib.util import hardware
from sedlib.util import speed_ups
from sedlib.config.method import Method
from sedlib.config.training import Recipe
from sedlib.data.records import Clip, Event
from sedlib.jobs.devices import job_device
from sedlib.training import pack
from sedlib.training.task import task_of

hardware.gpu_fault, pack.CHECKPOINT_SECONDS, advance = lambda device: None, 0, pack.Member.advance

def crashing(member):
    advance(member)
    if member.step == 3 and speed_ups.in_use("cuda"):
        raise torch.AcceleratorError("CUDA error: an illegal memory access was encountered")

pack.Member.advance = crashing
clips = {"a": Clip((Event(0.2, 0.6, "high"),))}
audio = audio_store(Path("a.h5"), {"a": render(clips["a"], 1)})
data = DATA_SPEC, [pack.TrainingSet(audio, clips)], pack.HeldOut(feature_store(Path("f.h5"), audio), clips)
sizes, recipe = {"conv2d": [4], "pool": [4], "conv1d": [8]}, Recipe(steps=4, batch_size=2, validations=1)
method = Method(architecture="tag_conditioned", sizes=sizes, objective="frame_wise", recipe=recipe, shares={})
speed_ups.OFFERED["cpu"] = set()  # so that both paths round alike

def train(name):
    seat = pack.MemberJob(task_of("stage", "cnn", 0, method, DATA_SPEC), Path(name), Path("curves"))
    pack.train_pack([seat], *data, torch.device("cpu"))

with job_device():
    train(sys.argv[1])
train("unbroken")
"""


def test_after_a_crash_a_new_process_ends_the_training_from_its_checkpoint(machine):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(CHECKOUT), str(Path(__file__).parent)])}
    job = subprocess.run(
        [sys.executable, "-P", "-c", CRASHING_JOB, "crashed"], env=environment, capture_output=True, text=True
    )
    assert job.returncode == 0 and "Traceback" not in job.stderr, job.stderr
    assert job.stderr.count("Starting the job again") == 1 and "from step 2 to 4" in job.stderr
    torch.testing.assert_close(load_file("crashed"), load_file("unbroken"), rtol=0, atol=0)
