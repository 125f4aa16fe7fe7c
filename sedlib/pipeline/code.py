"""The identity of the code that a job runs: its syntax trees, without comments, docstrings or layout."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from sedlib.pipeline.layout import PACKAGE

# These cannot change a result except through values that each job is given and that are compared anyway.
INERT = ("config", "pipeline", "errors", "files", "progress", "training.curves")


def code_hash(script: Path, modules: Iterable[str] = (), inert: tuple[str, ...] = ()) -> str:
    """Covers `script`, the `modules` that it loads by name, and whatever those import from sedlib."""
    ignored = tuple(f"sedlib.{name}." for name in INERT + inert)
    text, imported = parse(script)
    texts, pending = {"": text}, [*imported, *modules]
    while pending:
        name = pending.pop()
        if name not in texts and not f"{name}.".startswith(ignored) and (path := source_of(name)):
            texts[name], imported = parse(path)
            pending += imported
    return hashlib.sha256(repr(sorted(texts.items())).encode()).hexdigest()[:16]


def source_of(module: str) -> Path | None:
    base = PACKAGE.parent.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def parse(path: Path) -> tuple[str, tuple[str, ...]]:
    """The file in a normal form, and the names that it imports from sedlib."""
    tree, imported = ast.parse(path.read_bytes()), []
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [
                one for one in body if not (isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant))
            ]
        if isinstance(node, ast.ImportFrom):
            imported += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        elif isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
    return ast.unparse(tree), tuple(name for name in imported if name.startswith("sedlib."))
