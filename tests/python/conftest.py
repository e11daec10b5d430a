"""Fixtures of the tests in Python, which run the programs that are on PATH."""

import json
import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def _no_settings(tmp_path_factory):
    """Keeps the tests from the user's own server, token and state."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("PINNION_")]:
            patch.delenv(name)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        patch.setenv("MPLBACKEND", "agg")
        yield


@pytest.fixture(scope="session")
def root():
    """The top of the checkout."""
    return Path(__file__).parents[2]


@pytest.fixture(scope="session")
def _standing_server(_no_settings):
    command = ["pinnion", "serve", "--private"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield json.loads(process.stdout.readline())


@pytest.fixture(scope="module")
def one_server(_standing_server):
    """Saves each of a module's commands the start of a private server."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PINNION_SERVER", _standing_server["address"])
        patch.setenv("PINNION_TOKEN", _standing_server["token"])
        yield


@pytest.fixture(scope="session")
def cli():
    """Runs `pinnion`, checks its exit status, and returns the finished process."""

    def run(*words, status=0, **options):
        command = ["pinnion", *map(str, words)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Starts `pinnion serve`, and returns its process and its address."""
    started = []
    own_state = tmp_path_factory.mktemp("server")

    def start(*words, listen="127.0.0.1:0", state=own_state):
        command = ["pinnion", "serve", "--json", "--metrics=off", f"--listen={listen}", *words]
        environment = {**os.environ, "XDG_STATE_HOME": str(state)}
        process = subprocess.Popen(command, stdout=subprocess.PIPE, env=environment)
        started.append(process)
        process.state = state
        return process, json.loads(process.stdout.readline())["address"]

    yield start
    for process in started:
        process.kill()
        process.communicate()
