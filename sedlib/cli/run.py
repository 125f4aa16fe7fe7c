"""`sedlib run`: the installed workflow, in the current folder."""

import os
import sys
from pathlib import Path

import typer

from sedlib.util.errors import InputError
from sedlib.util.files import require_room

NOT_HERE = ("--directory", "-d", "--help", "-h")
ELSEWHERE = ("--configfile", *NOT_HERE)
ONLY_LOOK = {"-n", "--dry-run", "--dryrun", "--dag", "--rulegraph", "--summary", "-S", "--lint"}
TAKE_FILES = {"--forcerun", "-R", "--until", "-U", "--omit-from", "-O", "--prioritize", "-P", "--report"}
TAKE_FILES |= {"--cleanup-metadata", "--cm", "--archive"}


def run(context: typer.Context) -> None:
    """Train, tune and score: sedlib run [TARGET...] [Snakemake's options]."""
    from sedlib.config.overrides import check_arguments
    from sedlib.jobs.recovery import recover, require_posix
    from sedlib.recipes.layout import WORKFLOW

    require_posix()
    if not Path("config.yaml").exists() and not any(word.startswith(ELSEWHERE) for word in context.args):
        above = [folder for folder in Path.cwd().parents if (folder / "config.yaml").exists()]
        advice = f"run this in {above[0]}" if above else "`sedlib init DIR` makes a project"
        raise InputError(f"{Path.cwd()} has no config.yaml; {advice}")
    check_arguments(context.args)
    if not ONLY_LOOK.intersection(context.args):
        recover()
    if not any(word.startswith(NOT_HERE) for word in context.args):
        # Snakemake writes to both before it reads the Snakefile, and reports a full disk in tracebacks.
        require_room(Path.cwd())
        require_room(Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser())
    snakemake = [
        sys.executable,
        "-m",
        "snakemake",
        *targets_first(context.args),
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
    ]
    os.execv(sys.executable, snakemake)


def targets_first(words: list[str]) -> list[str]:
    """Snakemake takes a target after `--resources gpu=2` for one more value of that option."""
    targets, rest, option = [], [], ""
    for word in words:
        option = word if word.startswith("-") else option
        path = word.removeprefix("./")
        if path.startswith("results/") and option not in TAKE_FILES:
            targets.append(path)
        elif word != "--":
            rest.append(word)
    return targets + rest
