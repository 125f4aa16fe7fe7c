"""Excel and OpenDocument workbooks, whose sheets are then read like any other table."""

import re
import zipfile
import zlib
from pathlib import Path

from sedlib.data.labels.collector import MAX_BYTES, Collector, Unreadable, require_size
from sedlib.util.files import format_rows

SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods"})
MAX_CELLS = 20_000_000
_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>]*(?<!/)>')


def sheets(path: Path) -> dict[str, str]:
    """The text of each sheet, with a line for each row."""
    from python_calamine import CalamineError, CalamineWorkbook

    require_size(path)
    try:
        _require_room(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            rows = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                for name in book.sheet_names
            }
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise Unreadable(f"not a workbook that can be read, or one with a password ({error})") from None
    return {name: format_rows(map(_text, row) for row in sheet) for name, sheet in rows.items()}


def chosen_sheets(collector: Collector) -> dict[str, str]:
    texts, chosen = sheets(collector.path), collector.option("sheet")
    if chosen and chosen not in texts:
        raise Unreadable(f"no sheet {chosen!r}; the sheets are {', '.join(texts)}")
    return {chosen: texts[chosen]} if chosen else texts


def _text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return " ".join(str(cell).splitlines())


def _require_room(path: Path) -> None:
    """A small file may unpack to a huge one, and a sheet takes memory for all cells up to its last."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise Unreadable(f"unpacks to more than the limit of {MAX_BYTES >> 20} MB for a label file")
        for name in archive.namelist():
            if "worksheets/" in name and (cells := _CELL.findall(archive.read(name))):
                letters = max({letters for letters, _ in cells}, key=lambda letters: (len(letters), letters))
                width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
                if width * max(int(row) for _, row in cells) > MAX_CELLS:
                    raise Unreadable(f"a sheet spans more than the limit of {MAX_CELLS:,} cells")
