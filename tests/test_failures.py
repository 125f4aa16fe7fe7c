"""Failures that are not the user's fault end with advice, and with earlier work intact."""

import errno

import pytest
import torch

from sedlib.errors import InputError, without_traceback
from sedlib.files import atomic
from sedlib.pipeline.devices import job_device


def test_a_full_disk_keeps_the_old_file(tmp_path, capsys):
    (path := tmp_path / "scores").write_text("old")
    with pytest.raises(SystemExit, match="2"), without_traceback(), atomic(path) as partial:
        partial.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert "free some space and run again" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_gpu_out_of_memory_names_the_setting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3,5")
    with pytest.raises(InputError, match=r"GPU 3 ran out of memory.*pack: 1"), job_device():
        raise torch.OutOfMemoryError
