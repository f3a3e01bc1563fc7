"""Rules that learn from an error. Where they are local, they are A = 1 with the error as `post`."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from experiments.textbook.common import AND, GATE, XOR, Result, weight_history


def perceptron_and_delta() -> Result:
    def wrong(drive: Any, target: Any) -> Any:
        return jnp.where(drive * target > 0, 0.0, target)

    mistakes = {}
    for name, gate in (("AND", AND), ("XOR", XOR)):
        inputs, targets = np.tile(GATE, (50, 1)), np.tile(gate, (50, 1))
        history = weight_history(np.zeros((3, 1)), inputs, targets, post=wrong, A=1)
        mistakes[name] = (GATE @ np.asarray(history) * gate <= 0).sum((1, 2))
    random = np.random.default_rng(0)
    inputs = random.normal(size=(50, 3))
    targets = inputs @ [[1], [-2], [0.5]] + random.normal(size=(50, 1))
    repeated = np.tile(inputs, (1000, 1)), np.tile(targets, (1000, 1))
    delta = weight_history(np.zeros((3, 1)), *repeated, post=lambda y, t: t - y, rate=3e-4, A=1)[-1]
    found = {
        "perceptron on AND: samples until no mistake": np.flatnonzero(mistakes["AND"])[-1] + 2,
        "perceptron on XOR: fewest mistakes ever": mistakes["XOR"].min(),
        "delta: distance from least squares": np.linalg.norm(
            delta - np.linalg.lstsq(inputs, targets)[0]
        ),
    }

    def draw(axis: Any) -> None:
        for name, counts in mistakes.items():
            axis.plot(range(1, 21), counts[:20], ".-", label=name)
        axis.set(
            xlabel="samples",
            ylabel="perceptron's mistakes out of 4",
            yticks=range(5),
            ylim=(-0.2, 5.3),
            xticks=range(0, 21, 5),
        )

    return Result("Perceptron and delta rules", found, draw)


def two_layers(hidden: int = 8, epochs: int = 300) -> Result:
    random = np.random.default_rng(0)
    start = [jnp.asarray(random.normal(0, 0.5, shape)) for shape in ((3, hidden), (hidden, 1))]
    feedback, optimiser = random.normal(0, 0.5, (1, hidden)), optax.sgd(0.1)

    def loss(weights: Any) -> Any:
        return ((jnp.tanh(GATE @ weights[0]) @ weights[1] - XOR) ** 2).mean()

    def backpropagate(carry: Any, _: None) -> Any:
        weights, state = carry
        updates, state = optimiser.update(jax.grad(loss)(weights), state)
        return (optax.apply_updates(weights, updates), state), loss(weights)

    def locally(weights: Any, _: None) -> Any:
        middle = jnp.tanh(GATE @ weights[0])
        error = XOR - middle @ weights[1]
        # Fixed random weights carry the error back, where backpropagation needs the forward ones.
        blame = error @ feedback * (1 - middle**2)
        layers = zip(weights, (GATE, middle), (blame, error), strict=True)
        return [weight_history(*layer, rate=0.05, A=1)[-1] for layer in layers], loss(weights)

    losses = {
        "backpropagation": jax.lax.scan(
            backpropagate, (start, optimiser.init(start)), length=epochs
        )[1],
        "local feedback": jax.lax.scan(locally, start, length=epochs)[1],
    }

    def draw(axis: Any) -> None:
        for name, values in losses.items():
            axis.semilogy(values, label=name)
        axis.set(xlabel="epochs", ylabel="mean squared error")

    found = {f"{name}: mean squared error": values[-1] for name, values in losses.items()}
    return Result("Two layers on XOR", found, draw)


def iterative_learning(times: int = 50, trials: int = 40) -> Result:
    """Each moment t of a trial has its own weights, fitted across trials by least squares."""
    random, centres = np.random.default_rng(0), np.linspace(-1, 1, 7)
    phase = np.linspace(0, 2 * np.pi, times)

    def trial(count: int) -> tuple[np.ndarray, np.ndarray]:
        x = random.uniform(-1, 1, (count, times))
        return np.exp(-(((x[..., None] - centres) / 0.6) ** 2)), np.sin(2 * x + phase)

    weights, spread = np.zeros((times, 7)), np.tile(100 * np.eye(7), (times, 1, 1))
    (basis, wanted), errors = trial(200), []
    for phi, target in zip(*trial(trials), strict=True):
        errors.append(np.sqrt((((basis * weights).sum(2) - wanted) ** 2).mean()))
        direction = np.einsum("tij,tj->ti", spread, phi)
        gain = direction / (1 + (phi * direction).sum(1, keepdims=True))
        weights += gain * (target - (phi * weights).sum(1))[:, None]
        spread -= gain[:, :, None] * direction[:, None, :]
    fixed = np.sqrt(np.linalg.lstsq(basis.reshape(-1, 7), wanted.ravel())[1][0] / wanted.size)
    found = {
        "error at the first and last trial": [errors[0], errors[-1]],
        "share of trials at which it falls": (np.diff(errors) < 0).mean(),
        "error of the best fixed weights": fixed,
    }

    def draw(axis: Any) -> None:
        axis.semilogy(errors, label="weights that vary in time")
        axis.axhline(fixed, color="grey", ls=":", label="best fixed weights")
        axis.set(xlabel="trials", ylabel="RMS error on new inputs", ylim=(0.01, 1))

    return Result("Iterative learning", found, draw)
