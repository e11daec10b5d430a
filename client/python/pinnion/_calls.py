"""gRPC calls of each shape, made again when the server was lost."""

import os
import random
import time
import weakref
from collections.abc import Callable, Generator, Iterator, Mapping
from typing import Any, TypeVar

import grpc

from pinnion._endpoint import Endpoint
from pinnion._errors import (
    AccessDenied,
    BadInput,
    Error,
    LimitReached,
    NotFound,
    Unavailable,
    printable,
)
from pinnion._program import PrivateServer
from pinnion.v1.job_pb2 import Chunk
from pinnion.v1.job_service_pb2_grpc import JobServiceStub

T = TypeVar("T")
Files = Mapping[str, bytes]

_CHUNK_BYTES = 1 << 20
_CALL_PATIENCE = 60.0

_Code = grpc.StatusCode
_ERRORS: dict[grpc.StatusCode, type[Error]] = {
    _Code.INVALID_ARGUMENT: BadInput,
    _Code.ALREADY_EXISTS: BadInput,
    _Code.FAILED_PRECONDITION: BadInput,
    _Code.NOT_FOUND: NotFound,
    _Code.PERMISSION_DENIED: AccessDenied,
    _Code.RESOURCE_EXHAUSTED: LimitReached,
}


class Lost(Unavailable):
    """A failure that another try may mend."""


def with_files(request: T, files: Files) -> Iterator[T]:
    """A stream of requests: the request itself, and then each file in chunks."""
    yield request
    kind: Any = type(request)
    for name, data in files.items():
        for start in range(0, max(len(data), 1), _CHUNK_BYTES):
            yield kind(chunk=Chunk(name=name, data=data[start : start + _CHUNK_BYTES]))


class Caller:
    """One connection, which owns the private server at its other end, if there is one."""

    def __init__(
        self,
        endpoint: Endpoint,
        retry_seconds: float | None = None,
        private: PrivateServer | None = None,
    ) -> None:
        self.endpoint = endpoint
        self.private = private
        self._retry_seconds = retry_seconds
        self._reached = False
        self._channel = endpoint.open()
        self._stub = JobServiceStub(self._channel)  # type: ignore[no-untyped-call]
        self._metadata = [("authorization", f"Bearer {endpoint.token}")]
        self._pid = os.getpid()
        self.close = weakref.finalize(self, _close, self._pid, self._channel, private)

    @property
    def usable(self) -> bool:
        ours = self.close.alive and self._pid == os.getpid()
        return ours and (self.private is None or self.private.running)

    def call(self, method: str, request: Any, files: Files | None = None) -> Any:
        """A call with one response. With `files`, its requests are a stream."""

        def once() -> Any:
            sent = request if files is None else with_files(request, files)
            try:
                response = self._method(method)(sent, metadata=self._metadata)
            except grpc.RpcError as error:
                raise self._explain(error) from None
            self._reached = True
            return response

        return self.repeat(once)

    def stream(self, method: str, request: Any) -> Generator[Any, None, None]:
        """One try of a call with many responses."""
        call = self._method(method)(request, metadata=self._metadata)
        try:
            for response in call:
                self._reached = True
                yield response
        except grpc.RpcError as error:
            raise self._explain(error) from None
        finally:
            call.cancel()

    def repeat(self, once: Callable[[], T]) -> T:
        outage = Outage(self, _CALL_PATIENCE)
        while True:
            try:
                return once()
            except Lost as error:
                outage.wait(error)

    def patience(self, once_reached: float) -> float:
        """None with a server that was never reached, so that a wrong address fails at once."""
        if self._retry_seconds is not None:
            return self._retry_seconds
        return once_reached if self._reached else 0

    def _method(self, name: str) -> Any:
        if not self.close.alive:
            raise Unavailable("this connection has been closed")
        return getattr(self._stub, name)

    def _explain(self, error: grpc.RpcError) -> Error:
        code, text = error.code(), printable(error.details() or "")
        server = "the private server" if self.private else f"a server at {self.endpoint.address}"
        # A proxy resets a stream that is quiet for too long, and gRPC calls that INTERNAL.
        if code in (_Code.UNAVAILABLE, _Code.CANCELLED) or (
            code == _Code.INTERNAL and "RST_STREAM" in text
        ):
            if self.private:  # It does not come back, so make way for another.
                self.close()
            advice = "" if self._reached else _advice(self.endpoint, text)
            return Lost(f"no answer from {server} ({text}){advice}")
        self._reached = True
        if code == _Code.UNAUTHENTICATED:
            return AccessDenied(
                f"{server} refused the token, which is not that server's or has been revoked. "
                "Give another in PINNION_TOKEN or token_file"
            )
        if code == _Code.UNIMPLEMENTED:
            return Unavailable(
                f"{server} does not know this call: it is older than this package, or is not "
                "Pinnion"
            )
        return _ERRORS.get(code, Error)(text)


class Outage:
    """The pauses between the tries of one call."""

    def __init__(self, caller: Caller, patience: float) -> None:
        self._caller = caller
        self._patience = patience
        self._since: float | None = None

    def wait(self, error: Lost) -> None:
        """Pauses before the next try, or raises if the outage has lasted too long."""
        if self._since is None:
            self._since = time.monotonic()
        lasted = time.monotonic() - self._since
        if lasted >= self._caller.patience(self._patience):
            raise Unavailable(*error.args) from None
        time.sleep(min(0.1 + lasted, 2) * random.SystemRandom().uniform(0.5, 1))

    def end(self) -> None:
        self._since = None


def _advice(endpoint: Endpoint, failure: str) -> str:
    words = failure.lower().replace("_", " ")
    if "certificate verify failed" in words:
        return ". Its certificate is not trusted: tls_ca names the authority that signed it"
    if "hostname verification" in words or "is not in peer certificate" in words:
        return ". Its certificate is for another name: connect to a name that it lists"
    if "wrong version number" in words:
        return ". It does not speak TLS"
    if not endpoint.uses_tls and "refused" not in words and "no such file" not in words:
        return ". If it speaks TLS, give tls_ca"
    return ""


def _close(owner: int, channel: grpc.Channel, private: PrivateServer | None) -> None:
    if owner != os.getpid():  # A forked child leaves its parent's connection alone.
        return
    channel.close()
    if private:
        private.stop()
