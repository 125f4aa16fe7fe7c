"""How users' text is kept intact, and inert, in a table's cell."""

import csv
import re
from contextlib import suppress

from sedlib.util.files import quote

_FORMULA = re.compile(r"'*[=+\-@\s]")
_PLAIN_ID = re.compile(r"-[\w./-]+", re.ASCII)
_TO_PICTURES = str.maketrans("\t\n\r", "␉␊␍")
_FROM_PICTURES = str.maketrans("␉␊␍", "\t\n\r")


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def escape_name(name: str) -> str:
    """Like `escape`, but YouTube ids such as `-0aB_30_40.wav` stay, for other tools to match."""
    return name if _PLAIN_ID.fullmatch(name) else escape(name)


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def to_line_field(text: str) -> str:
    """A field for Raven and Audacity, which split at every tab and line break, quoted or not."""
    text = text.translate(_TO_PICTURES)
    return quote(text) if text.startswith('"') else text


def split_line(line: str) -> list[str]:
    """Undo `to_line_field`, or a spreadsheet's quoting. Quotes that do not pair up are text."""
    fields = line.rstrip("\r\n").split("\t")
    if '"' in line:
        with suppress(csv.Error):
            fields = next(csv.reader([line], delimiter="\t", strict=True))
    return fields if line.isascii() else [field.translate(_FROM_PICTURES) for field in fields]


def format_seconds(seconds: float) -> str:
    """At least milliseconds, at most nanoseconds, and never an exponent."""
    text = f"{seconds:.9f}"
    return text[:-6] + text[-6:].rstrip("0")
