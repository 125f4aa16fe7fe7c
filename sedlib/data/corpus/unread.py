"""Why a file in the data folder is not read as labels."""

from pathlib import Path

from sedlib.config.labels import LabelOptions
from sedlib.data.corpus.findings import NOT_READ
from sedlib.data.labels import is_label_file, is_own_detections, looks_like_labels
from sedlib.util.folders import suffix_of

NEVER_BLANK = frozenset({".json", ".eaf", ".xlsx", ".xls", ".ods"})
"""Such a file without content is damaged, and does not say that nothing sounds."""
OWN_DETECTIONS = "sedlib's own detections, unedited"
NAMESAKE = "named after a recording, but in no label format"


def is_blank(file: Path) -> bool:
    if suffix_of(file.name) in NEVER_BLANK or not file.is_file() or file.stat().st_size >= 16:
        return False
    return not file.read_bytes().strip(b"\xef\xbb\xbf \t\r\n")


def is_unreadable_table(file: Path, options: LabelOptions) -> bool:
    return file.is_file() and not is_label_file(file, options) and looks_like_labels(file)


def why_unread(file: Path, has_recording: bool, options: LabelOptions) -> str | None:
    """A warning for a file that is not read. None for notes and the like."""
    if not file.is_file():
        return None
    if is_own_detections(file):
        return not_read(file, OWN_DETECTIONS)
    if is_unreadable_table(file, options):
        return not_read(file, "looks like labels, in no known layout; `sedlib convert` on it says why")
    if has_recording and not is_blank(file) and not is_label_file(file, options):
        return not_read(file, NAMESAKE)
    return None


def not_read(file: Path, cause: str) -> str:
    return f"{file}{NOT_READ}{cause}"
