"""An output of commit 99af728 stays replaceable until it is edited, wherever its folder is moved."""

import pytest

from sedlib.outputs.destination import Destination
from sedlib.util.errors import InputError

TABLE = """\
filename\tonset\toffset\tevent_label\tscore
recording.flac\t1.040\t1.640\talarm\t0.598722517490387
recording.flac\t1.040\t1.560\tbird\t0.251577764749527
recording.flac\t1.040\t1.640\trattle\t0.4683211147785187
recording.flac\t1.400\t1.520\tsteam\t0.49366867542266846
recording.flac\t2.040\t3.080\tengine\t0.4588289260864258
recording.flac\t2.920\t2.960\talarm\t0.2705133557319641
"""
JOURNAL = '\n["6bd594d4daf7956bb39d9877f4139c64", "written", "4400d6632522fc010ad425a421c777ef"]'


def test_an_unedited_output_is_still_ours(tmp_path):
    output = tmp_path / "found.tsv"
    (tmp_path / ".found.tsv.journal").write_text(JOURNAL)
    output.write_text(TABLE.replace("bird", "owl"))
    with pytest.raises(InputError, match="not an unedited output"):
        Destination(str(output), "dcase", [], (0, 8000))
    output.write_text(TABLE)
    Destination(str(output), "dcase", [], (0, 8000)).write({}, {}, {})
    assert output.read_text() == "filename\tonset\toffset\tevent_label\tscore\n"
