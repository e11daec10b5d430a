"""The keywords that describe a job."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

if TYPE_CHECKING:
    from pinnion._result import Result

Lines = str | Sequence[str]


class Options(TypedDict, total=False):
    """A job's keys, as in a job file, with those of `problem` among them.

    Beside a job file, each replaces the file's key, but a dict for `define` changes only the
    constants that it names.
    """

    domain: Lines | Mapping[str, tuple[float | str, float | str]]
    parameters: Lines | Mapping[str, tuple[float | str, float | str]]
    unknowns: Lines
    define: Lines | Mapping[str, float | str]
    fit: Lines | Mapping[str, float | str]
    equations: Lines
    conditions: Lines
    data: Any
    """A data frame, a dict of arrays, a CSV file or a `Data`; or a list of them."""
    reference: Any
    """A formula, a dict of formulas, or a table as for `data`; or a list of them."""
    time: str

    name: str
    model: Mapping[str, Any]
    points: Mapping[str, Any]
    scaling: Literal["auto", "none"]
    schedule: Sequence[str | Mapping[str, Any]]
    stop: Mapping[str, float]
    precision: Literal["float64", "float32"]
    seed: int
    device: Literal["cpu", "cuda"]

    set: Mapping[str, Any]
    """Changes as by `--set`, made last: `{"stop.seconds": 30}`."""
    start: Result
    """Begins with this result's weights and, with no job file or `domain`, takes its job."""
    label: str
    priority: int
    request_id: str
