"""DeepXDE's network, derivatives and loss, on its PyTorch backend."""

import os

os.environ["DDE_BACKEND"] = "pytorch"

import deepxde as dde
import numpy as np
import torch
from problems import Array, Fields, Floats, Problem, Term, layer_sizes
from pytorch_peer import Trainer


def derivatives(outputs: Array, inputs: Array, rows: slice) -> Fields:
    def u(field: int, axis: int = 0, order: int = 0) -> Array:
        if order == 0:
            return outputs[rows, field]
        if order == 1:
            return dde.grad.jacobian(outputs, inputs, i=field, j=axis)[rows, 0]
        return dde.grad.hessian(outputs, inputs, component=field, i=axis, j=axis)[rows, 0]

    return u


class Condition:
    """A term as DeepXDE takes a condition."""

    def __init__(self, term: Term) -> None:
        self.term = term

    def collocation_points(self, _points: Floats) -> Floats:
        return self.term.points

    def error(self, _points: Floats, inputs: Array, outputs: Array, begin: int, end: int) -> Array:
        u = derivatives(outputs, inputs, slice(begin, end))
        return torch.stack(self.term.residuals(u, inputs[begin:end].detach(), torch), 1)


class Solver(Trainer):
    def __init__(self, problem: Problem, width: int) -> None:
        equations, *conditions = problem.terms
        dde.config.set_default_float(equations.points.dtype.name)

        def pde(inputs: Array, outputs: Array) -> list[Array]:
            u = derivatives(outputs, inputs, slice(None))
            return [r[:, None] for r in equations.residuals(u, inputs, torch)]

        box = dde.geometry.Rectangle(np.min(equations.points, 0), np.max(equations.points, 0))
        data = dde.data.PDE(box, pde, [Condition(c) for c in conditions], anchors=equations.points)
        network = dde.nn.FNN(layer_sizes(problem, width), "tanh", "Glorot normal")
        model = dde.Model(data, network)
        model.compile("adam", lr=1e-4, verbose=0)
        # Its own steps are PyTorch's optimizers on this loss, with a report now and then.
        super().__init__(
            list(network.parameters()),
            lambda: model.outputs_losses_train(data.train_x, None, None)[1].sum(),
        )
