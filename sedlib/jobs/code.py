"""The identity of the code that a job runs: its syntax trees, without comments, docstrings or layout."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from sedlib.recipes.layout import PACKAGE
from sedlib.util.syntax import imported_names, running_code

# These cannot change a result except through values that each job is given and that are compared anyway.
INERT = (
    "config",
    "jobs",
    "recipes",
    "training.curves",
    "util.errors",
    "util.files",
    "util.gpus",
    "util.progress",
)
# These are imported by code that many jobs run, but serve only the jobs that name them.
ON_REQUEST = ("models.kernels.onnx_gru",)
# A script imports these without running them, or only to read files that sedlib wrote.
UNUSED_BY = {"train": ("data.labels", "data.scores", "metrics.changes", "metrics.timeline")}


def code_hash(script: Path, modules: Iterable[str] = ()) -> str:
    texts = covered_code(script, modules)
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:16]


def covered_code(script: Path, modules: Iterable[str] = ()) -> dict[str, str]:
    """`script`, the `modules` that it loads by name, and whatever those import from sedlib."""
    left_out = INERT + ON_REQUEST + UNUSED_BY.get(script.stem, ())
    ignored, named = tuple(f"sedlib.{name}." for name in left_out), set(modules)
    text, imported = parse(script, "")
    texts, pending = {"": text}, [*imported, *named]
    while pending:
        name = pending.pop()
        counts = name.startswith("sedlib.") and (name in named or not f"{name}.".startswith(ignored))
        if counts and name not in texts and (path := source_of(name)):
            parent = name.rpartition(".")[0]  # its __init__.py runs too
            texts[name], imported = parse(path, name if path.stem == "__init__" else parent)
            pending += [*imported, parent]
    return texts


def source_of(module: str) -> Path | None:
    base = PACKAGE.parent.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def parse(path: Path, package: str) -> tuple[str, tuple[str, ...]]:
    """The file in a normal form, and the full names of all that it imports."""
    tree = running_code(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            node.module, node.level = resolve_name("." * node.level + (node.module or ""), package), 0
    return ast.unparse(tree), tuple(imported_names(tree))
