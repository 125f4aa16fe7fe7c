"""What a command may write over. Each rule is checked before anything is written."""

from collections.abc import Callable
from pathlib import Path

from sedlib.util.errors import InputError
from sedlib.util.folders import is_audio_name, suffix_of


def require_new(path: Path, advice: str) -> None:
    if path.exists() or path.is_symlink():
        raise InputError(f"{path}: already exists; {advice}")


def require_empty_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder}: exists already; name a new or empty folder")


def require_folder(folder: Path, content: str) -> None:
    """A folder that may be new. `content` is a plural, such as "scores"."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, but {content} need a folder")


def require_outside(output: Path, folder: Path, why: str) -> None:
    if output.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{output}: lies in {folder}, {why}")


def require_other_file(output: Path, source: Path) -> None:
    if output.is_file() and source.exists() and output.samefile(source):
        raise InputError(f"{output}: is the input; write to another file")


def require_replaceable(path: Path, is_ours: Callable[[Path], bool], refusal: str) -> None:
    """A file may be replaced if it is empty or the command vouches for it. A recording never is."""
    if is_audio_name(path.name):
        raise InputError(f"{path}: is named like a recording; write to a file with another suffix")
    if not path.exists():
        return
    if not path.is_file():
        raise InputError(
            f"{path}: is {'a folder' if path.is_dir() else 'no regular file'}; name the file to write"
        )
    is_placeholder = path.stat().st_size == 0 and suffix_of(path.name) != ".txt"  # an empty track is a label
    if not (is_placeholder or is_ours(path)):
        raise InputError(f"{path}: {refusal}")
