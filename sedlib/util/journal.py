"""A hidden file beside an output, which remembers finished recordings and what was written."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from sedlib.util.files import naming_a_full_disk
from sedlib.util.stamps import digest


def written_key(output: Path, sha256: str) -> str:
    """By name and content, so that an output is still known when its folder is moved or copied."""
    return digest(output.name, sha256)


class Journal:
    """JSON values by key. Lines are only appended, so an interruption loses at most the last one."""

    def __init__(self, path: Path | None) -> None:
        """Without a path, nothing is remembered."""
        self.path = path
        self.entries: dict[str, Any] = {}
        if path and path.exists():
            with path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):
                        key, value, check = json.loads(line)
                        if check == digest(key, value):
                            self.entries[key] = value

    @classmethod
    def beside(cls, output: Path) -> "Journal":
        return cls(cls.path_for(output))

    @staticmethod
    def path_for(output: Path) -> Path:
        output = output.absolute()
        return output.parent / f".{output.name[:100]}.journal"

    def add(self, key: str, value: Any) -> None:
        if self.path and self.entries.get(key) != value:
            self.entries[key] = value
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with naming_a_full_disk(self.path), self.path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps([key, value, digest(key, value)]))
