"""Pictures of a result, by Matplotlib."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from pinnion._errors import BadInput
from pinnion._model import Grid, Model
from pinnion._tables import Array

_CURVE_NODES = 2001
_MAP_NODES = 301


def fields(
    model: Model, expressions: Sequence[str], given: Mapping[str, Any], ax: Axes | None
) -> Axes:
    fixed = model.columns(given)
    several = any(values.size > 1 for values in fixed.values())
    free = [name for name in model.variables if name not in fixed]
    if not free:
        raise BadInput("a plot needs a variable that is not fixed")
    while len(free) > (1 if several else 2):
        variable = model.variables[free.pop()]
        middle = (variable.lower + variable.upper) / 2
        fixed[variable.name] = np.array(variable.upper if variable.time else middle)
    grid = model.grid(expressions, _CURVE_NODES if len(free) == 1 else _MAP_NODES, fixed)

    if ax is not None and len(free) == 2 and len(grid.values) > 1:
        raise BadInput(f"one Axes holds one map: name one of {', '.join(grid.values)}")
    panels = _panels(len(grid.values)) if ax is None else [ax] * len(grid.values)
    place = [f"{v} = {nodes[0]:.6g}" for v, nodes in grid.nodes.items() if len(nodes) == 1]
    for panel, name in zip(panels, grid.values, strict=True):
        if len(free) == 1:
            _curves(panel, grid, name, free[0], alone=panels.count(panel) == 1)
        else:
            _map(panel, grid, name, free)
            spatial = not any(model.variables[v].time or model.variables[v].parameter for v in free)
            width, height = (np.ptp(grid.nodes[v]) for v in free)
            if spatial and 0.2 <= width / height <= 5:
                panel.set_aspect("equal")
        panel.set_xlabel(free[0])
        panel.set_title(", ".join(place if len(free) == 1 else [name, *place]))
    return panels[0]


def history(columns: Mapping[str, NDArray[Any]], ax: Axes | None) -> Axes:
    panel = _panels(1)[0] if ax is None else ax
    for name, values in columns.items():
        if name == "loss" or name.startswith("l2re("):
            known = values > 0
            label = name if name == "loss" else f"error of {name[5:-1]}"
            panel.semilogy(columns["seconds"][known], values[known], ".-", label=label)
    panel.set_xlabel("seconds")
    panel.legend()
    return panel


def _panels(count: int) -> list[Axes]:
    columns = count if count <= 3 else math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure = plt.figure(figsize=(1 + 4.5 * columns, 4 * rows), layout="compressed")
    return [figure.add_subplot(rows, columns, number + 1) for number in range(count)]


def _curves(panel: Axes, grid: Grid, name: str, along: str, alone: bool) -> None:
    others = [variable for variable in grid.nodes if variable != along]
    curves = np.moveaxis(grid.values[name], list(grid.nodes).index(along), -1)
    for index in np.ndindex(curves.shape[:-1]):
        places = [
            f"{variable} = {grid.nodes[variable][node]:.6g}"
            for variable, node in zip(others, index, strict=True)
            if len(grid.nodes[variable]) > 1
        ]
        label = ", ".join(places if alone and places else [name, *places])
        panel.plot(grid.nodes[along], curves[index], label=label)
    if alone:
        panel.set_ylabel(name)
    if not alone or curves[..., 0].size > 1:
        panel.legend()


def _map(panel: Axes, grid: Grid, name: str, free: Sequence[str]) -> None:
    across, up = (grid.nodes[variable] for variable in free)
    values: Array = grid.values[name].reshape(len(across), len(up)).T
    finite = values[np.isfinite(values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0, 0)
    # A field that takes both signs in earnest gets white for zero.
    signed = min(-low, high) > 0.1 * (high - low)
    reach = max(-low, high)
    colors: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach} if signed else {}
    mesh = panel.pcolormesh(across, up, values, rasterized=True, **colors)
    panel.figure.colorbar(mesh, ax=panel)
    panel.set_ylabel(free[1])
