"""Solves differential equations with physics-informed neural networks.

    result = pinnion.solve(
        domain="0 <= x <= 1", unknowns="u", equations="u'' = -1", conditions="u = 0 on boundary"
    )
    result(x=0.5)

The functions here use the server that PINNION_SERVER names, or else start a private one.
"""

from pinnion._default import check, close, load, solve, submit, sweep
from pinnion._errors import (
    AccessDenied,
    BadInput,
    Error,
    Interrupted,
    JobFailed,
    LimitReached,
    NotFound,
    PinnionWarning,
    Unavailable,
)
from pinnion._job import Job
from pinnion._model import Grid
from pinnion._options import Options
from pinnion._plan import Plan
from pinnion._result import Result
from pinnion._server import Server, connect
from pinnion._sweep import Sweep
from pinnion._tables import Data

__version__ = "0.1.0"

__all__ = [
    "AccessDenied",
    "BadInput",
    "Data",
    "Error",
    "Grid",
    "Interrupted",
    "Job",
    "JobFailed",
    "LimitReached",
    "NotFound",
    "Options",
    "PinnionWarning",
    "Plan",
    "Result",
    "Server",
    "Sweep",
    "Unavailable",
    "check",
    "close",
    "connect",
    "load",
    "solve",
    "submit",
    "sweep",
]
