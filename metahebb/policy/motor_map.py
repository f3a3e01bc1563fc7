"""A plastic last layer that finds out which motor does what.

The network gives an intention z for each joint. The map F is born random, and turns z into the
motors' commands u. With x the observation:

    effect = S·(x − x_before) − P·x_before      what each joint did, less what it would anyway
    error  = moving·(effect − F·u_before)       a joint that is at rest, or at a stop, says nothing
    F     += η·error·u_beforeᵀ − λ·F            Hebb's term, less the map's own prediction
    u      = (1 − alarm)·Gᵀ·z ± babble          in G, each motor follows the joint that it moves

The alarm is a modulator. It sounds when F explains little of the effect, or when nothing moves,
and it raises η, λ and the babble. All motors share the rule, so no wiring is special.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.nn import sigmoid
from jaxtyping import Array, Float

from metahebb.policy.genomes import Layout
from metahebb.spaces import Spaces

SENSES, EXPECTS, RULE = "map/senses", "map/expects", "map/rule"
_BIRTH_SCALE, _FIRST_POWER = 0.02, 0.3
_TINY = 1e-12


class _Rule[A](NamedTuple):
    """Logits, but for the last two."""

    moving: A  # the least speed at which a joint counts
    rate: A  # η of a motor's own joint
    rate_of_others: A
    rate_in_alarm: A
    decay_of_others: A
    decay_in_alarm: A
    babble: A
    babble_in_alarm: A
    forgetting: A  # of the running means behind the alarm
    employed: A  # the least hold on a joint at which a motor stops searching for one
    log_alarm: A  # of the unexplained share of the effect at which the alarm sounds
    log_stillness: A  # of the power below which the effect counts as unexplained


_START = _Rule(-1.8, -1.5, -4.0, 0.6, -4.5, -2.8, -4.8, -0.6, -1.6, 0.6, -0.4, -5.5)


class Coefficients(NamedTuple):
    senses: Float[Array, "features 2*motors"]  # S, then S + P
    drift: Float[Array, " motors"]  # P's constant
    rule: Float[Array, " 12"]


class Memory(NamedTuple):
    expected: Float[Array, " motors"]  # (S + P)·x_before
    command: Float[Array, " motors"]
    powers: Float[Array, " 2"]  # running means of error², and of effect² + prediction²
    calm: Float[Array, ""]  # 1 − alarm
    dice: Array  # a generator's state for each motor


def add_genes(layout: Layout, spaces: Spaces) -> None:
    layout.add(SENSES, (spaces.features, spaces.outputs))
    layout.add(EXPECTS, (spaces.features + 1, spaces.outputs))
    layout.add(RULE, (len(_START),))


def coefficients(genes: dict[str, Array]) -> Coefficients:
    senses, expects = genes[SENSES], genes[EXPECTS]
    both = jnp.hstack([senses, senses + expects[:-1]])
    return Coefficients(both, expects[-1], jnp.array(_START) + genes[RULE])


def newborn(key: Array, motors: int) -> tuple[Float[Array, "motors motors"], Memory]:
    for_weights, for_dice = jax.random.split(key)
    weights = jax.random.uniform(for_weights, (motors, motors), jnp.float32, -1, 1)
    zeros, dice = jnp.zeros(motors), jax.random.bits(for_dice, (motors,), jnp.uint32)
    return _BIRTH_SCALE * weights, Memory(zeros, zeros, jnp.full(2, _FIRST_POWER), zeros[0], dice)


def step(
    coefficients: Coefficients,
    weights: Float[Array, "joints motors"],
    memory: Memory,
    features: Float[Array, " features"],
    intention: Float[Array, " joints"],
) -> tuple[Float[Array, "joints motors"], Memory]:
    """Act on the weights as they are, then learn from the last command's effect."""
    raw, rule = _Rule(*coefficients.rule), _Rule(*sigmoid(coefficients.rule))
    sensed, expected = (features @ coefficients.senses).reshape(2, -1)
    moving = sigmoid(20 * (jnp.abs(sensed) - rule.moving))
    effect = moving * (sensed - memory.expected)
    predicted = moving * (weights * memory.command).sum(1)
    error = effect - predicted

    news = jnp.stack([error**2, effect**2 + predicted**2]).mean(1)
    powers = memory.powers + rule.forgetting * (news - memory.powers)
    unexplained, whole = powers + jnp.exp(raw.log_stillness)
    shares, hold = _compete(weights)
    calm = sigmoid(6 * (raw.log_alarm - jnp.log(unexplained / whole)))
    calm *= sigmoid(16 * (hold - rule.employed))  # from here on, each motor's own

    def blend(in_calm: Array, in_alarm: Array) -> Array:
        return calm * in_calm + (1 - calm) * in_alarm

    routed = (jnp.sign(weights) * shares * intention[:, None]).sum(0)
    # A linear congruential generator's top bit: JAX's own would cost more than the whole layer.
    dice = memory.dice * np.uint32(1664525) + np.uint32(1013904223)
    babble = jnp.where(dice >> 31, 1, -1) * blend(rule.babble, rule.babble_in_alarm)
    command = jnp.clip(calm * routed + babble, -1, 1)

    rate = blend(rule.rate * shares + rule.rate_of_others, rule.rate_in_alarm)
    decay = blend(rule.decay_of_others * (1 - shares), rule.decay_in_alarm)
    return (
        weights + rate * error[:, None] * memory.command - decay * weights,
        Memory(expected + coefficients.drift, command, powers, calm.mean(), dice),
    )


def _compete(
    weights: Float[Array, "joints motors"],
) -> tuple[Float[Array, "joints motors"], Float[Array, " motors"]]:
    """How each motor divides itself among the joints, and how far it leads in those."""
    squares = weights**2
    lead = squares / (squares.max(1, keepdims=True) + _TINY)
    claims = squares * lead
    shares = (claims / (claims.max(0) + _TINY)) ** 4
    shares /= shares.sum(0) + _TINY
    return shares, (shares * lead**2).sum(0)
