"""Finds the role of each column of a table, by its title and its cells, unless an option names it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from itertools import pairwise

from sedlib.data.labels import titles
from sedlib.data.labels.meanings import flag_of, is_plain_verdict, verdict_of
from sedlib.data.labels.names import is_recording_name, path_parts
from sedlib.data.labels.numbers import is_number, is_time, to_seconds
from sedlib.data.labels.table import Column, Table, column_key

NONE = "none"
"""As an option's value, it says that no column has the role."""
MAX_COUNT = 99
USUAL_TIMES = ("onset", "offset"), ("begintime", "endtime")
OPTIONS = {
    role: f"{role}_column"
    for role in ("recording", "start", "end", "length", "label", "score", "low", "high", "channel", "verdict")
}


@dataclass
class Roles:
    recording: Column | None = None
    start: Column | None = None
    end: Column | None = None
    length: Column | None = None
    label: Column | None = None
    score: Column | None = None
    low: Column | None = None
    high: Column | None = None
    channel: Column | None = None
    verdict: Column | None = None
    classes: Sequence[Column] = ()
    """In place of `label`: a column for each class."""

    @property
    def titles(self) -> dict[str, str]:
        columns = {field.name: getattr(self, field.name) for field in fields(self)}
        classes = ", ".join(column.title for column in columns.pop("classes"))
        named = {"class" if role == "label" else role: one.title for role, one in columns.items() if one}
        return named | ({"classes": classes} if classes else {})


def is_raven(keys: Sequence[str]) -> bool:
    return "begintime" in keys and ("endtime" in keys or "selection" in keys)


def is_name_list(keys: Sequence[str]) -> bool:
    return set(keys) - {"", "index"} == {"filename"}


def is_audioset(keys: Sequence[str]) -> bool:
    return {"segmentid", "starttime", "endtime", "label"}.issubset(keys)


def is_sonic_visualiser(keys: Sequence[str]) -> bool:
    pairs = ("time", "duration"), ("frame", "duration"), ("startframe", "endframe")
    return (
        "label" in keys and set(keys).isdisjoint(titles.RECORDING) and any(map(set(keys).issuperset, pairs))
    )


def find_roles(table: Table) -> Roles:
    return _Search(table).run()


