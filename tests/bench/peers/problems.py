"""The benchmark's problems and network, written once for every peer."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = Any  # Of NumPy, PyTorch or JAX.
Floats: TypeAlias = NDArray[np.floating[Any]]

BOUNDARY_POINTS = 257
HISTORY = 100
LEARNING_RATE = 1e-4


class Fields(Protocol):
    def __call__(self, field: int, axis: int = 0, order: int = 0) -> Array:
        """A field's derivative along one axis, at each of a term's points."""


@dataclass(frozen=True)
class Term:
    points: Floats
    # From the fields, the points, and the module that has sin, cos and exp.
    residuals: Callable[[Fields, Array, ModuleType], list[Array]]


@dataclass(frozen=True)
class Problem:
    fields: int
    terms: list[Term]  # The equations first.


class Peer(Protocol):
    """Each method returns once the device has finished."""

    def adam(self, steps: int) -> None: ...

    def lbfgs(self, steps: int) -> int:
        """Says how many gradients it took."""

    def hessian(self) -> Callable[[int], None]:
        """Prepares the Hessian here, and gives what makes so many products with it."""


class Box:
    def __init__(self, x: tuple[float, float], y: tuple[float, float], dtype: str) -> None:
        self.bounds = np.array([x, y])
        self.dtype = dtype
        self.random = np.random.default_rng(0)

    def inside(self, count: int) -> Floats:
        lower, upper = self.bounds.T
        return np.asarray(lower + (upper - lower) * self.random.random((count, 2)), self.dtype)

    def faces(self, axis: int, *ends: int) -> Floats:
        """The same points on each face in turn."""
        points = np.tile(self.inside(BOUNDARY_POINTS), (len(ends), 1))
        points[:, axis] = self.bounds[axis, list(ends)].repeat(BOUNDARY_POINTS)
        return points


def periodic(u: Fields, _p: Array, _m: ModuleType) -> list[Array]:
    return [u(0)[:BOUNDARY_POINTS] - u(0)[BOUNDARY_POINTS:]]


def convection(interior: int, dtype: str) -> Problem:
    box = Box((0, 2 * np.pi), (0, 1), dtype)
    terms = [
        Term(box.inside(interior), lambda u, p, m: [u(0, 1, 1) + 40 * u(0, 0, 1)]),
        Term(box.faces(1, 0), lambda u, p, m: [u(0) - m.sin(p[:, 0])]),
        Term(box.faces(0, 0, 1), periodic),
    ]
    return Problem(1, terms)


def reaction(interior: int, dtype: str) -> Problem:
    box = Box((0, 2 * np.pi), (0, 1), dtype)
    terms = [
        Term(box.inside(interior), lambda u, p, m: [u(0, 1, 1) - 5 * u(0) * (1 - u(0))]),
        Term(box.faces(1, 0), lambda u, p, m: [u(0) - m.exp(-8 * (p[:, 0] / np.pi - 1) ** 2)]),
        Term(box.faces(0, 0, 1), periodic),
    ]
    return Problem(1, terms)


def wave_solution(p: Array, m: ModuleType) -> Array:
    x, t = np.pi * p[:, 0], np.pi * p[:, 1]
    return m.sin(x) * m.cos(2 * t) + m.sin(5 * x) * m.cos(10 * t) / 2


def wave(interior: int, dtype: str) -> Problem:
    box = Box((0, 1), (0, 1), dtype)
    terms = [
        Term(box.inside(interior), lambda u, p, m: [u(0, 1, 2) - 4 * u(0, 0, 2)]),
        Term(box.faces(1, 0), lambda u, p, m: [u(0) - wave_solution(p, m), u(0, 1, 1)]),
        Term(box.faces(0, 0, 1), lambda u, p, m: [u(0)]),
    ]
    return Problem(1, terms)


def kovasznay(interior: int, dtype: str) -> Problem:
    box = Box((-0.5, 1), (-0.5, 1.5), dtype)
    rate = 20 - (400 + 4 * np.pi**2) ** 0.5

    def flow(u: Fields, _p: Array, _m: ModuleType) -> list[Array]:
        momentum = [
            u(0) * u(f, 0, 1) + u(1) * u(f, 1, 1) + u(2, f, 1) - (u(f, 0, 2) + u(f, 1, 2)) / 40
            for f in (0, 1)
        ]
        return [*momentum, u(0, 0, 1) + u(1, 1, 1)]

    def walls(u: Fields, p: Array, m: ModuleType) -> list[Array]:
        decay, angle = m.exp(rate * p[:, 0]), 2 * np.pi * p[:, 1]
        return [u(0) - 1 + decay * m.cos(angle), u(1) - rate / (2 * np.pi) * decay * m.sin(angle)]

    terms = [
        Term(box.inside(interior), flow),
        Term(np.vstack([box.faces(0, 0, 1), box.faces(1, 0, 1)]), walls),
        Term(box.faces(0, 1), lambda u, p, m: [u(2) - (1 - m.exp(2 * rate * p[:, 0])) / 2]),
    ]
    return Problem(3, terms)


PROBLEMS = {make.__name__: make for make in (convection, reaction, wave, kovasznay)}


def layer_sizes(problem: Problem, width: int) -> list[int]:
    return [2, width, width, width, problem.fields]


def first_weights(problem: Problem, width: int) -> list[tuple[Floats, Floats]]:
    """Each layer's matrix [inputs, outputs] and bias, by Xavier's normal rule."""
    random = np.random.default_rng(0)
    dtype = problem.terms[0].points.dtype
    return [
        (random.normal(0, (2 / (m + n)) ** 0.5, (m, n)).astype(dtype), np.zeros(n, dtype))
        for m, n in itertools.pairwise(layer_sizes(problem, width))
    ]
