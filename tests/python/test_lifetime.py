"""A private server lasts as long as its Python, and no longer."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from jobs import wait_until

import pinnion

SCRIPT = """
import pinnion
from jobs import ENDLESS
try:
    pinnion.solve(**ENDLESS, progress=True)
except KeyboardInterrupt as stop:
    print(stop.result.state, stop.result(0.5) < 1e9)
"""


def members(group):
    """The names of a process group's live processes."""
    names = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            head, _, tail = path.read_text().rpartition(") ")
            state, _, its_group = tail.split()[:3]
            if int(its_group) == group and state != "Z":
                names.append(head.partition("(")[2])
    return names


@pytest.fixture
def training():
    """A Python, in a process group of its own, that is in the middle of a solve."""
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT],
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        # A shell ignores Ctrl-C on behalf of what it runs in the background.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as python:
        try:
            assert any("loss" in line for line in python.stderr)
            assert "pinnion-worker" in members(python.pid)
            yield python
        finally:
            with suppress(ProcessLookupError):
                os.killpg(python.pid, signal.SIGKILL)


def test_ctrl_c_keeps_the_best_model_and_exit_ends_the_server(training):
    os.killpg(training.pid, signal.SIGINT)
    assert training.communicate()[0] == "cancelled True\n"
    wait_until(lambda: not members(training.pid))


def test_a_killed_python_leaves_no_server(training):
    training.kill()
    wait_until(lambda: not members(training.pid))


def test_a_missing_program_says_how_to_get_it(monkeypatch):
    pinnion.close()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(pinnion.Unavailable, match=r"not on PATH\. Install"):
        pinnion.check(unknowns="u")
