"""Reads YAML, and refuses what would be dropped in silence or take for ever."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from sedlib.util.errors import InputError

MOST_VALUES = 100_000
MOST_CHARACTERS = 3000
FOLDER_KEYS = "data", "root", "audio", "labels", "truth", "class_folders", "background", "exclude"
NUMBER_TAGS = "tag:yaml.org,2002:int", "tag:yaml.org,2002:float"


class StrictLoader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        require_bounded(node, self.name)
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        if isinstance(node, yaml.ScalarNode) and len(node.value) > MOST_CHARACTERS:
            raise _fault(f"a value has over {MOST_CHARACTERS:,} characters", node)
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, TypeError):
            raise _fault(f"this is no valid {node.tag.rpartition(':')[2]}", node) from None

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        """YAML would drop a repeated key's first value."""
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise _fault(f"{key.value} is set twice", key)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class SettingsLoader(StrictLoader):
    """No setting is a date, but a folder may be named after one, or look like a number: 2025, 2025_05."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            if key.value in FOLDER_KEYS:
                for folder in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if folder.tag in NUMBER_TAGS:
                        folder.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_mapping(node, deep)

    def construct_document(self, node: yaml.Node) -> Any:
        """Experiments may have names such as `off` and `0.10`, which YAML takes for False and 0.1."""
        for key, experiments in _entries(node):
            for name, _ in _entries(experiments) if key.value == "experiments" else ():
                if isinstance(name, yaml.ScalarNode) and name.value != "<<":
                    name.tag = self.DEFAULT_SCALAR_TAG
        return super().construct_document(node)


SettingsLoader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


def read_yaml(path: Path, loader: type[StrictLoader] = SettingsLoader) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = yaml.load(file, loader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold settings, such as `preset: demo`")
    return content


def require_bounded(content: object, source: str) -> None:
    """Takes YAML's nodes, or what they build. A few nested aliases can stand for billions of values."""
    values = [content]
    for value in values:
        parts = value.value if isinstance(value, yaml.Node) else value
        if isinstance(parts, Mapping | list | tuple):
            values.extend(parts.values() if isinstance(parts, Mapping) else parts)
        if len(values) > MOST_VALUES:
            raise InputError(f"{source}: holds over {MOST_VALUES:,} values, with its aliases written out")


def _entries(node: yaml.Node) -> list[tuple[yaml.Node, yaml.Node]]:
    return node.value if isinstance(node, yaml.MappingNode) else []


def _fault(problem: str, node: yaml.Node) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
