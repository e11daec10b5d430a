"""Arrays and data frames as the CSV files that a server reads."""

import csv
import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pinnion._errors import BadInput

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Data:
    """Measurements with a weight: `data=Data(frame, weight=0.01)`."""

    table: Any
    weight: float


def numbers(name: str, values: Any) -> Array:
    """Real numbers, with NaN for those that are missing or masked."""
    try:
        array = np.asanyarray(values)
        # NumPy would turn dates into nanoseconds, and drop imaginary parts.
        if array.dtype.kind not in "biufO":
            raise TypeError(f"they are of type {array.dtype}")
        return np.asarray(np.ma.filled(array.astype(np.float64, copy=False), np.nan))
    except (TypeError, ValueError) as error:
        raise BadInput(f"the values of `{name}` are not real numbers: {error}") from None


def to_csv(table: Any) -> bytes:
    columns = {name: numbers(name, values) for name, values in _columns(table)}
    # Broadcasting would pair every x of a row with every u of a column, in silence.
    shapes = {name: column.shape for name, column in columns.items() if column.ndim > 0}
    if len(set(shapes.values())) > 1:
        listed = ", ".join(f"`{name}` {shape}" for name, shape in shapes.items())
        raise BadInput(f"a table's columns must have one shape, not {listed}")
    cells = [
        ["" if value != value else repr(value) for value in column.ravel().tolist()]
        for column in np.broadcast_arrays(*columns.values())
    ]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([columns, *zip(*cells, strict=True)])
    return text.getvalue().encode()


def _columns(table: Any) -> list[tuple[str, Any]]:
    # pandas keeps a variable in the index as often as in a column.
    if any(getattr(getattr(table, "index", None), "names", ())):
        table = table.reset_index()
    if isinstance(table, Mapping):
        names = list(table)
    elif isinstance(table, np.ndarray):
        names = list(table.dtype.names or ())
    else:
        names = list(getattr(table, "column_names", getattr(table, "columns", ())))
    if not names:
        raise BadInput(
            'a table needs named columns: give a data frame, or a dict such as {"x": x, "u": u}'
        )
    if twice := [name for name in names if names.count(name) > 1]:
        raise BadInput(f"a table has two columns named `{twice[0]}`")
    return [(str(name), table[name]) for name in names]
