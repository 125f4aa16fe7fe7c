"""How users' text is kept intact, and inert, in a table's cell."""

import re

_FORMULA = re.compile(r"'*[=+\-@\s]")
_PLAIN_ID = re.compile(r"-[\w./-]+", re.ASCII)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_TO_PICTURES = str.maketrans("\t\n\r", "␉␊␍")
_FROM_PICTURES = str.maketrans("␉␊␍", "\t\n\r")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def guard_name(name: str) -> str:
    """Like `guard`, but YouTube ids such as `-0aB_30_40.wav` stay, for other tools to match."""
    return name if _PLAIN_ID.fullmatch(name) else guard(name)


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def quote(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def to_field(text: str) -> str:
    """A field of a tab-separated table, quoted as pandas and spreadsheets expect."""
    return quote(text) if re.search(r'[\t\n\r"]', text) else text


def to_line_field(text: str) -> str:
    """A field for Raven and Audacity, which split at every tab and line break, quoted or not."""
    text = text.translate(_TO_PICTURES)
    return quote(text) if text.startswith('"') else text


def from_line_field(field: str) -> str:
    text = field[1:-1].replace('""', '"') if field.startswith('"') and _QUOTED.fullmatch(field) else field
    return text if text.isascii() else text.translate(_FROM_PICTURES)


def format_seconds(seconds: float) -> str:
    """At least milliseconds, at most nanoseconds, and never an exponent."""
    text = f"{seconds:.9f}"
    return text[:-6] + text[-6:].rstrip("0")
