"""Eager PyTorch, with nested autograd."""

import functools
from collections.abc import Callable

import torch
from problems import HISTORY, LEARNING_RATE, Fields, Floats, Problem, first_weights

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def derivatives(outputs: torch.Tensor, points: torch.Tensor) -> Fields:
    @functools.cache
    def gradient(field: int, axis: int, order: int) -> torch.Tensor:
        return torch.autograd.grad(u(field, axis, order).sum(), points, create_graph=True)[0]

    def u(field: int, axis: int = 0, order: int = 0) -> torch.Tensor:
        if order == 0:
            return outputs[:, field]
        # One backward pass gives all of a field's first derivatives.
        return gradient(field, axis if order > 1 else 0, order - 1)[:, axis]

    return u


class Trainer:
    """PyTorch's optimizers on any loss."""

    def __init__(self, weights: list[torch.Tensor], loss: Callable[[], torch.Tensor]) -> None:
        self.weights = weights
        self.loss = loss
        self.gradients = 0
        self.first_order = torch.optim.Adam(weights, LEARNING_RATE, fused=True)
        self.second_order = torch.optim.LBFGS(
            weights,
            history_size=HISTORY,
            tolerance_grad=0,
            tolerance_change=0,
            line_search_fn="strong_wolfe",
        )

    def backward(self) -> torch.Tensor:
        self.gradients += 1
        self.first_order.zero_grad()
        loss = self.loss()
        torch.autograd.backward(loss, inputs=self.weights)
        return loss

    def wait(self) -> None:
        if DEVICE == "cuda":
            torch.cuda.synchronize()

    def adam(self, steps: int) -> None:
        for _ in range(steps):
            self.backward()
            self.first_order.step()
        self.wait()

    def lbfgs(self, steps: int) -> int:
        self.gradients = 0
        self.second_order.param_groups[0].update(max_iter=steps, max_eval=25 * steps)
        self.second_order.step(self.backward)  # type: ignore[no-untyped-call]
        self.wait()
        return self.gradients

    def hessian(self) -> Callable[[int], None]:
        gradient = torch.autograd.grad(self.loss(), self.weights, create_graph=True)
        vector = [torch.randn_like(w) for w in self.weights]

        def multiply(count: int) -> None:
            for _ in range(count):
                torch.autograd.grad(gradient, self.weights, vector, retain_graph=True)
            self.wait()

        return multiply


class Solver(Trainer):
    def __init__(self, problem: Problem, width: int) -> None:
        def tensor(values: Floats) -> torch.Tensor:
            return torch.tensor(values, device=DEVICE, requires_grad=True)

        self.layers = [(tensor(w), tensor(b)) for w, b in first_weights(problem, width)]
        self.terms = [(term, tensor(term.points)) for term in problem.terms]
        super().__init__([w for layer in self.layers for w in layer], self.mean_squares)

    def network(self, x: torch.Tensor) -> torch.Tensor:
        for k, (matrix, bias) in enumerate(self.layers):
            x = torch.addmm(bias, torch.tanh(x) if k > 0 else x, matrix)
        return x

    def mean_squares(self) -> torch.Tensor:
        squares = [
            residual.square().mean()
            for term, p in self.terms
            for residual in term.residuals(derivatives(self.network(p), p), p.detach(), torch)
        ]
        return torch.stack(squares).sum()
