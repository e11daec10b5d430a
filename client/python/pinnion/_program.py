"""The program `pinnion`, which starts private servers and writes reports."""

import json
import shutil
import subprocess
import sys
import sysconfig

from pinnion._endpoint import Endpoint
from pinnion._errors import Error, Unavailable


def _find() -> str:
    # A notebook's kernel may run in a conda environment that is not activated.
    path = shutil.which("pinnion") or shutil.which("pinnion", path=sysconfig.get_path("scripts"))
    if path:
        return path
    advice = (
        "Install Pinnion's conda package, or run `./dev build` in its repository and put "
        "build/bin on PATH"
        if sys.platform == "linux"
        else "It runs on Linux"
    )
    raise Unavailable(
        f"the program `pinnion` is not on PATH. {advice}. To solve on another machine, set "
        "PINNION_SERVER or call pinnion.connect"
    )


def run(*words: str) -> None:
    done = subprocess.run([_find(), *words], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Error(done.stderr.strip().removeprefix("pinnion: "))


class PrivateServer:
    """Lasts until its standard input closes, and so ends with Python however Python does."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [_find(), "serve", "--private"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        assert self._process.stdout
        try:
            with self._process.stdout as output:
                line = output.readline()
            if not line:
                raise Unavailable(
                    "the private server did not start: `pinnion serve --private` exited with "
                    f"status {self._process.wait()}"
                )
            ready = json.loads(line)
        except BaseException:
            self._process.kill()
            self.stop()
            raise
        self.endpoint = Endpoint(ready["address"], ready["token"])

    def stop(self) -> None:
        # A signal, since a forked child may hold the pipe open too.
        self._process.terminate()
        self.disown()
        self._process.wait()

    def disown(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    @property
    def running(self) -> bool:
        return self._process.poll() is None
