"""The persistent GRU kernel, as far as a machine without a GPU can take it."""

import os
import subprocess
import sys

import pytest

triton = pytest.importorskip("triton")
from triton.backends.compiler import GPUTarget  # noqa: E402

from sedlib.models.kernels import gpu_gru  # noqa: E402

# The interpreter runs programs in turn, so a recurrence cannot have several that wait for each other.
INTERPRETED = """
import torch
from sedlib.models.kernels import gpu_gru
torch.manual_seed(0)
shapes = (2, 1), (5, 16), (3, 19)
print(max(gpu_gru.relative_error(torch.device("cpu"), gpu_gru.SLICE, *shape) for shape in shapes))
"""

# The interpreter cannot multiply in bfloat16, so all that a GPU keeps in it is rounded around each launch.
ROUNDED = """
import torch
from sedlib.util.hardware import WrongNumbers
from sedlib.models.kernels import gpu_gru

launch, relative_error, forwards = gpu_gru.launch, gpu_gru.relative_error, {}

def round_all(tensors):
    for tensor in tensors:
        if tensor.dim() > 2:  # the bias stays in float32
            tensor.data.copy_(tensor.bfloat16())

def round_the_gate_itself(slopes):
    _, forgotten, _, of_update, of_new = slopes.data.chunk(5, 3)
    update = (1 - forgotten).bfloat16().float()
    of_update *= update * (1 - update) / (forgotten * (1 - forgotten))
    of_new *= (1 - update) / forgotten
    forgotten.copy_(1 - update)

def rounded_launch(kernel, shape, *tensors):
    round_all(tensors)
    if kernel is gpu_gru.backward_kernel:
        launch(kernel, shape, *tensors)
    elif old_rounding:  # it changes only what is saved, so the slow forward pass need not run again
        for tensor, earlier in zip(tensors, forwards[shape], strict=True):
            tensor.data.copy_(earlier)
        round_the_gate_itself(tensors[-1])
    else:
        launch(kernel, shape, *tensors)
        forwards[shape] = [tensor.detach().clone() for tensor in tensors]
    round_all(tensors)

def printed_error(*arguments):
    print(error := relative_error(*arguments))
    return error

gpu_gru.launch, gpu_gru.relative_error, old_rounding = rounded_launch, printed_error, False
gpu_gru.check(torch.device("cpu"), gpu_gru.SLICE)
gpu_gru.check.cache_clear()
gpu_gru.TRIALS, old_rounding = {"a long memory": gpu_gru.TRIALS["a long memory"]}, True
try:
    gpu_gru.check(torch.device("cpu"), gpu_gru.SLICE)
except WrongNumbers as failure:
    print(failure)
"""


def interpreted(script):
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)


def test_outputs_and_gradients_are_pytorchs_under_the_interpreter():
    assert float(interpreted(INTERPRETED)) < 1e-5


def test_the_check_passes_in_bfloat16_but_not_if_the_update_gate_itself_is_rounded():
    fresh, saturated, long, long_with_rounded_gate, verdict = interpreted(ROUNDED).splitlines()
    print(fresh, saturated, long, long_with_rounded_gate)
    assert max(map(float, [fresh, saturated, long])) < 0.015
    assert float(long_with_rounded_gate) > 0.5
    assert verdict.startswith("with a long memory it is")


@pytest.mark.parametrize("kernel", [gpu_gru.forward_kernel, gpu_gru.backward_kernel])
@pytest.mark.parametrize("capability", [86, 90])
def test_the_papers_size_compiles_and_fits_the_smallest_shared_memory(kernel, capability):
    sizes = {"B": 16, "H": 256, "R": gpu_gru.ROWS, "S": gpu_gru.SLICE}
    types = {"bias": "*fp32", "counters": "*i32", "frames": "i32"} | dict.fromkeys(sizes, "constexpr")
    source = triton.compiler.ASTSource(
        kernel, {name: types.get(name, "*bf16") for name in kernel.arg_names}, sizes
    )
    compiled = triton.compile(source, GPUTarget("cuda", capability, 32), {"num_stages": 1})
    assert compiled.metadata.shared <= 99 * 1024


@pytest.mark.parametrize(
    ("shape", "size", "multiprocessors", "fits"),
    [
        ((2, 750, 16), 256, 16, True),
        ((2, 750, 17), 256, 16, False),
        ((2, 500, 64), 256, 132, True),
        ((2, 750, 16), 48, 132, False),
        ((2, 20_000, 64), 256, 132, False),
    ],
)
def test_it_is_used_only_if_every_program_has_a_multiprocessor(shape, size, multiprocessors, fits):
    assert gpu_gru.fits(shape, size, multiprocessors) == fits
