"""How a rule calls its script. `job` is the other end."""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python

from sedlib.jobs.code import code_hash
from sedlib.recipes.layout import SCRIPTS


def spec(script: str, modules: Iterable[str] = (), **settings: Any) -> str:
    """All that decides a job's result, apart from its input files. A change reruns the job."""
    code = script_hash(script, tuple(sorted(modules)))
    return json.dumps({"code": code, **to_jsonable_python(settings)}, sort_keys=True)


@cache
def script_hash(script: str, modules: tuple[str, ...]) -> str:
    return code_hash(SCRIPTS / f"{script}.py", modules)


def files(wildcards: Any, input: Any, output: Any, **places: Any) -> str:
    """A job's wildcards and named files. Snakemake tracks those itself."""
    named = {**dict(wildcards.items()), **dict(input.items()), **dict(output.items())}
    return json.dumps(named | places, default=str)


def command(script: str) -> str:
    arguments = "{params.spec:q} {params.files:q}"
    return f'"$SEDLIB_PYTHON" -P "$SEDLIB_SCRIPTS/{script}.py" {arguments} 2>&1 | tee -i {{log:q}} >&2'
