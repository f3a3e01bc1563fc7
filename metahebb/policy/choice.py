"""Plastic weights that choose among gaits, by trial and error.

Each gait has its own set of the rule's coefficients, an evolved hope h, and a weight w that is born
random. The gait with the largest h + w acts, with a margin in favour of the one that acted last.
With r the observation that measures success,

    w += η·(r − h − w)      for the gait that acts, so that h + w tends to what it achieves
    w -= λ·w                for the others, so that a gait that failed is tried again in time
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float

from metahebb.policy.genomes import Layout

HOPES, RULE = "choice/hopes", "choice/rule"
_BIRTH_SCALE = 0.05
_FIRST_HOPE = 1.2  # in deviations from the observation's mean


class _Rule[A](NamedTuple):
    """Logits."""

    rate: A  # η
    decay: A  # λ
    margin: A


_START = _Rule(-3.3, -8.0, 0.3)


class Coefficients(NamedTuple):
    hopes: Float[Array, " gaits"]
    rule: _Rule[Array]


def add_genes(layout: Layout, gaits: int) -> None:
    layout.add(HOPES, (gaits,))
    layout.add(RULE, (len(_START),))


def coefficients(genes: dict[str, Array]) -> Coefficients:
    rule = _Rule(*sigmoid(jnp.array(_START) + genes[RULE]))
    return Coefficients(_FIRST_HOPE + genes[HOPES], rule)


def newborn(key: Array, gaits: int) -> tuple[Float[Array, "1 gaits"], Float[Array, " gaits"]]:
    """The weights, and which gait acted last: none."""
    weights = jax.random.uniform(key, (1, gaits), jnp.float32, -1, 1)
    return _BIRTH_SCALE * weights, jnp.zeros(gaits)


def step(
    coefficients: Coefficients,
    weights: Float[Array, "1 gaits"],
    last: Float[Array, " gaits"],
    success: Float[Array, ""],
    attention: Float[Array, ""] | float,
) -> tuple[Float[Array, "1 gaits"], Float[Array, " gaits"]]:
    """Choose by the weights as they are, then learn. The choice is 1 for one gait, else 0."""
    hopes, rule = coefficients
    values = hopes + weights[0]
    chosen = jax.nn.one_hot(jnp.argmax(values + rule.margin * last), len(hopes))
    learnt = attention * rule.rate * last * (success - values)
    return weights + learnt - rule.decay * (1 - last) * weights, chosen
