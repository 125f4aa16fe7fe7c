"""Every command on a full disk, and without what only Unix has."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from every_command import COMMANDS, endings, write_inputs
from typer.main import get_command

from sedlib.cli import app
from sedlib.util.errors import DISK_FULL

OWN_MOUNTS = "unshare", "--map-root-user", "--mount"
ON_A_FULL_DISK = """
import contextlib, os, shutil, subprocess, sys, every_command
inputs, out = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", out], check=True)
shutil.copy(f"{inputs}/config.yaml", out)
with contextlib.suppress(OSError), open(f"{out}/ballast", "wb") as file:
    file.write(bytes(2 << 20))
every_command.print_endings(inputs, out)
"""
# Other libraries know that they are on Linux, so only sedlib's own imports see the difference.
WITHOUT_UNIX = """
import builtins, importlib, os, pkgutil, signal, sys, types, every_command
MODULES = "fcntl grp posix pty pwd resource syslog termios tty".split()
NAMES = '''O_DIRECTORY O_NOFOLLOW O_NONBLOCK SIGALRM SIGHUP SIGKILL SIGPIPE SIGUSR1 alarm chown fchmod
fdatasync fork geteuid getloadavg getpgid getuid killpg mkfifo nice posix_fadvise posix_fallocate pread pwrite
sched_getaffinity setitimer setsid statvfs sysconf uname wait4'''.split()
PORTABLE = {
    module.__name__: types.SimpleNamespace(**{k: v for k, v in vars(module).items() if k not in NAMES})
    for module in (os, signal)
}
real_import = builtins.__import__

def portable_import(name, globals=None, *rest, **options):
    ours = (globals or {}).get("__name__", "").partition(".")[0] == "sedlib"
    if ours and name in MODULES:
        raise ModuleNotFoundError(f"No module named {name!r}")
    return PORTABLE[name] if ours and name in PORTABLE else real_import(name, globals, *rest, **options)

builtins.__import__ = portable_import
import sedlib
for module in pkgutil.walk_packages(sedlib.__path__, "sedlib."):
    try:
        module.name == "sedlib.__main__" or importlib.import_module(module.name)
    except ModuleNotFoundError as error:  # an extra may be missing
        assert error.name, module.name
inputs, out = sys.argv[1:]
detector = sedlib.Detector.load(f"{inputs}/detector.sed")
assert [event.label for event in detector(f"{inputs}/tones.wav")] == ["low"]
every_command.print_endings(inputs, out)
"""


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    return write_inputs(tmp_path_factory.mktemp("inputs"))


def test_no_command_is_left_out():
    assert COMMANDS.keys() == get_command(app).commands.keys()


def test_without_unix_only_training_is_refused(inputs, tmp_path):
    shutil.copy(inputs / "config.yaml", tmp_path)
    ended = endings(WITHOUT_UNIX, inputs, tmp_path)
    status, message = ended.pop("run")
    assert status == 2
    assert message.startswith("error: training needs Linux or macOS; on Windows, run it in WSL")
    assert {name: message for name, (status, message) in ended.items() if status} == {}


def test_on_a_full_disk_each_command_that_writes_names_the_place(inputs, tmp_path):
    probe = [*OWN_MOUNTS, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("cannot mount a small disk")
    ended = endings(ON_A_FULL_DISK, inputs, tmp_path, prefix=OWN_MOUNTS)
    assert [ended.pop(name)[0] for name in ("check", "evaluate")] == [0, 0]
    for name, (status, message) in ended.items():
        assert status == 2, (name, message)
        assert str(tmp_path) in message.splitlines()[-1], name
        assert message.endswith(f"{DISK_FULL}\n"), name


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("line", ["convert truth.tsv", "init {out}"])
def test_standard_output_may_lead_to_a_full_disk(inputs, tmp_path, line):
    command = [sys.executable, "-m", "sedlib", *line.format(out=tmp_path).split()]
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command, cwd=inputs, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, f"error: [Errno 28] No space left on device. {DISK_FULL}\n")
