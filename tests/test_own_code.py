"""A file of own networks and losses: what counts as its code, and how its mistakes are reported."""

import re

import pytest

from sedlib.util.own_code import CodeFile, OwnCodeError

SOURCE = """\
import math, sys
from torch import nn

WIDTH = 8
GAMMA = math.sqrt(4)


def block(width):
    return nn.Linear(width, width)


class Net(nn.Module):
    def __init__(self, bands, classes):
        self.layer = block(WIDTH).eval()


class Other(nn.Module):
    size = 1


def focal(logits, targets):
    return (logits - targets) ** GAMMA
"""
NAMES = {"Net", "Other", "focal"}


def fingerprints(source):
    code = CodeFile("ideas.py", source.encode())
    return {name: code.fingerprint(name) for name in NAMES}


def changed(before, after):
    return {name for name, _ in fingerprints(before).items() - fingerprints(after).items()}


@pytest.mark.parametrize(
    ("old", "new", "affected"),
    [
        ("WIDTH = 8", "# a comment\n\nWIDTH = (8)  # and another", set()),
        ("def block(width):", 'def block(width):\n    """A docstring."""', set()),
        ("import math, sys", "import math, os, sys\nimport json", set()),
        ("WIDTH = 8", "WIDTH = 8\n\ndef unused():\n    return Net(1, 2)", set()),
        ("** GAMMA", '** GAMMA\n\nif __name__ == "__main__":\n    print(Net(1, 2))', set()),
        ("WIDTH = 8", "WIDTH = 9", {"Net"}),
        ("WIDTH = 8", "WIDTH = 8\nWIDTH: int = 9", {"Net"}),
        ("nn.Linear(width, width)", "nn.Linear(width, width, bias=False)", {"Net"}),
        ("size = 1", "size = 2", {"Other"}),
        ("sqrt(4)", "sqrt(9)", {"focal"}),
        ("import math,", "import numpy as math,", {"focal"}),
        ("from torch import nn", "from elsewhere import nn", {"Net", "Other"}),
        ("WIDTH = 8", "WIDTH = 8\nnn.Linear.reset_parameters = print", NAMES),
        ("WIDTH = 8", "WIDTH = 8\nfrom elsewhere import *", NAMES),
    ],
)
def test_an_edit_changes_only_what_it_can_reach(old, new, affected):
    assert old in SOURCE
    assert changed(SOURCE, SOURCE.replace(old, new)) == affected


@pytest.mark.parametrize(
    "way",
    [
        "TABLE = {}\nTABLE['size'] = 16",
        "TABLE = {}\n_ = TABLE.update(size=16)",
        "TABLE = {}\nalias = TABLE\nalias['size'] = 16",
        "TABLE = {}\ndef register(f):\n    TABLE['size'] = f()\n@register\ndef size():\n    return 16",
        "size = 16\nTABLE = globals()",
        "size = 16\nTABLE = sys.modules[__name__].__dict__",
        "if sys.platform:\n    TABLE = {'size': 16}",
    ],
)
def test_an_edit_counts_also_if_it_arrives_indirectly(way):
    source = SOURCE.replace("WIDTH = 8", f"{way}\nWIDTH = TABLE['size']")
    assert "Net" in changed(source, source.replace("16", "32"))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef f(:\n    pass", "line 2: SyntaxError"),
        ("def f():\n    pass\nreturn 1", "line 3: SyntaxError"),
        ("def f():\n    pass\n\nimport no_such_package", "line 4, in <module>: ModuleNotFoundError"),
        ("def f():\n    return 1 / 0\n\nx = f()", "line 2, in f: ZeroDivisionError"),
        ("def f():\n    pass\nraise SystemExit(3)", "line 3, in <module>: SystemExit"),
        ("def g():\n    pass\nfrom os import getcwd as f", "defines no class or function 'f'; it has g"),
    ],
)
def test_a_mistake_is_reported_with_its_line(tmp_path, source, message):
    (tmp_path / "ideas.py").write_text(source)
    with pytest.raises(OwnCodeError, match=rf"ideas\.py[,:] {re.escape(message)}"):
        CodeFile(tmp_path / "ideas.py").load("f")
    assert [path.name for path in tmp_path.iterdir()] == ["ideas.py"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(OwnCodeError, match=r"ideas\.py: there is no such code file"):
        CodeFile(tmp_path / "ideas.py")
