"""All of the GPU's checks and benchmarks within ten minutes, and one summary: `make gpu`.

The checks run side by side, which also compiles the kernels. Then each benchmark has the GPU to itself.
`--cpu` rehearses this with small networks. Its limit is higher, as everything runs in turn.
"""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
LOGS = Path("results/gpu")
NEEDED = (
    "torch",
    "numpy",
    "scipy",
    "numba",
    "h5py",
    "pydantic",
    "yaml",
    "safetensors",
    "tensorboard",
    "triton",
)
WORKFLOW_NEEDS = "snakemake", "soundfile", "soxr", "typer", "psutil", "filelock"
GPU_BYTES_A_CHECK = 12e9


class Outcome(NamedTuple):
    name: str
    status: str
    seconds: float = 0
    detail: str = ""


def run(name: str, arguments: list[str], deadline: float) -> Outcome:
    """Run a script of this folder. At the deadline it is killed, with all that it started."""
    start, log = time.monotonic(), LOGS / f"{name.translate(str.maketrans(' :/', '___'))}.log"
    paths = os.pathsep.join(filter(None, [str(HERE.parent), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": paths, "PYTHONUNBUFFERED": "1", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, str(HERE / arguments[0]), *arguments[1:]]
    with log.open("w") as file:
        process = subprocess.Popen(command, env=environment, stdout=file, stderr=file, process_group=0)
    try:
        status = "FAILED" if process.wait(max(0, deadline - start)) else "ok"
    except subprocess.TimeoutExpired:
        status = "OUT OF TIME"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    print(f"{name}: {status}", file=sys.stderr)
    lines = log.read_text(errors="replace").strip().splitlines()
    shown = lines[-1:] if arguments[0] == "gpu_checks.py" and status == "ok" else lines[-12:]
    return Outcome(name, status, time.monotonic() - start, "\n".join(line[:400] for line in shown))


def lacking(packages: tuple[str, ...]) -> str:
    return ", ".join(name for name in packages if not find_spec(name))


def main(rehearsal: bool) -> int:
    start = time.monotonic()
    if lacking(NEEDED):
        sys.exit(f"make gpu needs a GPU, and {sys.executable} lacks these packages: {lacking(NEEDED)}")
    import torch

    if not (rehearsal or torch.cuda.is_available()):
        sys.exit(
            f"make gpu needs an NVIDIA GPU, and PyTorch {torch.__version__} sees none. "
            "`python benchmarks/gpu.py --cpu` rehearses it without."
        )
    if rehearsal:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        device, concurrent, limits = "the CPU", 1, (1200, 1800)
        cases = ["demo:fbcrnn0/0", "demo:baseline/0"]
        benchmarks = {"training": cases, "detection": ["0.17"], "projection": ["demo"]}
    else:
        sys.path.insert(0, str(HERE.parent))
        from training import CASES

        card, cases, limits = torch.cuda.get_device_properties(0), CASES["cuda"], (240, 560)
        device, concurrent = card.name, max(1, int(card.total_memory // GPU_BYTES_A_CHECK))
        benchmarks = {"training": [], "detection": ["20"], "projection": []}

    LOGS.mkdir(parents=True, exist_ok=True)
    missing = lacking(WORKFLOW_NEEDS)
    needs = {
        "real_audio": missing or "SEDLIB_ESC10" * ("SEDLIB_ESC10" not in os.environ),
        "workflow": missing,
    }
    outcomes = [
        Outcome(f"check {name}", "skipped", 0, f"needs {what}") for name, what in needs.items() if what
    ]
    checks = [name for name, what in needs.items() if not what] + cases
    checks += ["kernel", "no_compiler", "failed_capture", "crash"]
    with ThreadPoolExecutor(concurrent) as pool:
        outcomes += pool.map(
            lambda one: run(f"check {one}", ["gpu_checks.py", one], start + limits[0]), checks
        )
    outcomes += [run(name, [f"{name}.py", *more], start + limits[1]) for name, more in benchmarks.items()]

    print(f"\nOn {device}, in {time.monotonic() - start:.0f} s. The full output is in {LOGS}/.")
    for name, status, seconds, detail in outcomes:
        print(f"\n{status}: {name} ({seconds:.0f} s)", *detail.splitlines(), sep="\n    ")
    failed = [one.name for one in outcomes if one.status not in ("ok", "skipped")]
    print(f"\nFailed: {', '.join(failed)}" if failed else "\nNothing failed.")
    return bool(failed)


if __name__ == "__main__":
    if sys.argv[1:] not in ([], ["--cpu"]):
        sys.exit(__doc__)
    sys.exit(main(rehearsal=bool(sys.argv[1:])))
