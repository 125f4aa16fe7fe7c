"""Finds the columns that hold a table's classes."""

from collections.abc import Sequence

from sedlib.data.labels import titles
from sedlib.data.labels.layouts import is_raven
from sedlib.data.labels.meanings import flag_of, verdict_of
from sedlib.data.labels.names import is_recording_name
from sedlib.data.labels.numbers import is_number, is_time, to_seconds
from sedlib.data.labels.roles import Search
from sedlib.data.labels.table import Column
from sedlib.data.labels.verdicts import judges

MAX_COUNT = 99


def take_classes(search: Search) -> None:
    roles = search.roles
    if roles.classes or roles.label:
        return
    if search.option("one_class"):  # any column will do, to keep the rows that mark no class
        search.take("label", lambda: next(iter(search.titled(titles.CLASS + titles.OTHER_CLASS)), None))
    else:
        search.take("label", lambda: _titled_class(search))
    if roles.label:
        return
    texts = [column for column in search.free if _is_free_text(column)]
    flags = _flags(search)
    if len(flags) == 1 and texts and not is_few_shot(flags[0]):
        raise search.table.error(
            f"{texts[0].title} may hold the classes, or {flags[0].title} may be one; "
            "set label_column or class_columns"
        )
    if flags:
        roles.classes, search.free = flags, [column for column in search.free if column not in flags]
    elif roles.start and not search.option("one_class"):
        search.take("label", lambda: search.one_of(texts, "the classes", "label"))
        if texts:
            remark = f"the classes are read from {texts[0].title}, its only text; label_column confirms it"
            search.table.collector.warn(remark)


def _titled_class(search: Search) -> Column | None:
    """The usual titles come first. Of columns that say the same, one with names comes before numbers."""
    usual = search.titled(titles.CLASS)
    if usual and (usual[0].key in ("eventlabel", "eventlabels") or search.table.is_headless):
        return usual[0]
    if "secondarylabels" in search.keys and (primary := search.titled(("primarylabel",))):
        return primary[0]
    if "notatedpath" in search.keys or "sequence" in search.keys:  # crowsetta numbers its annotations
        usual = [column for column in usual if column.key != "annotation"]
    others = _filled(search, titles.OTHER_CLASS)
    if not others and search.roles.start:
        others = _filled(search, titles.CLASS_OF_TIMED_ROWS)
    usual = [one for one in usual if not any(judges(one, other) for other in _with_words(usual + others))]
    candidates = [column for column in usual if column.values] or _with_words(others)
    if not candidates:
        return next(iter(usual + others), None)
    first = candidates[0]
    if is_raven(search.keys) or not all(_are_synonyms(first, column) for column in candidates):
        return search.one_of(candidates, "the classes", "label")
    return next((one for one in _with_words(candidates + others) if _are_synonyms(first, one)), first)


def _filled(search: Search, keys: Sequence[str]) -> list[Column]:
    """Not a column for one class that has such a name, as `bird` may be."""
    columns = search.titled(keys)
    return [one for one in columns if one.values and (one.key == "name" or not _is_flag(one))]


def _flags(search: Search) -> list[Column]:
    """A column for each class. Beside such columns, one of small counts is a class too."""
    columns = [column for column in search.free if not _is_about_the_row(column)]
    if search.option("one_class"):
        return [column for column in columns if is_few_shot(column)]
    if not any(map(_is_flag, columns)) or any(map(_holds_scores, columns)):
        return []
    return [column for column in columns if _is_flag(column) or _holds_counts(column)]


def further_classes(search: Search, label: Column) -> list[Column]:
    """`species2` beside `species`, or BirdCLEF's secondary labels."""
    if label.key in ("species", "species1") and (more := search.titled(titles.FURTHER_SPECIES)):
        return more
    return [] if search.roles.start else search.titled(("secondarylabels",))


def _are_synonyms(first: Column, second: Column) -> bool:
    """Whether they divide the rows alike, as a species' name and its code do."""
    if first is second:
        return True
    return (
        len(set(zip(first.cells, second.cells, strict=True))) == len({*first.cells}) == len({*second.cells})
    )


def _with_words(columns: list[Column]) -> list[Column]:
    return [column for column in columns if not column.holds_mostly(is_number)]


def _is_flag(column: Column) -> bool:
    """Mostly, so that a slip in one cell is reported, and does not hide the class."""
    return column.holds_mostly(lambda cell: bool(flag_of(cell))) and not _holds_other_numbers(column)


def _holds_other_numbers(column: Column) -> bool:
    return any(is_number(cell) and not flag_of(cell) for cell in column.values)


def _holds_counts(column: Column) -> bool:
    numbers = set(map(to_seconds, column.values))
    return 0 in numbers and numbers <= set(range(MAX_COUNT + 1))


def is_few_shot(column: Column) -> bool:
    """As in DCASE's few-shot tables."""
    words = {value.upper() for value in column.values}
    return words <= {"POS", "NEG", "UNK"} and bool(words - {"UNK"})


def _holds_scores(column: Column) -> bool:
    numbers = [to_seconds(cell) for cell in column.sample]
    return all(n is not None and 0 <= n <= 1 for n in numbers) and any(n not in (0, 1) for n in numbers)


def _is_about_the_row(column: Column) -> bool:
    title = titles.time_title(column.key)
    return bool(titles.NOT_CLASS.fullmatch(column.key) or (title and title.role == "length"))


def _is_free_text(column: Column) -> bool:
    if _is_about_the_row(column) or column.title.endswith(")") or _is_flag(column):
        return False
    return column.holds_some(lambda cell: not (is_time(cell) or is_recording_name(cell) or verdict_of(cell)))
