"""Runs each command once, in one process, for tests that take something from the system."""

import contextlib
import io
import json
import os
import subprocess
import sys
from unittest.mock import patch

COMMANDS = {
    "init": "init {out}/new --data {inputs}/data",
    "check": "check {out}",
    "detect": "detect {inputs}/detector.sed {inputs}/tones.wav -o {out}/events.tsv --scores {out}/scores",
    "rethreshold": "rethreshold {inputs}/detector.sed {inputs}/scores -o {out}/again.tsv",
    "plot": "plot {inputs}/detector.sed {inputs}/tones.wav -o {out}/plot.png",
    "snippets": "snippets {inputs}/truth.tsv {inputs}/tones.wav -o {out}/snippets",
    "convert": "convert {inputs}/truth.tsv -o {out}/raven.txt --format raven",
    "synthesize": "synthesize {inputs}/events {inputs}/backgrounds -o {out}/mixed --count 2 --rate 8000",
    "evaluate": "evaluate --truth {inputs}/truth.tsv --scores {inputs}/scores",
    "export-scores": "export-scores {inputs}/scores.h5 -o {out}/exported",
    "run": "run -n",
}


def write_inputs(folder):
    import numpy as np
    import soundfile
    from data.trees import DOG, STRONG, plant
    from stand_ins import RATE, render
    from tone_detector import tone_detector

    from sedlib.data.records import Clip, Event
    from sedlib.data.scores import Scores, save_scores

    labels = {f"data/{name}.txt": DOG for name in "abc"} | {"truth.tsv": STRONG + "tones.wav\t1\t2\tlow\n"}
    recordings = [f"data/{name}.wav" for name in "abc"]
    plant(folder, *recordings, "events/dog/a.wav", "backgrounds/a.wav", texts=labels)
    soundfile.write(folder / "tones.wav", render(Clip((Event(1, 2, "low"),)), 6) / 2, RATE)
    tone_detector().save(folder / "detector.sed")
    (folder / "config.yaml").write_text(f"preset: laptop\ndata: {{root: {folder}/data}}\n")
    scores = Scores.on_grid(["low"], {"tones.wav": np.linspace([0], [1], 6).T}, 1.0, {"tones.wav": 6.0})
    save_scores(folder / "scores.h5", {"psds1": scores})
    detect = "detect {0}/detector.sed {0}/tones.wav -o {0}/found.tsv --scores {0}/scores"
    with patch("sedlib.util.memory.tune_memory"), patch.object(sys, "argv"):
        assert ending(detect.format(folder))[0] == 0
    return folder


def ending(line):
    """The exit status and the errors of a command."""
    from sedlib.cli import main

    sys.argv, errors = ["sedlib", *line.split()], io.StringIO()
    with open(os.devnull, "w", encoding="utf-8") as nowhere:  # noqa: PTH123
        try:
            with contextlib.redirect_stderr(errors), contextlib.redirect_stdout(nowhere):
                main()
        except SystemExit as exit:
            return exit.code, errors.getvalue()
    return 0, errors.getvalue()


def endings(program, *arguments, prefix=()):
    """Run a Python `program` that calls `print_endings`, and return what that printed."""
    from projects import CHECKOUT

    environment = os.environ | {"PYTHONPATH": f"{CHECKOUT}{os.pathsep}{CHECKOUT / 'tests'}"}
    command = [*prefix, sys.executable, "-c", program, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-6000:]
    assert "Traceback" not in done.stdout + done.stderr, (done.stdout + done.stderr)[-6000:]
    return json.loads(done.stdout)


def print_endings(inputs, out):
    """`inputs` is from `write_inputs`, and `out` a project."""
    os.chdir(out)
    print(json.dumps({name: ending(line.format(inputs=inputs, out=out)) for name, line in COMMANDS.items()}))