class _Search:
    """Each step takes its columns out of `free`."""

    def __init__(self, table: Table) -> None:
        self.table, self.keys, self.option = table, table.keys, table.collector.option
        self.roles, self.free = Roles(), [column for column in table.columns if column.key]
        self.settled: set[str] = set()  # the roles that options decide

    def run(self) -> Roles:
        self._take_chosen()
        self._take("recording", self._recording)
        if is_name_list(self.keys):
            return self.roles
        self._take_times()
        self._take("score", lambda: self._numeric(self._titled(titles.SCORE)))
        self._take("channel", lambda: self._numeric(self._titled(titles.CHANNEL)))
        if self.roles.start:
            self._take("low", lambda: self._limit(titles.LOW, "low"))
            self._take("high", lambda: self._limit(titles.HIGH, "high"))
        self._take_classes()
        self._take("verdict", self._verdict)
        if not self.roles.start and "start" not in self.settled:
            self._require_no_times()
        self._require_enough()
        return self.roles

    def _take(self, role: str, find: Callable[[], Column | None]) -> None:
        if role not in self.settled and (column := find()):
            if self.keys.count(column.key) > 1:
                raise self.table.error(f"the column {column.title!r} appears twice")
            self._give(role, column)

    def _give(self, role: str, column: Column) -> None:
        setattr(self.roles, role, column)
        self.free = [other for other in self.free if other is not column]

    def _titled(self, keys: Sequence[str]) -> list[Column]:
        return sorted((c for c in self.free if c.key in keys), key=lambda column: keys.index(column.key))

    @staticmethod
    def _numeric(columns: Iterable[Column]) -> Column | None:
        return next((column for column in columns if column.holds_some(is_number)), None)

    def _limit(self, pattern: re.Pattern[str], word: str) -> Column | None:
        """`High Freq` comes before `Max Freq`, which in Raven is the loudest."""
        columns = [column for column in self.free if pattern.fullmatch(column.key)]
        return self._numeric(sorted(columns, key=lambda column: word not in column.key))

    def _one_of(self, columns: list[Column], what: str, role: str) -> Column | None:
        if any(column.cells != columns[0].cells for column in columns[1:]):
            doubt = " or ".join(column.title for column in self.table.columns if column in columns)
            raise self.table.error(f"{doubt} may hold {what}; set {OPTIONS[role]}")
        return columns[0] if columns else None

    # Options

    def _take_chosen(self) -> None:
        for role, option in OPTIONS.items():
            if not (chosen := self.option(option)):
                continue
            if column := self._column(chosen):
                self._give(role, column)
            elif chosen.casefold() != NONE:
                self._pass_over(option, chosen)
                continue
            self.settled.add(role)
        if self.settled & {"end", "length"} and (self.roles.end or self.roles.length):
            self.settled |= {"end", "length"}
        if (label := self.roles.label) and _is_few_shot(label):
            self.roles.label, self.roles.classes = None, [label]
        if chosen := self.option("class_columns"):
            self.roles.classes = [column for title in chosen if (column := self._column(title))]
            if not self.roles.classes:
                self._pass_over("class_columns", chosen[0])
            self.free = [column for column in self.free if column not in self.roles.classes]

    def _column(self, chosen: str) -> Column | None:
        """By its exact title, by its key, or by its number."""
        columns, key = self.table.columns, column_key(chosen)
        found = [c for c in columns if c.title == chosen] or [c for c in columns if key and c.key == key]
        found = found or [column for column in columns if str(column.index + 1) == chosen]
        return found[0] if found else None

    def _pass_over(self, option: str, chosen: str) -> None:
        """Options hold for all files of a project, which may be of several layouts."""
        has_fixed_titles = is_name_list(self.keys) or is_audioset(self.keys) or is_sonic_visualiser(self.keys)
        if has_fixed_titles or self.table.is_headless:
            return
        if option == "label_column":
            raise self.table.error(f"no column {chosen!r}")
        self.table.collector.warn(f"has no column {chosen!r}, so {option} does not apply")

    # The recording

    def _recording(self) -> Column | None:
        """File names come before ids."""
        named = self._titled(titles.RECORDING)
        if is_raven(self.keys):
            named = self._titled(("beginpath", "beginfile", *titles.RECORDING_FILE))
            return next((column for column in named if column.values), None)
        if self.table.is_headless or (named and named[0].key == "filename"):
            return next(iter(named), None)
        files = [c for c in self.free if c.key not in titles.CLASS and c.holds_mostly(is_recording_name)]
        if titled := [column for column in named if column in files]:
            return titled[0]
        files = [column for column in files if column.key not in titles.SOURCE]
        if len({tuple(path_parts(cell)[-1] for cell in column.sample) for column in files}) == 1:
            return files[0]
        if named and not files:
            return next((column for column in named if column.values), named[0])
        alike = files or [c for c in self.free if titles.LIKE_RECORDING.search(c.key)]
        alike = [column for column in alike if column.values or not self.table.lines]
        return self._one_of(alike, "the recordings", "recording")

    # Times

    def _take_times(self) -> None:
        roles = self.roles
        if "start" in self.settled and not roles.start:
            return
        self._take("start", lambda: self._time("start"))
        if not roles.start and (roles.length or self._time("length")):  # Kaleidoscope and Sonic Visualiser
            self._take("start", lambda: next(iter(self._titled(("offset", "frame"))), None))
            self._take("start", lambda: self._numeric(self._titled(("time",))))
        self._take("end", lambda: self._time("end"))
        if roles.start and not roles.end:
            self._take("length", lambda: self._time("length"))
        if roles.start and (roles.end or roles.length):
            if "start" not in self.settled and self._are_times_of_source():
                roles.start = roles.end = roles.length = None
                self.settled.add("start")
            return
        lone = roles.start or roles.end or self._moment()
        if lone and lone is not roles.end and self.option("point_seconds"):
            self._give("start", lone)
        elif lone and (lone.holds_some(is_time) or not lone.values):
            raise self.table.error(
                "times need two columns, such as onset and offset; set start_column, and end_column or "
                "length_column. For points in time set point_seconds, and for tags set start_column to none"
            )
        else:
            roles.start = roles.end = roles.length = None

    def _moment(self) -> Column | None:
        """A column with one time for each row. Beside a date or a place, a clock tells the time of day."""
        is_dated = any(key.startswith(("date", "lat")) for key in self.keys)
        columns = self._titled(("time", "timestamp", "seconds"))
        return next((one for one in columns if one.holds_some(is_number if is_dated else is_time)), None)

    def _time(self, role: str) -> Column | None:
        """Filled columns first, then the event's own, then by unit. A clock beside seconds repeats them."""
        ranked: dict[tuple[object, ...], list[Column]] = {}
        partner = self.roles.start and titles.time_title(self.roles.start.key)
        for column in self.free:
            if (title := titles.time_title(column.key)) and title.role == role:
                is_usual = any(column.key in pair and pair[0] in self.keys for pair in USUAL_TIMES)
                rank = (
                    not column.holds_some(is_time),
                    not title.is_plain,
                    bool(partner and partner.unit != title.unit),
                    titles.UNITS.index(title.unit or "seconds"),
                    not column.holds_some(is_number),
                    not is_usual,
                    column.key in ("offset", "dur"),
                )
                ranked.setdefault(rank, []).append(column)
        return self._one_of(ranked[min(ranked)], f"the {role}s", role) if ranked else None

    def _are_times_of_source(self) -> bool:
        """A table of clips, such as UrbanSound8K's, may tell where each was cut from a longer recording."""
        recording, start, end = self.roles.recording, self.roles.start, self.roles.end
        if (
            not (recording and start and end and recording.values)
            or "onset" in self.keys
            or is_audioset(self.keys)
        ):
            return False
        if recording.key == "slicefilename" or "positivelabels" in self.keys:
            return True
        spans = list(zip(recording.cells, start.cells, end.cells, strict=True))
        if len(set(spans)) > len(recording.values) or not any(map(to_seconds, start.sample)):
            return False
        if all(_is_excerpt(*span) for span in spans):
            return True
        if source := self._titled(titles.SOURCE):
            raise self.table.error(
                f"{start.title} may count from the start of {recording.title} or of {source[0].title}; "
                f"set start_column to {start.title} for events, or to none for tags"
            )
        return False

    def _require_no_times(self) -> None:
        """Times under unknown titles must not turn events into tags."""
        if self.roles.label and self.roles.label.key in ("eventlabels", "tags"):
            return
        others = [c for c in self.free if c.holds_mostly(is_time) and not titles.NOT_CLASS.fullmatch(c.key)]
        for first, second in pairwise(others):
            cells = first.sample + second.sample
            are_times = all((time := to_seconds(cell)) is not None and time >= 0 for cell in cells)
            are_ids = all(map(str.isdigit, cells)) and not all(map(_is_before, first.sample, second.sample))
            if second.index == first.index + 1 and are_times and not are_ids:
                raise self.table.error(
                    f"{first.title} and {second.title} may be times; set start_column, and end_column or "
                    "length_column. For tags set start_column to none"
                )

    # Classes

    def _take_classes(self) -> None:
        roles = self.roles
        if roles.classes or roles.label:
            return
        if self.option("one_class"):  # any column will do, to keep the rows that mark no class
            self._take("label", lambda: next(iter(self._titled(titles.CLASS + titles.OTHER_CLASS)), None))
        else:
            self._take("label", self._titled_class)
        if roles.label:
            return
        texts = [column for column in self.free if _is_free_text(column)]
        flags = self._flags()
        if len(flags) == 1 and texts and not _is_few_shot(flags[0]):
            raise self.table.error(
                f"{texts[0].title} may hold the classes, or {flags[0].title} may be one; "
                "set label_column or class_columns"
            )
        if flags:
            roles.classes, self.free = flags, [column for column in self.free if column not in flags]
        elif roles.start and not self.option("one_class"):
            self._take("label", lambda: self._one_of(texts, "the classes", "label"))
            if texts:
                remark = (
                    f"the classes are read from {texts[0].title}, its only text; label_column confirms it"
                )
                self.table.collector.warn(remark)

    def _require_enough(self) -> None:
        is_header_alone = self.roles.start and not self.table.lines
        if not (self.roles.label or self.roles.classes or self.option("one_class") or is_header_alone):
            raise self.table.error(
                "no column event_label, and no column seems to hold the classes; set label_column to "
                "name one, or one_class to give all rows one class"
            )
        if not (self.roles.recording or self.roles.start):
            raise self.table.error("no column of recordings or times; set recording_column or start_column")

    def _titled_class(self) -> Column | None:
        """The usual titles come first. Of columns that say the same, one with names comes before numbers."""
        usual = self._titled(titles.CLASS)
        if usual and (usual[0].key in ("eventlabel", "eventlabels") or self.table.is_headless):
            return usual[0]
        if "notatedpath" in self.keys or "sequence" in self.keys:  # crowsetta numbers its annotations
            usual = [column for column in usual if column.key != "annotation"]
        others = self._filled(titles.OTHER_CLASS)
        if not others and self.roles.start:
            others = self._filled(titles.CLASS_OF_TIMED_ROWS)
        candidates = [column for column in usual if column.values] or _with_words(others)
        if not candidates:
            return next(iter(usual + others), None)
        first = candidates[0]
        if is_raven(self.keys) or not all(_are_synonyms(first, column) for column in candidates):
            return self._one_of(candidates, "the classes", "label")
        return next((one for one in _with_words(candidates + others) if _are_synonyms(first, one)), first)

    def _filled(self, keys: Sequence[str]) -> list[Column]:
        """Not a column for one class that has such a name, as `bird` may be."""
        columns = self._titled(keys)
        return [one for one in columns if one.values and (one.key == "name" or not _is_flag(one))]

    def _flags(self) -> list[Column]:
        """A column for each class. Beside such columns, one of small counts is a class too."""
        columns = [column for column in self.free if not titles.NOT_CLASS.fullmatch(column.key)]
        if self.option("one_class"):
            return [column for column in columns if _is_few_shot(column)]
        if not any(map(_is_flag, columns)) or any(map(_holds_scores, columns)):
            return []
        return [column for column in columns if _is_flag(column) or _holds_counts(column)]

    # The verdict

    def _verdict(self) -> Column | None:
        if self.roles.classes:
            return None
        for column in self._titled(titles.VERDICT + titles.REJECTED):
            if any(map(verdict_of, column.values)):
                return column
        columns = self._titled(titles.MAYBE_VERDICT + titles.CHECKED)
        columns += [column for column in self.free if column.holds_some(is_plain_verdict)]
        return next((c for c in columns if c.values and all(map(verdict_of, c.values))), None)


