"""A connection to a server, and what can be asked of it."""

import itertools
import math
import secrets
import signal
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, Self, Unpack

from pinnion import _connections, _folder, _progress
from pinnion._calls import Caller
from pinnion._endpoint import StrPath
from pinnion._errors import BadInput, Error, Interrupted, Unavailable, warn
from pinnion._job import Job
from pinnion._options import Options
from pinnion._plan import Plan
from pinnion._request import Request, assignments
from pinnion._result import Result
from pinnion._sweep import Sweep
from pinnion.v1 import job_pb2
from pinnion.v1 import job_service_pb2 as api
from pinnion.v1.spec_pb2 import DEVICE_CUDA

_MAX_RUNS = 10_000

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Server:
    """What `connect` gives. Its first five methods are the package's functions, on this server."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def solve(
        self,
        job: StrPath | None = None,
        *,
        progress: bool | None = None,
        **options: Unpack[Options],
    ) -> Result:
        """As `pinnion.solve`."""
        with self._owning() as jobs:
            self._queue(Request(job, options), [], jobs, set())
            try:
                return jobs[0].result(progress=progress)
            except KeyboardInterrupt:
                pass
            jobs[0].cancel()
            stopped = Interrupted("training was stopped; this error's `result` has the best model")
            stopped.result = jobs[0].outcome(progress=False)
            raise stopped

    def submit(self, job: StrPath | None = None, **options: Unpack[Options]) -> Job:
        """As `pinnion.submit`."""
        jobs: list[Job] = []
        self._queue(Request(job, options), [], jobs, set())
        return jobs[0]

    def check(self, job: StrPath | None = None, **options: Unpack[Options]) -> Plan:
        """As `pinnion.check`."""
        return Plan(Request(job, options).check(self._caller))

    def sweep(
        self,
        job: StrPath | None = None,
        *,
        vary: Mapping[str, Iterable[Any]],
        progress: bool | None = None,
        **options: Unpack[Options],
    ) -> Sweep:
        """As `pinnion.sweep`."""
        runs = _combinations(vary)
        if "request_id" in options:
            raise BadInput("a request id names one job, so a sweep takes none")
        options.setdefault("label", f"sweep-{secrets.token_hex(3)}")
        request = Request(job, options)
        for sets in map(assignments, runs):
            try:
                request.check(self._caller, sets)
            except BadInput as error:
                raise BadInput(f"with {' '.join(sets)}:\n{error}") from None
        with self._owning() as jobs:
            noted: set[str] = set()
            for sets in map(assignments, runs):
                self._queue(request, sets, jobs, noted)
            with _progress.bar(progress, iterable=jobs, unit="run") as counted:
                results = [run.outcome(progress=False) for run in counted]
        if short := sum(result.state != "succeeded" for result in results):
            warn(f"{short} of {len(results)} runs failed or were cancelled")
        return Sweep(runs, results)

    def load(self, folder: StrPath) -> Result:
        """As `pinnion.load`."""
        return Result(_folder.read(Path(folder).expanduser()), self._caller)

    def job(self, id: str) -> Job:
        """A job that was submitted before, by any client."""
        return Job(self._caller, self._caller.call("GetJob", api.GetJobRequest(id=id)).job)

    def jobs(self, *, label: str = "", state: State | None = None) -> Iterator[Job]:
        """The jobs that this token may see, newest first."""
        request = api.ListJobsRequest(label=label, state=state and f"JOB_STATE_{state.upper()}")
        while True:
            page = self._caller.call("ListJobs", request)
            yield from (Job(self._caller, record) for record in page.jobs)
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def workers(self) -> list[job_pb2.Worker]:
        return list(self._caller.call("ListWorkers", api.ListWorkersRequest()).workers)

    def close(self) -> None:
        """Ends the connection. Its jobs go on."""
        self._caller.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Server {self._caller.endpoint.address}>"

    def _queue(
        self, request: Request, sets: Sequence[str], jobs: list[Job], noted: set[str]
    ) -> None:
        with _interrupt_deferred():  # Until there is an id to cancel the job by.
            record = request.submit(self._caller, sets).job
            jobs.append(Job(self._caller, record))
        if self._caller.private and record.device == DEVICE_CUDA:
            while not (workers := self.workers()):
                time.sleep(0.05)
            if workers[0].device == "cpu":
                jobs[-1].cancel()
                raise BadInput(
                    "the job asks for `device: cuda`, but there is no GPU here that this build "
                    'can use. Give device="cpu", or connect to a server that has one'
                )
        for note in record.plan.notes:
            if note not in noted:
                noted.add(note)
                warn(note)

    @contextmanager
    def _owning(self) -> Iterator[list[Job]]:
        """Jobs that nobody else has a handle to, and so must not outlive an error."""
        jobs: list[Job] = []
        try:
            yield jobs
        except BaseException as error:
            # A server that cannot be reached keeps its jobs, so say how to find them.
            if isinstance(error, Unavailable) and jobs and not self._caller.private:
                error.add_note(f"The server keeps its jobs: the first one's id is {jobs[0].id}.")
            else:
                with suppress(Error):
                    for job in reversed(jobs):  # So that none starts only to be stopped.
                        job.cancel()
            raise
        if self._caller.private:  # Or its database would grow with every solve.
            for job in jobs:
                job.delete()


def connect(
    address: str | None = None,
    *,
    token: str | None = None,
    token_file: StrPath | None = None,
    tls_ca: StrPath | None = None,
    plaintext: bool | None = None,
    retry_seconds: float | None = None,
) -> Server:
    """A server that stays, at HOST:PORT. By default, that of `pinnion serve` on this machine.

    What is left out comes from the PINNION_ variables, as on the command line. Another machine
    is reached by TLS, unless `plaintext` lets anyone on the way read the token.
    """
    caller = _connections.shared(address, token, token_file, tls_ca, plaintext, retry_seconds)
    server = Server(caller)
    server.workers()  # A wrong address or token shows here, and not at the first job.
    return server


def _combinations(vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    lists = []
    for key, values in vary.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise BadInput(f"vary: give `{key}` a list of values")
        lists.append(list(itertools.islice(values, _MAX_RUNS + 1)))
    if not 0 < math.prod(map(len, lists)) <= _MAX_RUNS:
        raise BadInput(f"vary: a sweep has from 1 to {_MAX_RUNS} runs")
    return [dict(zip(vary, values, strict=True)) for values in itertools.product(*lists)]


@contextmanager
def _interrupt_deferred() -> Iterator[None]:
    """Holds back the first Ctrl-C to the end of the block."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return

    def note(*_: object) -> None:
        signal.signal(signal.SIGINT, handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield
    finally:
        if signal.signal(signal.SIGINT, handler) is not note:
            handler(signal.SIGINT, None)
