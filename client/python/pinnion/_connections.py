"""Opens connections, and keeps the one that is used when none is named."""

import os
import threading

from pinnion import _endpoint
from pinnion._calls import Caller
from pinnion._endpoint import StrPath
from pinnion._errors import BadInput
from pinnion._program import PrivateServer

_lock = threading.Lock()
# By the value of PINNION_SERVER, which a notebook may change.
_defaults: dict[str, Caller] = {}


def shared(
    address: str | None = None,
    token: str | None = None,
    token_file: StrPath | None = None,
    tls_ca: StrPath | None = None,
    plaintext: bool | None = None,
    retry_seconds: float | None = None,
) -> Caller:
    if retry_seconds is None and (text := os.environ.get("PINNION_RETRY_SECONDS")):
        try:
            retry_seconds = float(text)
        except ValueError:
            raise BadInput(f"PINNION_RETRY_SECONDS must be a number, not `{text}`") from None
    if retry_seconds is not None and not retry_seconds >= 0:
        raise BadInput("retry_seconds must be 0 or more")
    return Caller(_endpoint.find(address, token, token_file, tls_ca, plaintext), retry_seconds)


def default() -> Caller:
    named = os.environ.get("PINNION_SERVER", "")
    with _lock:
        if named not in _defaults or not _defaults[named].usable:
            if named:
                _defaults[named] = shared()
            else:
                server = PrivateServer()
                _defaults[named] = Caller(server.endpoint, retry_seconds=0, private=server)
        return _defaults[named]


def close_default() -> None:
    with _lock:
        while _defaults:
            _defaults.popitem()[1].close()


def _after_fork() -> None:
    global _lock
    _lock = threading.Lock()
    # Or the parent's server would live for as long as this child.
    if "" in _defaults and _defaults[""].private:
        _defaults[""].private.disown()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
