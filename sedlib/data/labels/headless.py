"""Tables without a header: Audacity's, Sonic Visualiser's, TUT's and others. The cells give the titles."""

from dataclasses import replace
from itertools import pairwise

from sedlib.data.labels.collector import Collector, Unreadable
from sedlib.data.labels.names import is_recording_name
from sedlib.data.labels.numbers import is_number, is_time, to_seconds
from sedlib.data.labels.table import SAMPLE_ROWS, Row, Start, Table, split_rows

TRACK = ["start", "end", "label"]
REGION = ["time", "value", "duration", "label"]
BOX = ["start", "end", "low", "high", "label"]
BAND_LINE = "\\"


def starts_with_times(start: Start) -> bool:
    """Two times and a label, or Sonic Visualiser's three numbers."""
    cells = start.filled
    if len(cells) < 2 or not all(map(is_time, start.cells[:2])):
        return False
    if len(cells) > 2 and not is_time(cells[2]):
        return True
    return (start.separator == "\t" and len(cells) <= 3) or (
        start.separator != " " and 3 <= len(start.cells) <= 5
    )


def starts_with_name(start: Start) -> bool:
    """A recording with times, or an audio file with its tags."""
    first, *rest = map(str.strip, start.cells)
    if not first or is_time(first) or not any(rest):
        return False
    has_times = any(is_time(a) and is_time(b) for a, b in pairwise(rest))
    if is_recording_name(first):
        are_tags = start.separator != " " and len(rest) <= 2 and not any(map(is_time, rest))
        return has_times or (are_tags and (start.separator == "\t" or len(rest[0].split()) == 1))
    return has_times and start.separator != " " and not is_time([cell for cell in rest if cell][-1])


def table_from(text: str, first: Start, collector: Collector) -> Table:
    rows = split_rows(text, first.separator, first.line, by_line=True)
    if starts_with_name(first) and not any(is_time(cells[0]) for _, cells in rows[:SAMPLE_ROWS]):
        titles = _titles_after_name([cells for _, cells in rows], collector)
    else:
        collector.as_played = True
        titles, rows = _editors_layout(rows, first, collector)
    return Table(collector, replace(first, cells=titles), rows, is_headless=True)


def _editors_layout(rows: list[Row], first: Start, collector: Collector) -> tuple[list[str], list[Row]]:
    timed = [_trimmed(cells) for _, cells in rows if len(cells) > 1 and all(map(is_time, cells[:2]))]
    longest = max(timed, key=len, default=[])
    if first.separator == " ":
        return TRACK, [
            (line, [*cells[:2], " ".join(cells[2:])]) for line, cells in rows if cells[0] != BAND_LINE
        ]
    is_track = first.separator == "\t" and len(longest) <= 3
    if not is_track and len(longest) > 2 and all(is_time(cells[2]) for cells in timed if cells[2:]):
        if len(longest) <= 4 and all(map(is_time, longest)) and not _has_options(collector):
            raise Unreadable(
                "rows of numbers only; add a header such as onset,offset,label, or give the numbers of the "
                "columns as start_column, end_column and label_column",
                first.line,
            )
        if all(_is_span(*cells[:3]) for cells in timed if cells[2:]):
            return ["start", "end", "length", "label"], rows
        return BOX if len(longest) > 4 and is_number(longest[3]) else REGION, rows
    if not _has_options(collector) and sum(_is_reversed(*cells[:2]) for cells in timed) * 2 > max(
        len(timed), 2
    ):
        raise Unreadable("most rows end before they start; for lengths, set length_column to 2", first.line)
    titles = list(TRACK)
    if len(longest) > 3 and all(is_number(cells[3]) for cells in timed if cells[3:]):  # as BirdNET writes
        titles.append("score")
    if first.separator == "\t" and all(len(cells) == len(longest) for cells in timed):
        titles += [""] * (len(longest) - len(titles))
    return _with_bands(titles, rows)


def _with_bands(titles: list[str], rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Audacity puts a label's frequencies on the next line. -1 stands for a limit that is not set."""
    if not any(cells[0].strip() == BAND_LINE for _, cells in rows):
        return titles, rows
    joined: list[Row] = []
    for line, cells in rows:
        if cells[0].strip() != BAND_LINE:
            joined.append((line, cells))
        elif joined and len(above := _trimmed(joined[-1][1])) <= len(titles):
            joined[-1] = joined[-1][0], [*above, *[""] * (len(titles) - len(above)), *cells[1:3]]
    return [*titles, "low", "high"], joined


def _titles_after_name(rows: list[list[str]], collector: Collector) -> list[str]:
    """The first times are the start and the end, and the class follows them, or else stands before them."""
    width = max(map(len, rows))
    timed = (cells for cells in rows if any(is_time(a) and is_time(b) for a, b in pairwise(cells[1:])))
    if not (cells := max(timed, key=lambda cells: len(_trimmed(cells)), default=None)):
        collector.warn("has no header; its second column is read as tags")
        return ["filename", "labels", *[""] * (width - 2)]
    cells = _trimmed(cells)
    start = next(index for index in range(1, len(cells)) if all(map(is_time, cells[index : index + 2])))
    after = next((index for index in range(start, len(cells)) if not is_time(cells[index])), len(cells))
    times = [to_seconds(cell) for cell in cells[start:after]]
    is_repeated = len(times) > 3 and times[0] == times[1]  # ELAN writes each time in several styles
    end = start + (next((i for i, time in enumerate(times) if time != times[0]), 1) if is_repeated else 1)
    titles = [""] * width
    titles[start], titles[end] = "start", "end"
    is_elan = not is_recording_name(cells[0]) and (
        is_repeated or not cells[1].strip() or _is_span(*cells[start:after][:3])
    )
    if is_elan:  # whose first column is the tier
        collector.as_played = True
    else:
        titles[0] = "filename"
    if after < len(cells):
        titles[after] = "label"
        if after + 2 == len(cells) and is_number(cells[-1]) and "." in cells[-1]:
            titles[after + 1] = "score"
    elif start > 1:
        titles[start - 1] = "label"
    elif after - start == 3:  # classes that are numbers
        titles[after - 1] = "label"
    return titles


def _trimmed(cells: list[str]) -> list[str]:
    filled = [index for index, cell in enumerate(cells) if cell.strip()]
    return cells[: filled[-1] + 1] if filled else []


def _has_options(collector: Collector) -> bool:
    return any(collector.option(name) for name in ("start_column", "end_column", "length_column"))


def _is_reversed(start: str, end: str) -> bool:
    return (to_seconds(end) or 0) < (to_seconds(start) or 0)


def _is_span(*cells: str) -> bool:
    """Whether they are a start, an end and the length between them."""
    if len(cells) != 3:
        return False
    start, end, length = (to_seconds(cell) or 0 for cell in cells)
    return length > 0 and abs(end - start - length) < 0.0015
