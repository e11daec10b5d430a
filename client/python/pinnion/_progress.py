"""A progress bar for terminals and notebooks."""

import math
import sys
import warnings
from typing import Any

from pinnion._errors import printable
from pinnion.v1 import job_pb2
from pinnion.v1.result_pb2 import Progress


def bar(shown: bool | None, **options: Any) -> Any:
    """A tqdm bar. Unless asked for, it is shown only where someone is looking."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Without ipywidgets, a notebook gets the bar as text.
        from tqdm.auto import tqdm
    if shown is None:
        shown = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(disable=not shown, dynamic_ncols=True, **options)


class Training:
    """Shows how near a job is to the first of its limits."""

    def __init__(self, shown: bool | None, private: bool) -> None:
        layout = "{percentage:3.0f}%|{bar:12}| {elapsed} {desc}"
        self._bar = bar(shown, total=1.0, desc="starting", bar_format=layout)
        self._private = private
        self._job = job_pb2.Job()
        self._stage, self._steps_before, self._seconds_before = 0, 0, 0.0
        self._last = Progress()

    def show(self, event: job_pb2.Event) -> None:
        if event.HasField("job"):
            self._job = event.job
            if event.job.state == job_pb2.JOB_STATE_SUCCEEDED:
                self._bar.n = 1.0
            elif event.job.waiting and not self._private:  # A private worker is on its way.
                self.say(f"queued: {event.job.waiting}")
            return
        progress = event.progress
        self._bar.n = min(max(self._bar.n, self._share(progress)), 0.99)
        self._last = progress
        error = f"  error {max(progress.l2re.values()):.1e}" if progress.l2re else ""
        doing = progress.phase or progress.optimizer
        self.say(f"step {progress.step}  loss {progress.loss:.1e}{error}  {doing:.30}")

    def say(self, text: str) -> None:
        self._bar.set_description_str(printable(text))

    def close(self) -> None:
        self._bar.close()

    def _share(self, progress: Progress) -> float:
        job = self._job
        share = _used(job.stop, progress.step, progress.seconds)
        if progress.stage < len(job.schedule):
            if progress.stage != self._stage:
                self._stage = progress.stage
                self._steps_before, self._seconds_before = self._last.step, self._last.seconds
            stage = job.schedule[progress.stage]
            within = _used(
                getattr(stage, stage.WhichOneof("optimizer") or ""),
                progress.step - self._steps_before,
                progress.seconds - self._seconds_before,
            )
            return max(share, (progress.stage + min(within, 1)) / len(job.schedule))
        # The recipe ends at the tolerance, which a scaled loss of about its square reaches.
        if 0 < progress.loss < 1 and 0 < job.stop.tolerance < 1:
            return max(share, math.log(progress.loss) / (2 * math.log(job.stop.tolerance)))
        return share


def _used(limits: Any, steps: int, seconds: float) -> float:
    return max(steps / (limits.steps or math.inf), seconds / (limits.seconds or math.inf))
