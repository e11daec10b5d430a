"""What the package raises, and warns of."""

from __future__ import annotations

import inspect
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pinnion._result import Result


def printable(text: str) -> str:
    """Keeps what a server or a file says from steering a terminal."""
    return "".join(c if c.isprintable() or c in "\n\t\xa0" else "\ufffd" for c in text)


class Error(Exception):
    """The base of Pinnion's errors."""


class BadInput(Error, ValueError):
    """A mistake in a job, an expression or a table. The message points at it."""


class NotFound(Error, LookupError):
    """The server has no such job."""


class Unavailable(Error, ConnectionError):
    """No server answers."""


class LimitReached(Error):
    """The server is at one of its limits, which time may lift."""


class AccessDenied(Error, PermissionError):
    """There is no token, or the server refuses it."""


class JobFailed(Error, RuntimeError):
    """A job failed. `result` has its history, and its model if training got that far."""

    result: Result


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped training. `result` has the best model so far."""

    result: Result


class PinnionWarning(UserWarning):
    """A reason to doubt an answer."""


# Tracebacks then show the names that users catch.
for _kind in (Error, *Error.__subclasses__(), Interrupted, PinnionWarning):
    _kind.__module__ = "pinnion"


def warn(message: str) -> None:
    """Warns at the caller's own line, however deep in the package this is."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(printable(message), PinnionWarning, stacklevel=level)
