"""A trained model, which a server evaluates."""

import unicodedata
from collections import namedtuple
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pinnion._calls import Caller, Files, Lost, with_files
from pinnion._errors import BadInput, warn
from pinnion._tables import Array, numbers
from pinnion.v1.job_service_pb2 import PredictRequest, PredictResponse
from pinnion.v1.result_pb2 import VariablePlan


@dataclass(frozen=True)
class Grid:
    """Values at every combination of some nodes, with NaN where there is no solution."""

    nodes: dict[str, Array]
    """Each variable's nodes, in the order of the arrays' axes."""
    values: dict[str, Array]


class Model:
    def __init__(self, caller: Callable[[], Caller], files: Files, stage: int | None) -> None:
        self._caller = caller
        self._files = files
        self._stage = stage

    @cached_property
    def _outline(self) -> PredictResponse:
        return self._predict(PredictRequest(grid=2), {})[0]

    @property
    def variables(self) -> dict[str, VariablePlan]:
        return {variable.name: variable for variable in self._outline.variables}

    @property
    def unknowns(self) -> list[str]:
        return list(self._outline.names[len(self._outline.variables) :])

    def at(
        self, expressions: Sequence[str], ordered: Sequence[Any], named: Mapping[str, Any]
    ) -> Any:
        if text := next((item for item in ordered if isinstance(item, str)), None):
            raise BadInput(f'points are numbers; for an expression, use result.eval("{text}", ...)')
        columns = self.columns(dict(zip(self.variables, ordered, strict=False)) | dict(named))
        if len(columns) < len(ordered) + len(named):
            raise BadInput(f"give each variable once: the variables are {self._listed()}")
        if missing := [name for name in self.variables if name not in columns]:
            raise BadInput(f"give `{missing[0]}` too: the variables are {self._listed()}")
        try:
            shape = np.broadcast_shapes(*(column.shape for column in columns.values()))
        except ValueError:
            shapes = ", ".join(f"`{name}` {column.shape}" for name, column in columns.items())
            raise BadInput(f"the points' shapes do not broadcast: {shapes}") from None
        packed = {name: _pack(np.broadcast_to(column, shape)) for name, column in columns.items()}
        request = PredictRequest(expressions=_texts(expressions), packed_points=True)
        first, table = self._predict(request, packed)
        values = [column.reshape(shape)[()] for column in table[len(columns) :]]
        if len(values) == 1:
            return values[0]
        kind: Any = namedtuple  # Its fields are known only now.
        return kind("Values", first.names[len(columns) :], rename=True)(*values)

    def grid(self, expressions: Sequence[str], side: int, given: Mapping[str, Any]) -> Grid:
        nodes = {name: np.unique(column) for name, column in self.columns(given).items()}
        for name, variable in self.variables.items():
            nodes.setdefault(name, np.linspace(variable.lower, variable.upper, side))
        nodes = {name: nodes[name] for name in self.variables}
        packed = {name: _pack(column) for name, column in nodes.items()}
        request = PredictRequest(expressions=_texts(expressions), grid=2)
        first, table = self._predict(request, packed)
        # The server leaves out the rows that are outside the domain.
        where = tuple(map(np.searchsorted, nodes.values(), table))
        values = {}
        for name, column in zip(first.names[len(nodes) :], table[len(nodes) :], strict=True):
            values[name] = np.full([len(axis) for axis in nodes.values()], np.nan)
            values[name][where] = column
        return Grid(nodes, values)

    def columns(self, points: Mapping[str, Any]) -> dict[str, Array]:
        # Python normalizes keywords: it reads µ as μ, and ϕ as φ.
        spelled = {unicodedata.normalize("NFKC", name): name for name in self.variables}
        columns = {}
        for key, values in points.items():
            name = key if key in self.variables else spelled.get(unicodedata.normalize("NFKC", key))
            if name is None:
                raise BadInput(f"`{key}` is not a variable: the variables are {self._listed()}")
            columns[name] = numbers(name, values)
        return columns

    def _listed(self) -> str:
        return ", ".join(self.variables)

    def _predict(
        self, request: PredictRequest, points: Files
    ) -> tuple[PredictResponse, list[Array]]:
        request.packed = True
        if self._stage is not None:
            request.stage = self._stage
        caller = self._caller()

        def once() -> tuple[PredictResponse, list[Array]]:
            responses = caller.stream("Predict", with_files(request, {**points, **self._files}))
            first = response = next(responses)
            table = [np.empty(first.rows) for _ in first.names]
            done = 0
            while response is not None:
                blocks = [np.frombuffer(data, "<f8") for data in response.columns]
                for column, block in zip(table, blocks, strict=False):
                    column[done : done + len(block)] = block
                done += len(blocks[0]) if blocks else 0
                response = next(responses, None)
            if done != first.rows:
                raise Lost(f"the server hung up after {done} of {first.rows} rows")
            return first, table

        first, table = caller.repeat(once)
        for warning in first.warnings:
            warn(warning)
        return first, table


def _texts(expressions: Sequence[str]) -> Sequence[str]:
    for text in expressions:
        if not isinstance(text, str):
            raise BadInput(
                f"an expression is a string, not a {type(text).__name__}: give each as an argument "
                'of its own, and variables by name, as in ("u", "u_x", t=0.5)'
            )
    return expressions


def _pack(column: Array) -> bytes:
    return column.astype("<f8", copy=False).tobytes()
