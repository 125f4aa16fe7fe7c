"""A file of the user's own networks and losses: what it defines, and where in it a mistake lies."""

import hashlib
import inspect
import os
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property, partial
from importlib.abc import SourceLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from sedlib.util.errors import InputError
from sedlib.util.speed_ups import one_line
from sedlib.util.syntax import DEFINITIONS, fingerprint, imported_names, needed_for, running_code


class OwnCodeError(InputError):
    """A mistake in the user's code."""


class CodeFile(SourceLoader):
    """The file as it was read. Only `load` runs it."""

    def __init__(self, path: str | os.PathLike, source: bytes | None = None) -> None:
        self.path = Path(path).expanduser().absolute()
        if source is None and not self.path.is_file():
            raise OwnCodeError(f"{self.path}: there is no such code file")
        self.source = self.path.read_bytes() if source is None else source
        self.digest = hashlib.sha256(self.source).hexdigest()[:16]
        try:
            compile(self.source, str(self.path), "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line, cause = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
            raise OwnCodeError(f"{self.path}, line {line}: {type(error).__name__}: {cause}") from None
        self.tree = running_code(self.source)
        self.names = [one.name for one in self.tree.body if isinstance(one, DEFINITIONS)]

    def get_filename(self, fullname: str | None = None) -> str:
        return str(self.path)

    def get_data(self, path: str) -> bytes:
        return self.source

    def require(self, name: str) -> None:
        if name not in self.names:
            defined = ", ".join(self.names) or "none"
            raise OwnCodeError(f"{self.path}: defines no class or function {name!r:.60}; it has {defined}")

    def fingerprint(self, name: str) -> str:
        """Changes with the code that `name` can reach, and with no other."""
        self.require(name)
        return fingerprint(needed_for(name, self.tree))

    def imports(self, name: str) -> list[str]:
        return imported_names(needed_for(name, self.tree))

    def load(self, name: str, options: Mapping[str, Any] | None = None) -> Callable:
        """A class or function that the file itself defines: never one that it imports."""
        self.require(name)
        return partial(getattr(self.module, name), **options or {})

    @cached_property
    def module(self) -> ModuleType:
        spec = spec_from_loader(f"sedlib_own_code_{self.digest}", self)
        assert spec
        module = sys.modules[spec.name] = module_from_spec(spec)  # dataclasses look there
        with mistakes_in(str(self.path), str(self.path)):
            self.exec_module(module)
        return module


def file_with(name: str, version: str | None, files: Iterable[CodeFile]) -> CodeFile:
    """The one in which a class or function has this fingerprint."""
    for code in files:
        if name in code.names and code.fingerprint(name) == version:
            return code
    raise OwnCodeError(f"{name} has changed since it was trained; a plain `sedlib run` trains it again")


def fingerprint_of(own_class: type) -> str | None:
    """None if its source is not at hand, as in a notebook."""
    module = sys.modules.get(own_class.__module__)
    loader = getattr(module, "__loader__", None)
    try:
        code = loader if isinstance(loader, CodeFile) else CodeFile(getattr(module, "__file__", None) or "")
        return code.fingerprint(own_class.__qualname__)
    except OwnCodeError:
        return None


class Definition:
    """A class or function of the user's, with its options if it is a `functools.partial`."""

    def __init__(self, given: Callable) -> None:
        self.target: Any = given.func if isinstance(given, partial) else given
        self.options = dict(given.keywords) if isinstance(given, partial) else {}
        self.name = getattr(self.target, "__name__", type(self.target).__name__)
        members = vars(self.target).values() if inspect.isclass(self.target) else [self.target]
        codes = [inspect.unwrap(one).__code__ for one in members if inspect.isfunction(one)]
        self.file = codes[0].co_filename if codes else ""
        self.place = f"{self.file}, line {codes[0].co_firstlineno}, {self.name}" if codes else self.name
        if isinstance(given, partial) and given.args:
            raise self.error("give its options by name")

    def error(self, cause: str) -> OwnCodeError:
        return OwnCodeError(f"{self.place}: {cause}")

    def mistakes(self) -> AbstractContextManager[None]:
        return mistakes_in(self.file, self.place)


def takes(function: Callable, parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


@contextmanager
def mistakes_in(file: str, place: str) -> Iterator[None]:
    """Report an exception by the last line of `file` that it passed, or else at `place`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, OwnCodeError) or type(error).__name__ == "OutOfMemoryError":
            raise
        if passed := [one for one in traceback.extract_tb(error.__traceback__) if one.filename == file]:
            place = f"{file}, line {passed[-1].lineno}, in {passed[-1].name}"
        raise OwnCodeError(f"{place}: {one_line(error)}") from error
