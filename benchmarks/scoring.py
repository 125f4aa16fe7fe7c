"""Time the metrics, tuning and `sedlib evaluate` beside sed_scores_eval, and check that they agree.

Times are CPU seconds of one thread. Ours are the best of a few runs, after numba has compiled or loaded.
Run `python benchmarks/scoring.py`, or name some parts: desed, long, classes, scaling, tuning, command.
"""

import json
import os
import resource
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from made_up import crowded_truth, make_scores, make_truth

from sedlib.config.tuning import Grid
from sedlib.data.labels import write_labels
from sedlib.data.records import Labels
from sedlib.data.score_tables import write_score_tables
from sedlib.data.scores import Scores
from sedlib.decoding.decode import process
from sedlib.decoding.tuning import tune
from sedlib.metrics.collar import Collar
from sedlib.metrics.fscores import f_scores
from sedlib.metrics.psds import PSDS1, PSDS2, psd_roc

with warnings.catch_warnings(action="ignore"):
    from sed_scores_eval import collar_based, intersection_based

DESED_CLIPS = 1168
PSDS_SETTINGS = {
    "psds1": {"dtc_threshold": 0.7, "gtc_threshold": 0.7, "alpha_st": 1},
    "psds2": {
        "dtc_threshold": 0.1,
        "gtc_threshold": 0.1,
        "cttc_threshold": 0.3,
        "alpha_ct": 0.5,
        "alpha_st": 1,
    },
}
COLLAR_SETTINGS = {"onset_collar": 0.2, "offset_collar": 0.2, "offset_collar_rate": 0.2}
OURS: dict[str, Callable[[Scores, Labels], float]] = {
    "psds1": lambda scores, truth: psd_roc(scores, truth, scenario=PSDS1).psds,
    "psds2": lambda scores, truth: psd_roc(scores, truth, scenario=PSDS2).psds,
    "best_collar_f1": lambda scores, truth: f_scores(scores, truth, Collar()).macro_f1,
}
REFERENCE_SCRIPT = f"""
import json, sys
from sed_scores_eval import collar_based, intersection_based, io
folder, truth, durations = sys.argv[1:]
tables, names = io.parse_scores(folder)
scores = {{name: tables[name] for name in names}}
figures = {{
    name: intersection_based.psds(scores, truth, durations, **settings)[0]
    for name, settings in {PSDS_SETTINGS}.items()
}}
figures["best_collar_f1"] = collar_based.best_fscore(scores, truth, **{COLLAR_SETTINGS})[0]["macro_average"]
print(json.dumps(figures))
"""


def timed(work: Callable[..., Any], *arguments: Any, runs: int = 1) -> tuple[Any, float]:
    seconds = []
    for _ in range(runs):
        start = time.thread_time()
        result = work(*arguments)
        seconds.append(time.thread_time() - start)
    return result, min(seconds)


def time_reference(metric: str, scores: Scores, truth: Labels) -> tuple[float, float]:
    columns = np.vstack([scores.onsets, scores.offsets, scores.values]).T
    tables = {
        name: pd.DataFrame(rows, columns=["onset", "offset", *scores.classes])
        for name, rows in zip(scores.names, np.split(columns, scores.starts[1:-1]), strict=True)
    }
    events = {
        name: [[one.onset, one.offset, one.label] for one in clip.events] for name, clip in truth.items()
    }
    if metric in PSDS_SETTINGS:
        return timed(
            lambda: intersection_based.psds(tables, events, scores.durations, **PSDS_SETTINGS[metric])[0]
        )
    return timed(lambda: collar_based.best_fscore(tables, events, **COLLAR_SETTINGS)[0]["macro_average"])


def speedup(case: str, ours: tuple[float, float], reference: tuple[float, float]) -> dict[str, float]:
    """From two pairs of a figure and its seconds."""
    if abs(ours[0] - reference[0]) > 1e-9:
        sys.exit(f"{case}: we give {ours[0]}, sed_scores_eval {reference[0]}")
    ratio = reference[1] / ours[1]
    print(
        f"{case:28} {ours[0]:.6f}  sedlib {ours[1]:7.3f} s  reference {reference[1]:7.2f} s  {ratio:6.1f}x",
        flush=True,
    )
    return {case: round(ratio, 1)}


