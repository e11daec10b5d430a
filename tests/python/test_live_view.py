"""`run` on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import pytest

ENDLESS = ["--set", "schedule=[{adam: {seconds: 600}}]", "--set", "model.mlp.width=4"]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_the_view_follows_a_resize_and_gives_way_to_the_verdict(no_color, root, tmp_path):
    terminal, its_end = pty.openpty()
    seen = bytearray()

    def resize_and_await_axis(columns):
        fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        while not re.search(
            f"└(\x1b[^m]*m)*─{{{columns - 15}}}(?!─).", seen.decode(errors="ignore")
        ):
            seen.extend(os.read(terminal, 1 << 16))

    command = ["pinnion", "run", root / "examples/wave.yaml", "--out", tmp_path, *ENDLESS]
    environment = os.environ | {"TERM": "xterm-256color", "NO_COLOR": no_color}
    with subprocess.Popen(command, stdout=its_end, stderr=its_end, env=environment) as process:
        os.close(its_end)
        resize_and_await_axis(80)
        resize_and_await_axis(60)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # That is how a terminal ends.
            while more := os.read(terminal, 1 << 16):
                seen.extend(more)
    os.close(terminal)
    assert process.returncode == 1
    assert bool(re.search(rb"\x1b\[3[0-8]m", seen)) == (not no_color)
    assert b"min left" in seen
    ending = seen[seen.rindex(b"\x1b") :]
    assert b"Next: Go on from this result" in ending
    assert (tmp_path / "report.html").exists()
