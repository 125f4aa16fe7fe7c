"""Sonic Visualiser's region and box layers, as CSV or as SVL."""

from dataclasses import replace
from xml.parsers import expat

from sedlib.data.labels.collector import Collector, Unreadable, read_text
from sedlib.data.labels.dcase import NAME
from sedlib.data.labels.table import Start, Table, is_number, split_rows

REGION = ["time", "value", "duration", "label"]
BOX = ["start", "end", "low", "high", "label"]
TIME_COLUMNS = (("time", "duration"), ("frame", "duration"), ("startframe", "endframe"))


def is_header(start: Start) -> bool:
    keys = set(start.keys)
    return "label" in keys and keys.isdisjoint(NAME) and any(map(keys.issuperset, TIME_COLUMNS))


def is_first_row(start: Start) -> bool:
    return start.separator != " " and 3 <= len(start.cells) <= 5 and all(map(is_number, start.cells[:3]))


def read(text: str, header: Start, collector: Collector) -> None:
    collector.as_played = True
    table = Table.below(header, text, collector)
    first, second = next(pair for pair in TIME_COLUMNS if set(pair).issubset(table.keys))
    _add_events(
        table, first, second, _sample_rate(collector, "the times are in samples") if "frame" in first else 1
    )


def read_headless(text: str, first: Start, collector: Collector) -> None:
    """A row lacks its last field when the label is empty, so the longest row tells the layer's kind."""
    collector.as_played = True
    rows = split_rows(text, first.separator, first.line)
    longest = max((cells for _, cells in rows), key=len)
    if len(longest) <= 4 and all(map(is_number, longest)):
        raise Unreadable("rows of numbers only; add a header such as onset,offset,label", first.line)
    is_box = len(longest) > 4 and is_number(longest[3])
    table = Table(collector, replace(first, cells=BOX if is_box else REGION), rows)
    keys = ("start", "end") if is_box else ("time", "duration")
    if all(cell.isdigit() for key in keys for cell in table.texts(key)):
        header = ",".join(table.keys)
        rate = _sample_rate(collector, f"whole numbers may be samples; for seconds add the header {header}")
    else:
        rate = 1
    _add_events(table, *keys, rate)


def _sample_rate(collector: Collector, cause: str) -> float:
    if rate := collector.option("sample_rate"):
        return float(rate)
    raise Unreadable(f"{cause}; set sample_rate to read samples")


def _add_events(table: Table, first: str, second: str, rate: float) -> None:
    name = table.collector.audio_name
    for line, onset, end, label in zip(
        table.lines, *table.numbers(first, second), table.texts("label"), strict=True
    ):
        if onset is not None and end is not None:
            onset, end = onset / rate, round((end + onset * (second == "duration")) / rate, 9)
        table.collector.add(name, onset, end, label, line=line)


def read_svl(collector: Collector) -> None:
    collector.as_played = True
    name, parser, rate = collector.audio_name, expat.ParserCreate(), 0.0

    def on_element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal rate
        line = parser.CurrentLineNumber
        try:
            if tag == "model":
                rate = float(attributes["sampleRate"])
            elif tag == "point":
                start, length = float(attributes["frame"]), float(attributes.get("duration", 0))
                label = attributes.get("label", "").strip()
                collector.add(name, start / rate, (start + length) / rate, label, line=line)
        except (KeyError, ValueError, ZeroDivisionError):
            collector.fault("a model needs a sampleRate, and a point a frame and duration, as numbers", line)

    def on_entity(*_: object) -> None:
        raise Unreadable("declares an XML entity, which no layer file does", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EntityDeclHandler = on_element, on_entity
    try:
        parser.Parse(read_text(collector.path), True)
    except expat.ExpatError as error:
        raise Unreadable(f"not valid XML: {expat.ErrorString(error.code)}", error.lineno) from None
