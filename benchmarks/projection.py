"""Project how long `results/tcsed_ensemble` takes on DESED with one and with two of the device at hand.

Each kind of job is timed briefly, multiplied out, and scheduled on the workflow's graph.
"""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")

import argparse
import json
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from job_graph import ON_GPU, jobs_of, makespan
from job_times import Assumed, Measured
from plain import DEVICE

from sedlib.util.memory import tune_memory


def project(times: Measured) -> dict[str, float]:
    graphs = {gpus: jobs_of(times.plan, gpus) for gpus in (1, 2)}
    compilation = times.compilation(next(job for job in graphs[1] if job.rule == "train"))
    hours, steps = {}, {}
    for gpus, jobs in graphs.items():
        parts = {job: times.parts(job) for job in jobs}
        seconds = {job: sum(part.values()) for job, part in parts.items()}
        work = sum(map(Counter, parts.values()), Counter(compilation=compilation))
        hours[gpus], path = ((compilation + makespan(jobs, seconds, n)) / 3600 for n in (gpus, len(jobs)))
        steps[gpus] = work["training steps"] / 3600
        print(f"{gpus} device(s): {hours[gpus]:.2f} h; the critical path is {path:.2f} h")
        print(f"  {sum(job.rule in ON_GPU for job in jobs)} jobs hold a device. Minutes of work:", end=" ")
        print(", ".join(f"{kind} {total / 60:.1f}" for kind, total in work.most_common()), flush=True)
    other, gain = 1 - steps[1] / hours[1], hours[1] / hours[2]
    print(f"Not training steps: {other:.0%} of the time on one device (the target is at most 20%)")
    print(f"Two devices: {gain:.2f} times as fast (the target is at least 1.4)")
    return {"hours": round(hours[1], 2), "not_steps": round(other, 3), "two_gpu_gain": round(gain, 2)}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", nargs="?", default="paper", choices=["paper", "laptop", "demo"])
    parser.add_argument("--step-ms", type=float, help="assume this for a model in a pack of four on a GPU")
    arguments = parser.parse_args()
    if arguments.step_ms is not None and not arguments.step_ms > 0:
        parser.error("--step-ms must be above 0")
    tune_memory()
    with TemporaryDirectory() as scratch:
        sample = arguments.preset, Path(scratch)
        figures = project(
            Assumed(*sample, arguments.step_ms / 1000) if arguments.step_ms else Measured(*sample)
        )
    print(json.dumps({"device": "assumed" if arguments.step_ms else DEVICE.type, **figures}))
