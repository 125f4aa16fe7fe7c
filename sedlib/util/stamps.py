"""Whether something has changed: stamps of files, which are quick, and hashes of content."""

import hashlib
import json
from pathlib import Path

HASH_CHARACTERS = 32


def stamp(path: Path, *, by_path: bool = False) -> str | None:
    """Differs after any write, since not even `cp -p` can set the change time back. None without a file.

    The file is known by its inode, which survives a move of its folder, or else `by_path`, which survives
    mounting a memory card again.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    identity = path.resolve() if by_path else f"{path.name}:{status.st_ino}"
    return f"{identity}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def digest(*parts: object) -> str:
    """Of JSON values. Journals and caches store these, so a value must keep its hash."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:HASH_CHARACTERS]


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
