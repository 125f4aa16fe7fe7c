import sys

import pytest
import soundfile
from stand_ins import RATE, render
from tone_detector import tone_detector

from sedlib.cli import main
from sedlib.data.records import Clip, Event


@pytest.fixture(scope="session")
def detector():
    return tone_detector()


@pytest.fixture
def record():
    """Write a recording with a tone for each (onset, offset, label)."""

    def record(path, *events, seconds=6):
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, render(Clip(tuple(Event(*one) for one in events)), seconds) / 2, RATE)
        return path

    return record


@pytest.fixture
def sedlib(detector, tmp_path, monkeypatch, capsys):
    """Run a command in `tmp_path`, beside `model/detector.sed`. Returns its status, output and errors."""
    detector.save(tmp_path / "model/detector.sed")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sedlib.util.memory.tune_memory", lambda: None)

    def sedlib(line):
        monkeypatch.setattr(sys, "argv", ["sedlib", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return sedlib