def metrics(suffix: str, truth: Labels, **shape: Any) -> dict[str, float]:
    scores, ratios = make_scores(truth, **shape), {}
    for metric, ours in OURS.items():
        ratios |= speedup(
            metric + suffix, timed(ours, scores, truth, runs=5), time_reference(metric, scores, truth)
        )
    return ratios


def scaling() -> dict[str, float]:
    """How much longer ten times the data takes."""
    sizes = {
        "clips": [(DESED_CLIPS, 10, 10), (10 * DESED_CLIPS, 10, 10)],
        "length": [(3, 3600, 10), (3, 36000, 10)],
        "classes": [(DESED_CLIPS, 10, 20), (DESED_CLIPS, 10, 200)],
    }
    for grown, pair in sizes.items():
        sets = [(make_scores(truth := make_truth(clips, *shape), *shape), truth) for clips, *shape in pair]
        for metric, ours in OURS.items():
            small, large = np.min([[timed(ours, *one)[1] for one in sets] for _ in range(5)], axis=0)
            print(
                f"{metric:15} 10x the {grown:7} {small:.3f} s -> {large:.3f} s  {large / small:.1f}x the time"
            )
    return {}


def tuning() -> dict[str, float]:
    """The paper's whole grid for an FBCRNN ensemble, against 30 PSDS2 calls (one is timed)."""
    truth, grid = make_truth(DESED_CLIPS), Grid(csebb=False, guard=False)
    raw_scores = {}
    for seed, seconds in enumerate(grid.context_seconds):
        scores = make_scores(truth, hop=0.02, seed=seed)
        raw_scores[f"context_{seconds}"] = scores = scores.with_values(scores.values.astype(np.float32))
    raw_scores["tags"] = scores.with_values(scores.clip_maxima().repeat(np.diff(scores.starts), axis=1))
    tuned, seconds = timed(tune, raw_scores, truth, grid, ["collar_f1", "psds1", "psds2"])
    f1 = float(np.mean([choice.value for choice in tuned.of("collar_f1").values()]))
    checked, _ = time_reference("best_collar_f1", process(raw_scores, tuned, "collar_f1"), truth)
    return speedup(
        "tuning_vs_30_psds2", (f1, seconds), (checked, 30 * time_reference("psds2", scores, truth)[1])
    )


def run(*arguments: object) -> tuple[dict[str, Any], float]:
    """A new Python process's JSON output, and its CPU seconds."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    output = subprocess.check_output([sys.executable, "-W", "ignore", *map(str, arguments)], env=environment)
    return json.loads(output), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def command() -> dict[str, float]:
    """`sedlib evaluate` with all its figures, against a script that gets three of them."""
    truth = make_truth(DESED_CLIPS)
    with TemporaryDirectory() as scratch:
        folder, labels, durations = (Path(scratch, name) for name in ("scores", "truth.tsv", "durations.tsv"))
        write_score_tables(folder, {"": make_scores(truth)})
        write_labels(labels, {f"{name}.wav": clip for name, clip in truth.items()})
        durations.write_text("filename\tduration\n" + "".join(f"{name}.wav\t10\n" for name in truth))
        options = "--scores", folder, "--truth", labels, "--durations", durations, "--json"
        run("-m", "sedlib", "evaluate", *options)
        ours, seconds = run("-m", "sedlib", "evaluate", *options)
        theirs, their_seconds = run("-c", REFERENCE_SCRIPT, folder, labels, durations)
    ours_sum = sum(ours[name] for name in theirs)
    return speedup("evaluate_command", (ours_sum, seconds), (sum(theirs.values()), their_seconds))


PARTS: dict[str, Callable[[], dict[str, float]]] = {
    "desed": lambda: metrics("", make_truth(DESED_CLIPS)),
    # The reference's memory grows with frames squared times events, hence long frames and fewer events.
    "long": lambda: metrics("_one_hour", make_truth(1, 3600, every=60), seconds=3600, hop=1.0),
    # With 200 classes its PSDS2 takes about 50 MB a clip, hence few clips.
    "classes": lambda: metrics("_200_classes", crowded_truth(40, 200), classes=200),
    "scaling": scaling,
    "tuning": tuning,
    "command": command,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - PARTS.keys():
        sys.exit(f"no part {min(unknown)!r}; there are: {', '.join(PARTS)}")
    speedups = {case: ratio for part in sys.argv[1:] or PARTS for case, ratio in PARTS[part]().items()}
    print(json.dumps({"speedups": speedups}))
