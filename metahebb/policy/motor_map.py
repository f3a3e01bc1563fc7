"""A plastic last layer that finds out which motor does what.

The network gives an intention z for each joint. The map F is born random, and turns z into the
motors' commands u. With x the observation:

    effect = S·(x − x_before) − P·x_before          what each joint did, less what it would anyway
    F     += η·((effect − δ·F·u)·uᵀ − λ·F)          Hebb's term, less the map's own prediction
    G      = F⁸, each row scaled to sum to 1        the motors compete for each joint
    u      = gate·(sign(F)·G)ᵀ·z + babble·(±1)      both depend on how undecided G is

S, P and eight numbers of the rule evolve. All motors share the rule, so no wiring is special.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.nn import sigmoid
from jaxtyping import Array, Float

from metahebb.policy.genomes import Layout
from metahebb.spaces import Spaces

SENSES = "map/senses"
# What a gene's unit is worth, so that one sigma suits these genes and the network's.
SENSE_UNIT, _RULE_UNIT = 0.3, 4.0
_BIRTH_SCALE = 0.02
_TINY = 1e-12


class _Rule[A](NamedTuple):
    """All but `prediction` go through a sigmoid."""

    prediction: A  # δ
    rate: A  # η
    decay: A  # λ
    gate: A
    gate_by_doubt: A
    babble: A
    babble_by_doubt: A
    babble_by_surprise: A


_START = _Rule(0.7, -3.3, -2.0, 2.0, -2.0, -1.5, 1.0, 0.0)
_DOUBT_UNIT, _MOST_BABBLE, _SURPRISE_DECAY = 4.0, 0.7, 0.9


class Coefficients(NamedTuple):
    senses: Float[Array, "features 2*motors"]  # S, then S + P
    drift: Float[Array, " motors"]  # P's constant
    rule: Float[Array, " 8"]


class Memory(NamedTuple):
    expected: Float[Array, " motors"]  # (S + P)·x_before
    command: Float[Array, " motors"]
    surprise: Float[Array, ""]  # a running mean of the squared error
    dice: Array  # a generator's state for each motor


def add_genes(layout: Layout, spaces: Spaces) -> None:
    layout.add(SENSES, (spaces.features, spaces.outputs))
    layout.add("map/expects", (spaces.features + 1, spaces.outputs))
    layout.add("map/rule", (len(_START),))


def coefficients(genes: dict[str, Array]) -> Coefficients:
    senses, expects = SENSE_UNIT * genes[SENSES], SENSE_UNIT * genes["map/expects"]
    return Coefficients(
        jnp.hstack([senses, senses + expects[:-1]]),
        expects[-1],
        jnp.array(_START) + _RULE_UNIT * genes["map/rule"],
    )


def newborn(key: Array, motors: int) -> tuple[Float[Array, "motors motors"], Memory]:
    for_weights, for_dice = jax.random.split(key)
    weights = jax.random.uniform(for_weights, (motors, motors), jnp.float32, -1, 1)
    zeros, dice = jnp.zeros(motors), jax.random.bits(for_dice, (motors,), jnp.uint32)
    return _BIRTH_SCALE * weights, Memory(zeros, zeros, jnp.zeros(()), dice)


def step(
    coefficients: Coefficients,
    weights: Float[Array, "joints motors"],
    memory: Memory,
    features: Float[Array, " features"],
    intention: Float[Array, " joints"],
) -> tuple[Float[Array, "joints motors"], Memory]:
    """Act on the weights as they are, then learn from the last command's effect."""
    rule = _Rule(*coefficients.rule)
    sensed, expected = (features @ coefficients.senses).reshape(2, -1)
    error = sensed - memory.expected - rule.prediction * (weights * memory.command).sum(1)
    change = error[:, None] * memory.command - sigmoid(rule.decay) * weights

    squares = weights * weights
    shares = (squares / (squares.max(1, keepdims=True) + _TINY)) ** 4
    shares /= shares.sum(1, keepdims=True) + _TINY
    doubt = _DOUBT_UNIT * (1 - (shares * shares).sum(1).mean())
    gate = sigmoid(rule.gate + rule.gate_by_doubt * doubt)
    babble = _MOST_BABBLE * sigmoid(
        rule.babble + rule.babble_by_doubt * doubt + rule.babble_by_surprise * memory.surprise
    )
    # A linear congruential generator's top bit: JAX's own would cost more than the whole layer.
    dice = memory.dice * np.uint32(1664525) + np.uint32(1013904223)
    routed = (jnp.sign(weights) * shares * intention[:, None]).sum(0)
    command = jnp.clip(gate * routed + jnp.where(dice >> 31, babble, -babble), -1, 1)

    surprise = _SURPRISE_DECAY * memory.surprise + (1 - _SURPRISE_DECAY) * (error * error).mean()
    return (
        weights + sigmoid(rule.rate) * change,
        Memory(expected + coefficients.drift, command, surprise, dice),
    )
