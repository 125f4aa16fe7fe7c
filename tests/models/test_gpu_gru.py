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
print(max(gpu_gru.relative_error("cpu", gpu_gru.SLICE, *shape) for shape in [(2, 1), (5, 16), (3, 19)]))
"""


def test_outputs_and_gradients_are_pytorchs_under_the_interpreter():
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    assert float(subprocess.check_output([sys.executable, "-c", INTERPRETED], env=environment)) < 1e-5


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
