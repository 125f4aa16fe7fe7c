"""docs/api.md describes the code as it is, and all that the other pages import."""

import ast
import importlib
import inspect
import re
from functools import reduce

import pytest
from projects import CHECKOUT

import sedlib

PAGE = (CHECKOUT / "docs/api.md").read_text()
ENTRIES = [
    (module, name, arguments)
    for module, text in re.findall(r"^## `([\w.]+)`$(.*?)(?=^## |^The arguments of|\Z)", PAGE, re.M | re.S)
    for name, arguments in re.findall(r"^\| `([\w.]+)(\(.*?\))?` \|", text, re.M)
]
NAMES = {f"{module}.{name}" for module, name, _ in ENTRIES}


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [(one.name, one.kind, one.default) for one in found if one.name != "self"]


@pytest.mark.parametrize(("module", "name", "arguments"), ENTRIES)
def test_a_name_exists_with_its_signature(module, name, arguments):
    """A final `...` stands for further arguments, all optional."""
    module = importlib.import_module(module)
    *owners, last = name.split(".")
    owner = reduce(getattr, owners, module)
    if not arguments:
        assert hasattr(owner, last) or last in owner.__annotations__
        return
    written = parameters(eval(f"lambda {arguments[1:-1].removesuffix(', ...')}: 0", dict(vars(module))))
    actual = parameters(getattr(owner, last))
    assert actual[: len(written)] == written
    further = actual[len(written) :]
    assert bool(further) == arguments.endswith("...)")
    assert all(default is not inspect.Parameter.empty for _, _, default in further)


def test_all_that_the_package_exports_and_the_pages_import_is_listed():
    wanted = {f"sedlib.{name}" for name in sedlib.__all__}
    for page in [CHECKOUT / "README.md", *(CHECKOUT / "docs").glob("*.md")]:
        for line in re.findall(r"^from sedlib\S* import .*$", page.read_text(), re.M):
            (statement,) = ast.parse(line).body
            wanted |= {f"{statement.module}.{alias.name}" for alias in statement.names}
    assert len(wanted) > len(sedlib.__all__)
    assert wanted <= NAMES | {name.rpartition(".")[0] for name in NAMES}