def _is_excerpt(name: str, start: str, end: str) -> bool:
    """As AudioSet's are: ten seconds of a YouTube video, or named by its times, like a_30_40.wav."""
    if re.fullmatch(r"[\w-]{11}", name) and to_seconds(end) == (to_seconds(start) or 0) + 10:
        return True
    match = re.search(r"[_-](\d+(?:\.\d+)?)[_-](\d+(?:\.\d+)?)(\.[A-Za-z]\w+)?$", name)
    return bool(match and (float(match[1]), float(match[2])) == (to_seconds(start), to_seconds(end)))


def _is_before(first: str, second: str) -> bool:
    return (to_seconds(first) or 0) < (to_seconds(second) or 0)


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


def _is_few_shot(column: Column) -> bool:
    """As in DCASE's few-shot tables."""
    words = {value.upper() for value in column.values}
    return words <= {"POS", "NEG", "UNK"} and bool(words - {"UNK"})


def _holds_scores(column: Column) -> bool:
    numbers = [to_seconds(cell) for cell in column.sample]
    return all(n is not None and 0 <= n <= 1 for n in numbers) and any(n not in (0, 1) for n in numbers)


def _is_free_text(column: Column) -> bool:
    if titles.NOT_CLASS.fullmatch(column.key) or column.title.endswith(")") or _is_flag(column):
        return False
    return column.holds_some(lambda cell: not (is_time(cell) or is_recording_name(cell) or verdict_of(cell)))
