"""The package's functions, on the server that PINNION_SERVER names or else a private one."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Unpack

from pinnion import _connections, _folder
from pinnion._endpoint import StrPath
from pinnion._job import Job
from pinnion._options import Options
from pinnion._plan import Plan
from pinnion._result import Result
from pinnion._server import Server
from pinnion._sweep import Sweep


def solve(
    job: StrPath | None = None, *, progress: bool | None = None, **options: Unpack[Options]
) -> Result:
    """Solves a problem that is given by keywords, by a job file, or by a file with changes.

        pinnion.solve(
            domain=["0 <= x <= 1", "0 <= t <= 0.1"],
            unknowns="u",
            equations="u_t = k*u_xx",
            define={"k": 0.5},
            conditions=["u(x, 0) = sin(pi*x)", "u = 0 on boundary"],
        )
        pinnion.solve("wave.yaml", define={"c": 3}, stop={"seconds": 30})

    The keywords are a job file's keys: domain, parameters, unknowns, define, fit, equations,
    conditions, data, reference, time, name, model, points, scaling, schedule, stop, precision,
    seed and device. `Options` has those and a few more. `progress` shows a bar; by default it
    does in a terminal or a notebook.

    Raises `BadInput` for a mistake, `JobFailed`, and at Ctrl-C `Interrupted`, which holds the
    best model so far. Warns if the verdict is not `converged`.
    """
    return _server().solve(job, progress=progress, **options)


def submit(job: StrPath | None = None, **options: Unpack[Options]) -> Job:
    """Queues what `solve` would solve, and returns at once."""
    return _server().submit(job, **options)


def check(job: StrPath | None = None, **options: Unpack[Options]) -> Plan:
    """Shows how `solve` would read a problem, and trains nothing."""
    return _server().check(job, **options)


def sweep(
    job: StrPath | None = None,
    *,
    vary: Mapping[str, Iterable[Any]],
    progress: bool | None = None,
    **options: Unpack[Options],
) -> Sweep:
    """Solves a job with every combination of some values, on all the server's workers.

    `vary` takes the keys of `set`: `{"nu": [0.1, 0.01], "seed": range(3)}`. Every run is checked
    before any is queued, one that fails does not stop the rest, and Ctrl-C cancels them all.
    """
    return _server().sweep(job, vary=vary, progress=progress, **options)


def load(folder: StrPath) -> Result:
    """Reads a folder that `Result.save` or `pinnion run --out` wrote."""
    return Result(_folder.read(Path(folder).expanduser()))


def close() -> None:
    """Stops the private server, and any job on it. The next call that needs one starts another."""
    _connections.close_default()


def _server() -> Server:
    return Server(_connections.default())
