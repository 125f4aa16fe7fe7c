"""Praat TextGrids, read by the optional package praatio."""

from sedlib.data.labels.collector import Collector, Unreadable


def read(collector: Collector) -> None:
    try:
        from praatio import textgrid
        from praatio.utilities.errors import PraatioException
    except ImportError:
        raise Unreadable("reading a TextGrid needs the package praatio: pip install praatio") from None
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
    chosen = collector.option("tier")
    if chosen and chosen not in grid.tierNames:
        raise Unreadable(f"no tier {chosen!r}; the tiers are {', '.join(grid.tierNames)}")
    name = collector.audio_name
    for tier in [grid.getTier(chosen)] if chosen else grid.tiers:
        for *times, label in tier.entries:  # an interval has two times, a point has one
            if label.strip():
                collector.add(name, times[0], times[-1], label.strip())


def refuse_binary(collector: Collector) -> None:
    raise Unreadable('a binary TextGrid; in Praat, use "Save as text file"')
