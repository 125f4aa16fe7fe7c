"""Stamps, tables and the rules on overwriting, which all commands share."""

import csv
import io
import os
import random
import shutil
import time

import pytest

from sedlib.data.labels import write_labels
from sedlib.data.records import Clip, Event
from sedlib.util.errors import InputError
from sedlib.util.files import format_rows, write_table
from sedlib.util.stamps import stamp

OWL = Clip((Event(1, 2, "owl"),))


@pytest.mark.parametrize("by_path", [False, True])
def test_a_stamp_notices_a_copy_that_keeps_size_and_time(tmp_path, by_path):
    old, new = tmp_path / "a.wav", tmp_path / "b.wav"
    for path in old, new:
        path.write_text(path.name)
        os.utime(path, (1e9, 1e9))
    before = stamp(old, by_path=by_path)
    assert stamp(old, by_path=by_path) == before
    time.sleep(0.02)  # a tick of the file system's clock
    shutil.copy2(new, old)
    assert stamp(old, by_path=by_path) != before
    assert stamp(tmp_path / "gone.wav", by_path=by_path) is None


def test_a_stamp_survives_a_move_of_the_folder(tmp_path):
    write_table(tmp_path / "here/a.tsv", ["a"], [])
    before = stamp(tmp_path / "here/a.tsv")
    assert stamp((tmp_path / "here").rename(tmp_path / "there") / "a.tsv") == before


@pytest.mark.parametrize("separator", "\t,")
def test_any_text_survives_a_table(separator):
    rng = random.Random(0)
    rows = [["".join(rng.choices('aä \t,"\r\n', k=rng.randrange(4))) for _ in range(3)] for _ in range(300)]
    text = io.StringIO(format_rows(rows, separator), newline="")
    assert list(csv.reader(text, delimiter=separator, strict=True)) == rows


def test_a_table_by_hand(tmp_path):
    write_table(tmp_path / "a.tsv", ["name", "score"], [["a\rb", 0.5], [os.fsdecode(b"\xe4"), None]])
    assert (tmp_path / "a.tsv").read_bytes() == b'name\tscore\n"a\rb"\t0.5\n\\udce4\t\n'


def test_labels_never_replace_a_recording_or_a_pipe(tmp_path):
    (tmp_path / "a.WAV").write_text("audio")
    os.mkfifo(tmp_path / "pipe")
    for name, cause in ("a.WAV", "named like a recording"), ("pipe", "no regular file"):
        with pytest.raises(InputError, match=cause):
            write_labels(tmp_path / name, {"a.wav": OWL}, overwrite=True)
    assert (tmp_path / "a.WAV").read_text() == "audio" and (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize("mine", ["", "1\t2\twren\n"])
def test_no_track_is_written_if_one_is_the_users_even_an_empty_one(tmp_path, mine):
    (tmp_path / "b.wav.txt").write_text(mine)
    with pytest.raises(InputError, match="--overwrite"):
        write_labels(tmp_path, {"a.wav": OWL, "b.wav": OWL}, "audacity", overwrite=False)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"b.wav.txt": mine}
