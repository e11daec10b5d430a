"""JAX under jit, with forward-mode derivatives in the variables, and Optax."""

import functools
import os
from collections.abc import Callable

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"  # The card is shared with the others.
os.environ["JAX_DEFAULT_MATMUL_PRECISION"] = "highest"  # Or a GPU rounds float32 to 10 bits.

import jax
import jax.numpy as jnp
import optax
from problems import HISTORY, LEARNING_RATE, Array, Fields, Problem, first_weights


def network(weights: Array, x: Array) -> Array:
    for k, (matrix, bias) in enumerate(weights):
        x = (jnp.tanh(x) if k > 0 else x) @ matrix + bias
    return x


def derivatives(weights: Array, points: Array) -> Fields:
    """The compiler merges what the passes have in common."""

    def along(axis: int, order: int, x: Array) -> Array:
        if order == 0:
            return network(weights, x)
        lower = functools.partial(along, axis, order - 1)
        return jax.jvp(lower, (x,), (jnp.zeros_like(x).at[:, axis].set(1),))[1]

    outputs = functools.cache(lambda axis, order: along(axis, order, points))

    def u(field: int, axis: int = 0, order: int = 0) -> Array:
        return outputs(axis, order)[:, field]

    return u


class Solver:
    def __init__(self, problem: Problem, width: int) -> None:
        jax.config.update("jax_enable_x64", problem.terms[0].points.dtype.name == "float64")
        self.weights = jax.tree.map(jnp.asarray, first_weights(problem, width))
        self.points = [jnp.asarray(term.points) for term in problem.terms]
        adam = optax.adam(LEARNING_RATE)
        lbfgs = optax.lbfgs(memory_size=HISTORY)
        self.moments = adam.init(self.weights)
        # Copies, since an array is donated only once; of firm types, or a step compiles twice.
        self.pairs = jax.tree.map(lambda a: jnp.array(a, a.dtype), lbfgs.init(self.weights))

        def loss(points: Array, weights: Array) -> Array:
            return sum(
                jnp.mean(residual**2)
                for term, p in zip(problem.terms, points, strict=True)
                for residual in term.residuals(derivatives(weights, p), p, jnp)
            )

        def adam_step(points: Array, weights: Array, state: Array) -> Array:
            change, state = adam.update(jax.grad(loss, 1)(points, weights), state)
            return optax.apply_updates(weights, change), state

        def lbfgs_step(points: Array, weights: Array, state: Array, gradients: Array) -> Array:
            f = functools.partial(loss, points)
            value, grad = optax.value_and_grad_from_state(f)(weights, state=state)
            change, state = lbfgs.update(grad, state, weights, value=value, grad=grad, value_fn=f)
            gradients += optax.tree.get(state, "num_linesearch_steps")
            return optax.apply_updates(weights, change), state, gradients

        def linearize(points: Array, weights: Array) -> Array:
            return jax.linearize(jax.grad(functools.partial(loss, points)), weights)[1]

        self.adam_step = jax.jit(adam_step, donate_argnums=(1, 2))
        self.lbfgs_step = jax.jit(lbfgs_step, donate_argnums=(1, 2))
        self.linearize = jax.jit(linearize)

    def adam(self, steps: int) -> None:
        for _ in range(steps):
            self.weights, self.moments = self.adam_step(self.points, self.weights, self.moments)
        self.weights[0][0].block_until_ready()

    def lbfgs(self, steps: int) -> int:
        gradients = jnp.zeros((), int)
        for _ in range(steps):
            self.weights, self.pairs, gradients = self.lbfgs_step(
                self.points, self.weights, self.pairs, gradients
            )
        return int(gradients)

    def hessian(self) -> Callable[[int], None]:
        linear = self.linearize(self.points, self.weights)
        product = jax.jit(lambda f, v: f(v))

        def multiply(count: int) -> None:
            for _ in range(count):
                result = product(linear, self.weights)
            result[0][0].block_until_ready()

        return multiply
