"""A run with several workers ends whole, however it is stopped."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.programs import op, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and process groups")

PLUGIN = """
import os, pathlib, time, pirtool

def kernel(x):
    pathlib.Path(f"busy-{os.getpid()}").touch()
    while not os.path.exists("go"):
        time.sleep(0.01)
    return x

pirtool.define_op("waiting", shape=lambda x: x, kernel=kernel)
"""


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@pytest.fixture
def busy(folder):
    """The command, and its two workers, each in the middle of a model."""
    for number in range(4):
        write(f"m/{number}.yaml", [op("waiting", "y", X="x")], x=[2])
    Path("plugin.py").write_text(PLUGIN)
    line = [sys.executable, "-m", "pirtool", "diff", "--all", "m", "-j", "2", "--plugin", "plugin.py"]
    process = subprocess.Popen(
        line,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: len(list(Path().glob("busy-*"))) == 2)
    yield process, [int(path.name.removeprefix("busy-")) for path in Path().glob("busy-*")]
    Path("go").touch()


@pytest.mark.parametrize(
    ("send", "number", "exit_code"),
    [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGTERM, 130), (os.kill, signal.SIGKILL, -9)],
)
def test_the_workers_stop_with_the_command(busy, send, number, exit_code):
    process, workers = busy
    send(process.pid, number)
    said, _ = process.communicate(timeout=60)
    assert (process.returncode, said) == (exit_code, "error: interrupted\n" * (exit_code > 0))
    wait_for(lambda: all(map(is_gone, workers)))


def test_the_models_of_a_worker_that_is_killed_are_done_again(busy):
    process, workers = busy
    os.kill(workers[0], signal.SIGKILL)
    wait_for(lambda: is_gone(workers[1]))
    Path("go").touch()
    said, _ = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "4 same" in said
    assert "Traceback" not in said
