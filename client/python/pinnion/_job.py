"""A job on a server."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing

from pinnion._calls import Caller, Lost, Outage
from pinnion._errors import JobFailed, printable, warn
from pinnion._progress import Training
from pinnion._result import Result
from pinnion.v1 import job_pb2
from pinnion.v1 import job_service_pb2 as api

_ENDED = (job_pb2.JOB_STATE_SUCCEEDED, job_pb2.JOB_STATE_FAILED, job_pb2.JOB_STATE_CANCELLED)


class Job:
    """A handle to a job, which goes on whether or not anyone watches it."""

    def __init__(self, caller: Caller, record: job_pb2.Job) -> None:
        self._caller = caller
        self._record = record
        self.id: str = record.id
        self.name: str = record.name
        self.label: str = record.label

    def record(self) -> job_pb2.Job:
        """All that the server knows of the job now."""
        record: job_pb2.Job = self._caller.call("GetJob", api.GetJobRequest(id=self.id)).job
        self._record = record
        return record

    @property
    def state(self) -> str:
        """`queued`, `running`, `succeeded`, `failed` or `cancelled`, as of now."""
        return _state(self._record if self._record.state in _ENDED else self.record())

    def events(self, after: int = 0) -> Iterator[job_pb2.Event]:
        """Every event, once and in order, until the job ends. It outlasts a lost connection."""
        outage = Outage(self._caller, math.inf)
        while True:
            began = time.monotonic()
            request = api.WatchJobRequest(id=self.id, after=after)
            try:
                with closing(self._caller.stream("WatchJob", request)) as responses:
                    for response in responses:
                        outage.end()
                        after = response.event.number
                        yield response.event
                if self.record().state in _ENDED:
                    return
                raise Lost("the server hung up before the job's end")
            except Lost as error:
                # A queued job has no events, but a call that lasted was no part of an outage.
                if time.monotonic() - began > 5:
                    outage.end()
                outage.wait(error)

    def result(self, *, progress: bool | None = None) -> Result:
        """Waits for the job's end, and fetches its result. Ctrl-C leaves the job running.

        A job that failed raises `JobFailed`. One that was cancelled gives its best model.
        """
        result = self.outcome(progress=progress)
        if result.state == "failed":
            error = JobFailed(printable(f"job {self.id} failed: {result.summary['message']}"))
            error.result = result
            raise error
        if result.state == "cancelled":
            warn(f"job {self.id} was cancelled before its end")
        elif result.verdict != "converged":
            advice = f". {result.summary['advice']}" if result.summary.get("advice") else ""
            warn(f"{result.verdict}: {result.reason}{advice}")
        return result

    def outcome(self, *, progress: bool | None = None) -> Result:
        """As `result`, but neither raises nor warns, however the job ends."""
        with closing(Training(progress, self._caller.private is not None)) as training:
            for event in self.events():
                training.show(event)
            result = Result(self._caller.repeat(self._fetch), self._caller)
            outcome = result.verdict if result.state == "succeeded" else result.state
            training.say(f"{outcome}, estimated error {result.estimated_error:.1e}")
        return result

    def cancel(self) -> None:
        """Stops the job. One that was running keeps its best model."""
        self._record = self._caller.call("CancelJob", api.CancelJobRequest(id=self.id)).job

    def delete(self) -> None:
        """Removes a job that has ended, with its files."""
        self._caller.call("DeleteJob", api.DeleteJobRequest(id=self.id))

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.name!r}, last seen {_state(self._record)}>"

    def _fetch(self) -> dict[str, bytes]:
        pieces = defaultdict(list)
        for response in self._caller.stream("FetchJob", api.FetchJobRequest(id=self.id)):
            pieces[response.chunk.name].append(response.chunk.data)
        return {name: b"".join(data) for name, data in pieces.items()}


def _state(record: job_pb2.Job) -> str:
    return job_pb2.JobState.Name(record.state).removeprefix("JOB_STATE_").lower()
