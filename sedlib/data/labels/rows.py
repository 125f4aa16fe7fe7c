"""The one reader of tables: turns rows into events, stretches and tags by the roles of their columns."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sedlib.data.labels import audioset, raven, titles
from sedlib.data.labels.collector import Row, band_between
from sedlib.data.labels.columns import find_roles
from sedlib.data.labels.layouts import is_audioset, is_name_list, is_raven, is_sonic_visualiser
from sedlib.data.labels.meanings import ABSENT, NEGATION, Kind, flag_of, meaning, verdict_of
from sedlib.data.labels.names import is_recording_name, path_parts
from sedlib.data.labels.numbers import may_be_thousands, to_number
from sedlib.data.labels.roles import Roles
from sedlib.data.labels.table import MISSING, Column, Table
from sedlib.data.labels.times import read_times
from sedlib.data.labels.verdicts import read_verdicts
from sedlib.data.records import ANY

Band = tuple[float, float]
Cells = tuple[str, float | None, float | None, str, float | None, int, Band | None, int | None, Kind]
"""A `Row` as a plain tuple, which is quicker to make."""
MAX_KHZ = 300
NOTHING = "\0"
"""In place of a label: the row only names its recording."""
NO_TAGS = ("-", "none", "None", "NONE")
_WHOLE = re.compile(r"(\d{1,4})([.,]0*)?")


def read_table(table: Table) -> None:
    collector, keys = table.collector, table.keys
    collector.as_played |= is_raven(keys) or is_sonic_visualiser(keys)
    roles = find_roles(table)
    collector.columns = roles.titles
    if not table.lines and (not roles.recording or is_raven(keys)):
        collector.add_clip(collector.audio_name)
        return
    labels = _labels(table, roles)
    verdicts = read_verdicts(table, roles.verdict)
    onsets, offsets = read_times(table, roles, _open_ended(roles, labels, verdicts))
    names = _names(table, roles)
    scores, bands, channels = _scores(table, roles), _bands(table, roles), _channels(table, roles)
    rows: Iterable[Cells] = zip(
        names, onsets, offsets, labels, scores, table.lines, bands, channels, verdicts, strict=True
    )
    if is_raven(keys):
        rows = raven.selections(table, map(Row._make, rows))
    elif roles.recording and (nameless := _nameless_lines(table, roles.recording, names, labels)):
        rows = (row for row in map(Row._make, rows) if row.line not in nameless)
    if roles.classes:
        rows = _by_class(table, roles.classes, map(Row._make, rows))
    elif roles.start and roles.label and (roles.further or roles.label.key in titles.CLASS_LISTS):
        rows = (row._replace(label=one) for row in map(Row._make, rows) for one in _tags(row.label) or [""])
    _add(table, roles, rows)
    if is_audioset(keys) and roles.verdict:
        audioset.join_frames(collector)


def _add(table: Table, roles: Roles, rows: Iterable[Cells]) -> None:
    collector, is_das = table.collector, _is_das(table)
    for name, onset, offset, label, score, line, band, channel, verdict in rows:
        if label == NOTHING or (is_das and onset is None):  # DAS lists its unused classes so
            collector.add_clip(name)
        elif onset is not None or offset is not None or line in collector.faulty_lines:
            collector.add(name, onset, offset, label, score, line, band, channel, verdict)
        else:
            collector.add_clip(name)
            for tag in _untimed(table, roles, label):
                collector.add_untimed(name, tag, verdict)


def _untimed(table: Table, roles: Roles, label: str) -> list[str]:
    if label:
        return [label] if roles.start or roles.classes else _tags(label)
    needs_class = table.collector.option("one_class") and not (roles.label or roles.start)
    return [""] if needs_class and not is_name_list(table.keys) else []


def _is_das(table: Table) -> bool:
    return {"name", "start", "stop"}.issubset(table.keys)


def _is_kaleidoscope(table: Table) -> bool:
    return "infile" in table.keys


def _tags(cell: str) -> list[str]:
    """Joined by commas, or else by semicolons or bars; or a list as Python prints it."""
    if "[" in cell:
        cell = re.sub(r"""\[\s*['"]|['"]\s*\]|['"]\s*,\s*['"]|\[\]""", ",", cell)
    return list(filter(None, map(str.strip, re.split("," if "," in cell else "[;|]", cell))))


def _names(table: Table, roles: Roles) -> list[str]:
    if is_raven(table.keys):
        return raven.names(table, roles.recording)
    if not roles.recording:
        return [table.collector.audio_name] * len(table.lines)
    names = roles.recording.cells
    if is_audioset(table.keys):
        return [name and f"{name}.wav" for name in names]
    if roles.recording.key == "infile":  # Kaleidoscope's folders count only to tell equal names apart
        paths = ["/".join(path_parts(f"{a}/{b}")) for a, b in zip(table.texts("folder"), names, strict=True)]
        return paths if len(set(paths)) > len(set(names)) else names
    return names


def _nameless_lines(table: Table, column: Column, names: list[str], labels: list[str]) -> set[int]:
    """Reports them. Totals, notes and rows typed with spaces must not pass for clips without events."""
    lines = set()
    for name, label, line in zip(names, labels, table.lines, strict=True):
        if not (name and label) and (cause := why_no_name(name, column)):
            table.collector.fault(cause, line)
            lines.add(line)
    return lines


def why_no_name(name: str, column: Column) -> str | None:
    if not name:
        return "the file name is empty"
    if is_recording_name(name) or not (column.has_recording_names or len(name.split()) > 1):
        return None
    return f"{name[:80]!r} is not an audio file's name; fields are split at {column.separator!r}"


def _labels(table: Table, roles: Roles) -> list[str]:
    if not (column := roles.label):
        return [""] * len(table.lines)
    if is_audioset(table.keys):  # a frame that is not present says no more than a gap
        pairs = zip(audioset.display_names(table, column.cells), table.texts("present"), strict=True)
        return [NOTHING if verdict_of(state) == "absent" else label for label, state in pairs]
    labels = column.cells
    if special := _special_labels(table, roles, column):
        labels = [special.get(label, label) for label in labels]
    if roles.verdict and ABSENT in roles.verdict.values:
        pairs = zip(labels, roles.verdict.cells, strict=True)
        labels = [label.removeprefix(NEGATION) if verdict == ABSENT else label for label, verdict in pairs]
    for further in roles.further:
        pairs = zip(labels, further.cells, strict=True)
        labels = [f"{label},{more}" if more and more not in MISSING else label for label, more in pairs]
    return labels


def _special_labels(table: Table, roles: Roles, column: Column) -> dict[str, str]:
    """The column's words for no label, and what they stand for. In a DCASE table a class has any name."""
    special: dict[str, str] = {}
    lacks_times = roles.start and roles.start.lacks_some
    if lacks_times or not (column.key == "eventlabel" or table.collector.as_played):
        special |= dict.fromkeys(MISSING - {"None"}, "")
    if not (roles.start or column.key.startswith("eventlabel")):
        special |= dict.fromkeys(NO_TAGS, "")
    if column.key in titles.BIRDNET_CLASS:
        special["nocall"] = NOTHING
    if _is_kaleidoscope(table):
        special |= {"NoID": ANY, "NOID": ANY}
    return {word: label for word, label in special.items() if word in column.values}


def _open_ended(roles: Roles, labels: list[str], verdicts: list[Kind]) -> list[int]:
    if not (roles.end and "inf" in roles.end.cells):
        return []
    rows = (row for row, cell in enumerate(roles.end.cells) if cell == "inf")
    return [row for row in rows if verdicts[row] != "events" or meaning(labels[row])[0] != "events"]


def _scores(table: Table, roles: Roles) -> Sequence[float | None]:
    if not (column := roles.score):
        return [None] * len(table.lines)
    if column.lacks_some:
        column.cells[:] = ["" if cell in MISSING else cell for cell in column.cells]
    if column.holds_some(lambda cell: cell.endswith("%")):
        column.cells[:] = [re.sub(r"\s*%$", "e-2", cell) for cell in column.cells]
    return table.parse(column)[0]


def _bands(table: Table, roles: Roles) -> Sequence[Band | None]:
    """A limit that is no number gives no band: it is only an aid."""
    if not (roles.low and roles.high):
        return [None] * len(table.lines)
    is_in_khz = roles.low.key.endswith("khz") or "soundfiles" in table.keys  # as warbleR's tables are
    if _is_kaleidoscope(table):  # kilohertz for bats, hertz for other sounds
        is_in_khz = all((to_number(cell) or 0) < MAX_KHZ for cell in roles.high.sample)
    decimal_marks = set("".join(roles.start.sample if roles.start else ())) & {".", ","}
    limits = {}
    for cell in roles.low.values | roles.high.values:
        digits = cell.rstrip("kHhz ")
        if may_be_thousands(digits) and decimal_marks and digits[-4] not in decimal_marks:
            digits = digits.replace(digits[-4], "")
        if (number := to_number(digits)) is not None:
            limits[cell] = round(number * (1000 if is_in_khz or cell.endswith("kHz") else 1), 6)
    pairs = zip(roles.low.cells, roles.high.cells, strict=True)
    return [band_between(limits.get(low), limits.get(high)) for low, high in pairs]


def _channels(table: Table, roles: Roles) -> Sequence[int | None]:
    """Counted from 1, unless the table has a channel 0 or is by a program that counts so."""
    if not roles.channel:
        return [None] * len(table.lines)
    numbers = {cell: int(match[1]) for cell in roles.channel.values if (match := _WHOLE.fullmatch(cell))}
    from_zero = 0 in numbers.values() or _is_kaleidoscope(table) or _is_das(table)
    return [numbers[cell] + from_zero if cell in numbers else None for cell in roles.channel.cells]


def _by_class(table: Table, columns: Sequence[Column], rows: Iterable[Row]) -> Iterator[Row]:
    """A row for each class that a row marks as present or uncertain."""
    index_of = {line: index for index, line in enumerate(table.lines)}
    for row in rows:
        yield row._replace(label=NOTHING)
        for column in columns:
            cell = column.cells[index_of[row.line]]
            kind = flag_of(cell, counts=True) if cell else "absent"
            if not kind:
                table.collector.fault(
                    f"{column.title} {cell[:40]!r} is none of 1, 0, POS, NEG and UNK", row.line
                )
            elif kind != "absent":
                yield row._replace(label=column.title, verdict=kind)
