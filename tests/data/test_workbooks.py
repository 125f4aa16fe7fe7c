"""Label tables in workbooks."""

import zipfile

import pytest
from data.test_label_roles import OWL

from sedlib.config.labels import LabelOptions
from sedlib.data.labels import (
    read_labels,
)
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError

TYPES = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def workbook(path, **sheets):
    """The least that Excel's format needs. Cells are given by their place."""

    def cell(place, value):
        content = f't="inlineStr"><is><t>{value}</t></is>' if isinstance(value, str) else f"><v>{value}</v>"
        return f'<row r="{place.lstrip("ABCDFX")}"><c r="{place}" {content}</c></row>'

    with zipfile.ZipFile(path, "w") as file:
        entries = "".join(f'<sheet name="{name}" sheetId="1" r:id="{name}"/>' for name in sheets)
        file.writestr("xl/workbook.xml", f'<workbook xmlns:r="r"><sheets>{entries}</sheets></workbook>')
        links = "".join(
            f'<Relationship Id="{name}" Type="{TYPES}/worksheet" Target="worksheets/{name}.xml"/>'
            for name in sheets
        )
        file.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        root = f'<Relationship Id="a" Type="{TYPES}/officeDocument" Target="xl/workbook.xml"/>'
        file.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        for name, cells in sheets.items():
            rows = "".join(cell(*item) for item in cells.items())
            file.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{rows}</sheetData></worksheet>"
            )
    return path


def sheet(*row):
    header = {"A2": "file", "B2": "start", "C2": "end", "D2": "label"}
    return header | dict(zip(("A3", "B3", "C3", "D3"), row, strict=True))


def test_workbooks(tmp_path, save):
    path, owl = tmp_path / "book.xlsx", sheet("x.wav", 1.5, 2.25, "owl")
    workbook(path, notes={"A1": "By Ann"}, north=owl, south=sheet("y.wav", 1, 2, 7))
    assert read_labels(tmp_path) == {"x.wav": Clip((OWL,)), "y.wav": Clip((Event(1, 2, "7"),))}
    workbook(path, ann=owl, bo=sheet("x.wav", 2, 1, "fox"))
    with pytest.raises(InputError, match=r"ann and bo both describe x\.wav; set sheet"):
        read_labels(path)
    assert read_labels(path, options=LabelOptions(sheet="ann")) == {"x.wav": Clip((OWL,))}
    with pytest.raises(InputError, match=r"xlsx:3: fox .* ends before it starts"):
        read_labels(path, options=LabelOptions(sheet="bo"))
    with pytest.raises(InputError, match="limit of 20,000,000 cells"):
        read_labels(workbook(path, far={"A1": 1, "XFD1048576": 1}))
    with pytest.raises(InputError, match="not a workbook"):
        read_labels(save("text", "book.xlsx"))
