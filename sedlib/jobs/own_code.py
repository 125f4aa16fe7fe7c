"""The user's code as a run found it at its start. Its jobs run that, whatever is edited meanwhile."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from sedlib.config.best import OwnChoice
from sedlib.config.method import Method
from sedlib.recipes import layout
from sedlib.util.files import atomic
from sedlib.util.own_code import CodeFile, file_with

VARIABLE = "SEDLIB_CODE"
COPIES = layout.STATE / "code"


def share(methods: Sequence[Method]) -> None:
    """Copy the files that these use into the project's folder, which a cluster's jobs see too."""
    copies = {}
    for path in {method.code for method in methods if method.code}:
        code = CodeFile(path)
        for choice in (one for method in methods if method.code == path for one in choices(method)):
            code.require(choice.name)
        copy = COPIES / f"{code.digest}.py"
        if not copy.exists():
            with atomic(copy) as partial:
                partial.write_bytes(code.source)
        copies[str(path)] = str(copy)
    os.environ[VARIABLE] = json.dumps(copies)


def shared_files() -> dict[Path, CodeFile]:
    copies = json.loads(os.environ.get(VARIABLE, "{}"))
    return {Path(path): _read(path, copy) for path, copy in copies.items()}


def shared_code() -> list[CodeFile]:
    return list(shared_files().values())


@cache
def _read(path: str, copy: str) -> CodeFile:
    return CodeFile(path, Path(copy).read_bytes())


def choices(method: Method) -> list[OwnChoice]:
    return [choice for choice in (method.own_network, method.own_loss) if choice]


def identity(method: Method) -> dict[str, Any]:
    """A training's part of `spec`. It has fingerprints of the code in use, but not the file's name."""
    modules, fingerprints = list(method.modules), {}
    for choice in choices(method):
        assert method.code
        code = shared_files()[method.code]
        fingerprints[choice.name] = code.fingerprint(choice.name)
        modules += code.imports(choice.name)
    return {"modules": modules, "method": method.model_copy(update={"code": None}), "own_code": fingerprints}


def chosen(choice: OwnChoice, fingerprints: Mapping[str, str]) -> Callable:
    """The class or function, with its options."""
    code = file_with(choice.name, fingerprints[choice.name], shared_code())
    return code.load(choice.name, choice.options)
