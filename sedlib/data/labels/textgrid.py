"""Praat TextGrids, read by the optional package praatio."""

import re

from sedlib.data.labels.collector import Collector, Unreadable, require_size

_TIER_COUNT = re.compile(rb"<exists>\D*(\d{1,9})")
_ENTRY_COUNT = re.compile(
    rb'"(?:Interval|Text)Tier"(?s:.{1,999}?)"(?:\s+(?:xm\w\w ?= ?)?[-+.e\d]+){2}\s\D*(\d{1,9})'
)
_NEGATIVE_TIME = re.compile(rb"(?:xmin|number) ?= ?-[0.]*[1-9]")


def read(collector: Collector) -> None:
    collector.as_played = True
    try:
        from praatio import textgrid
        from praatio.utilities.errors import PraatioException
    except ImportError:
        raise Unreadable("reading a TextGrid needs the package praatio: pip install praatio") from None
    require_size(collector.path)
    try:
        grid = textgrid.openTextgrid(
            str(collector.path),
            includeEmptyIntervals=True,
            reportingMode="silence",
            duplicateNamesMode="rename",
        )
    except UnicodeError:
        raise Unreadable("neither UTF-8 nor UTF-16 text; save the file as UTF-8") from None
    except (PraatioException, AttributeError, LookupError, ValueError) as error:
        raise Unreadable(f"not a valid TextGrid: {' '.join(str(error).split())[:200]}") from None
    _check_parse(collector.path.read_bytes(), [len(tier.entries) for tier in grid.tiers])
    chosen = collector.option("tier")
    if chosen and chosen not in grid.tierNames:
        raise Unreadable(f"no tier {chosen!r}; the tiers are {', '.join(grid.tierNames)}")
    name = collector.audio_name
    for tier in [grid.getTier(chosen)] if chosen else grid.tiers:
        for *times, label in tier.entries:  # an interval has two times, a point has one
            if label.strip():
                collector.add(name, times[0], times[-1], label.strip())


def _check_parse(content: bytes, entry_counts: list[int]) -> None:
    """praatio stops without a word where a file is cut short, and drops minus signs."""
    content = content.replace(b"\0", b"")  # leaves the keywords and digits of UTF-16 too
    stated = [int(count) for count in _TIER_COUNT.findall(content)[:1] + _ENTRY_COUNT.findall(content)]
    if stated != [len(entry_counts), *entry_counts]:
        raise Unreadable("holds fewer or more entries than it states; cut short, or no final line break?")
    if negative := _NEGATIVE_TIME.search(content):
        raise Unreadable("has a negative time", content.count(b"\n", 0, negative.start()) + 1)


def refuse_binary(collector: Collector) -> None:
    raise Unreadable('a binary TextGrid; in Praat, use "Save as text file"')
