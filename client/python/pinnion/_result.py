"""What a job leaves: a model to evaluate, and a record of its training."""

from __future__ import annotations

import csv
import io
import json
import tempfile
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pinnion import _connections, _folder, _program
from pinnion._calls import Caller
from pinnion._endpoint import StrPath
from pinnion._errors import BadInput, printable
from pinnion._model import Grid, Model

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Result:
    """A solution. Call it for its values: `result(x=0.5)`.

    It holds all its files in memory, so it outlives its server and can be pickled.
    """

    def __init__(
        self, files: Mapping[str, bytes], caller: Caller | None = None, stage: int | None = None
    ) -> None:
        self._files = dict(files)
        self._caller = caller
        self._stage = stage
        self.summary: dict[str, Any] = json.loads(files[_folder.SUMMARY])
        """All of summary.json."""

    def __call__(self, /, *ordered: ArrayLike, **named: ArrayLike) -> Any:
        """The unknowns at some points, given by name or in the variables' order.

        The arrays broadcast. One unknown gives an array, and several a named tuple of arrays.
        """
        return self._model.at([], ordered, named)

    def eval(self, expression: str, /, *more: ArrayLike, **named: ArrayLike) -> Any:
        """One or more expressions at some points: `result.eval("-k*T_x", x=0, t=times)`."""
        expressions = [expression, *(text for text in more if isinstance(text, str))]
        return self._model.at(expressions, [x for x in more if not isinstance(x, str)], named)

    def grid(self, side: int = 101, /, *expressions: str, **nodes: ArrayLike) -> Grid:
        """Expressions, or else the unknowns, on a grid with `side` nodes in each variable.

        A keyword gives one variable's nodes. Values are NaN outside the domain.
        """
        if isinstance(side, str):
            raise BadInput(f'give the number of nodes first: result.grid(101, "{side}")')
        return self._model.grid(expressions, side, nodes)

    def plot(self, /, *expressions: str, ax: Axes | None = None, **fixed: ArrayLike) -> Axes:
        """Draws expressions, or else the unknowns, and returns the first Axes.

        One free variable gives curves, and two give maps. Keywords fix variables, and a list
        gives a curve for each value: `result.plot(t=[0, 0.5, 1])`. Variables past two are
        fixed in the middle of their range, and time at its end.
        """
        from pinnion import _plot

        return _plot.fields(self._model, expressions, fixed, ax)

    def plot_history(self, ax: Axes | None = None) -> Axes:
        """Draws the loss, and the error against any reference, over time."""
        from pinnion import _plot

        return _plot.history(self.history, ax)

    def at_stage(self, stage: int) -> Result:
        """The same result, with the weights at the end of a stage, counted from 0."""
        if stage < -len(self.stages):
            raise BadInput(f"there is no stage {stage}: this job ran {len(self.stages)}")
        return Result(self._files, self._caller, stage + len(self.stages) if stage < 0 else stage)

    def save(self, folder: StrPath, *, overwrite: bool = False) -> None:
        """Writes the folder that `pinnion run --out` would, for `load` and the command line."""
        _folder.write(Path(folder).expanduser(), self._files, overwrite)

    def report(self, path: StrPath = "report.html") -> None:
        """Writes the report that `pinnion report` does."""
        write_report([self], path)

    @property
    def verdict(self) -> Literal["converged", "unconverged", "suspect"] | None:
        """Whether the answer can be trusted; `reason` says why."""
        return self.summary["verdict"]  # type: ignore[no-any-return]

    @property
    def reason(self) -> str:
        return self.summary["verdict_reason"] or self.summary["message"] or ""

    @property
    def state(self) -> Literal["succeeded", "failed", "cancelled"]:
        return self.summary["state"]  # type: ignore[no-any-return]

    @property
    def estimated_error(self) -> float:
        """The relative error, found without the reference; NaN if there is no estimate."""
        return _number(self.summary["estimated_error"])

    @property
    def errors(self) -> dict[str, float]:
        """The relative L2 error of each field that has a reference."""
        return self._numbers("l2re")

    @property
    def fitted(self) -> dict[str, float]:
        return self._numbers("fitted")

    @property
    def standard_errors(self) -> dict[str, float]:
        return self._numbers("standard_errors")

    @property
    def loss(self) -> float:
        return _number(self.summary["loss"])

    @property
    def seconds(self) -> float:
        return _number(self.summary["seconds"])

    @property
    def stages(self) -> list[dict[str, Any]]:
        return list(self.summary["stages"])

    @cached_property
    def history(self) -> dict[str, NDArray[Any]]:
        """The columns of history.csv. `pandas.DataFrame` takes it as it is."""
        header, *rows = csv.reader(io.StringIO(self.file(_folder.HISTORY).decode()))
        history: dict[str, NDArray[Any]] = {}
        for index, heading in enumerate(header):
            cells = [row[index] for row in rows]
            # The apostrophe is for spreadsheets, and two terms may have one text.
            name = heading.removeprefix("'")
            name = f"{name} ({index})" if name in history else name
            if name in ("optimizer", "phase"):
                history[name] = np.array(cells, str)
            elif name in ("step", "stage"):
                history[name] = np.array(cells, np.int64)
            else:
                history[name] = np.array([cell or "nan" for cell in cells], np.float64)
        return history

    @property
    def variables(self) -> dict[str, tuple[float, float]]:
        """Each variable's range, in their order."""
        return {name: (v.lower, v.upper) for name, v in self._model.variables.items()}

    @property
    def unknowns(self) -> Sequence[str]:
        return self._model.unknowns

    @property
    def job(self) -> str:
        """The job file, with every default filled in."""
        return self.file(_folder.JOB).decode()

    @property
    def files(self) -> Mapping[str, bytes]:
        return MappingProxyType(self._files)

    def file(self, name: str) -> bytes:
        if name not in self._files:
            raise BadInput(printable(f"this result has no {name} ({self.state}: {self.reason})"))
        return self._files[name]

    def __repr__(self) -> str:
        outcome = self.verdict if self.state == "succeeded" else self.state
        lines = [f"{outcome}: {self.reason}"]
        if not np.isnan(self.estimated_error):
            lines.append(f"estimated error {self.estimated_error:.1e}, after {self.seconds:.1f} s")
        lines += [f"error of {u} {e:.1e} against the reference" for u, e in self.errors.items()]
        for name, value in self.fitted.items():
            spread = f" ± {self.standard_errors[name]:.2g}" if name in self.standard_errors else ""
            lines.append(f"{name} = {value:.10g}{spread}")
        return printable("\n".join(lines))

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self._files, None, self._stage)

    @cached_property
    def _model(self) -> Model:
        names = [_folder.MODEL] if self._stage is None else [_folder.MODEL, _folder.STATE]
        own = self._caller

        def caller() -> Caller:
            return own if own and own.usable else _connections.default()

        return Model(caller, {name: self.file(name) for name in names}, self._stage)

    def _numbers(self, key: str) -> dict[str, float]:
        return {name: _number(value) for name, value in self.summary[key].items()}


def write_report(results: Sequence[Result], path: StrPath) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, f"run-{number + 1}") for number in range(len(results))]
        for folder, result in zip(folders, results, strict=True):
            result.save(folder)
        page = Path(path).expanduser()
        page.parent.mkdir(parents=True, exist_ok=True)
        _program.run("report", *map(str, folders), f"--out={page}")


def _number(value: float | None) -> float:
    return float("nan") if value is None else value
