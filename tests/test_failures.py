"""Failures that are not the user's fault end with advice, and with earlier work intact."""

import errno

import pytest

from sedlib.util.errors import without_traceback
from sedlib.util.files import atomic


def test_a_full_disk_keeps_the_old_file(tmp_path, capsys):
    (path := tmp_path / "scores").write_text("old")
    with pytest.raises(SystemExit, match="2"), without_traceback(), atomic(path) as partial:
        partial.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert "free some space and run again" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
