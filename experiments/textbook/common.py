"""One plastic layer, outside any env."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from metahebb import Rule
from metahebb.config import PolicyConfig
from metahebb.policy import plasticity


class Result(NamedTuple):
    title: str
    found: dict[str, Any]
    draw: Callable[[Any], object]  # on a Matplotlib Axes


def weight_history(
    weights: Any,
    inputs: Any,
    targets: Any = None,
    *,
    post: Callable[[Any, Any], Any] = lambda drive, target: target,
    rate: float = 1.0,
    leak: float = 0.0,
    rule: Rule | None = None,
    **coefficients: Any,
) -> Any:
    """The weights after each sample, under the terms named by `coefficients` or under `rule`.

    `post(drive, target)` is the activity after the synapses: by default, the teacher's.
    """
    terms = "".join(coefficients) or "A"
    config = PolicyConfig(terms=terms, rate=rate, leak=leak, gain=1.0, trace=0.0)
    rule = rule or plasticity.hebbian(config)
    folded = rule.fold({name: jnp.asarray(value, float) for name, value in coefficients.items()})
    weights = jnp.asarray(weights, float)
    memory = plasticity.newborn(config, rule, *weights.shape)

    def step(weights: Any, sample: Any) -> Any:
        pre, target = sample
        activity = pre, post(pre @ weights, target)
        weights, _ = plasticity.learn(config, rule, folded, weights, memory, activity)
        return weights, weights

    targets = None if targets is None else jnp.asarray(targets, float)
    return jax.lax.scan(step, weights, (jnp.asarray(inputs, float), targets))[1]


def own_output(drive: Any, target: Any) -> Any:
    return drive


def stretched_cloud(random: np.random.Generator, dimensions: int, samples: int) -> Any:
    """Gaussian samples with variances 1, 1/4, 1/9, ... along random axes; and the first axis."""
    axes = np.linalg.qr(random.normal(size=(dimensions, dimensions)))[0]
    return random.normal(size=(samples, dimensions)) / np.arange(1, dimensions + 1) @ axes, axes[0]


# The four inputs of a two-input gate, with a bias input.
GATE = np.array([[1, 1, 1], [1, -1, 1], [-1, 1, 1], [-1, -1, 1]], float)
AND = np.array([[1], [-1], [-1], [-1]], float)
XOR = np.array([[-1], [1], [1], [-1]], float)
