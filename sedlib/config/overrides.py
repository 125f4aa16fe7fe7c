"""Settings given to Snakemake by `--config` and `--configfile`."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from sedlib.config.yaml_files import StrictLoader, read_yaml, require_bounded
from sedlib.util.errors import InputError

CONFIG_OPTIONS, FILE_OPTIONS = ("--config", "-C"), ("--configfile", "--configfiles")


class Overrides(dict[str, Any]):
    """The settings as Snakemake merged them, and what each of their `sources` gave, the last one winning."""

    def __init__(self, merged: Mapping[str, Any], sources: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__(merged)
        self.sources = sources


def check_arguments(words: Iterable[str]) -> None:
    """Refuse what would hang or crash Snakemake, which reads these options before the workflow can."""
    option = ""
    for word in words:
        if word.startswith("-"):
            option, _, word = word.partition("=")
        if word and option in FILE_OPTIONS:
            _check_file(Path(word))
        elif word and option in CONFIG_OPTIONS:
            _check_entry(word)


def _check_file(path: Path) -> None:
    if not path.exists():
        raise InputError(f"--configfile {path}: there is no such file")
    if path.is_file():  # a pipe can be read only once
        with suppress(ValueError, RecursionError):
            if isinstance(json.loads(path.read_bytes()), dict):
                return
        read_yaml(path, StrictLoader)


def _check_entry(entry: str) -> None:
    key, equals, value = entry.partition("=")
    if not (equals and len(key) > 1 and key.replace("-", "_").isidentifier()):
        raise InputError(f"--config takes KEY=VALUE, such as 'best={{steps: 500}}', not {entry!r:.60}")
    with suppress(yaml.YAMLError, RecursionError):  # Snakemake then takes it as text
        require_bounded(yaml.compose(value, yaml.BaseLoader), f"--config {key}")
